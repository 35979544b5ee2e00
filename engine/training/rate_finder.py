"""Tries ever larger learning rates for a few steps each, to see where the loss falls fastest."""

import numpy as np
from keras import ops

from engine.base.progress import Progress
from engine.data.dataset import Dataset
from engine.project.graph import Graph
from engine.runs.records import Weights
from engine.training import devices
from engine.training.backends import backend
from engine.training.loader import Loader
from engine.training.pretrained import starting_weights, without_frozen_base
from engine.training.steps import Steps, Sums
from engine.training.strategy import choose_strategy

RATES = np.geomspace(1e-6, 10, 141)


def find_rate(
    graph: Graph, dataset: Dataset, start_from: Weights, wanted_device: str, progress: Progress
) -> tuple[list[float], list[float], float]:
    """The rates tried, the smoothed loss at each, and the rate to suggest."""
    device, losses = devices.choose(wanted_device, graph), list[float]()
    with backend().placement(device):
        start = starting_weights(graph, start_from, progress)
        graph, dataset, _ = without_frozen_base(graph, dataset.for_network(graph), start, progress)
        strategy = choose_strategy(graph, device)
        steps, loader = Steps(graph, dataset, strategy), Loader(graph, dataset, strategy.compiled)
        steps.network.take_matching(start)
        blocks = (block for epoch in range(len(RATES)) for block in loader.blocks(epoch))
        places = ((block, index) for block in blocks for index in range(len(block.batches)))
        for rate, (block, index) in zip(RATES, places, strict=False):
            progress("Trying learning rates", len(losses) / len(RATES))
            batches, rates = (
                ops.convert_to_tensor(block.batches),
                ops.full([len(block.batches)], float(rate), "float32"),
            )
            one = (block.x, block.y, batches, rates, index, index + 1)
            loss, _ = Sums(*steps.train(*one, Sums().array()).tolist()).means(classifies=False)
            if not np.isfinite(loss) or (losses and loss > 5 * max(losses[:10])):
                break
            losses.append(loss)
    smooth = [float(np.mean(losses[max(0, i - 4) : i + 5])) for i in range(len(losses))]
    # At its lowest the loss is already about to blow up, so the usual choice is a tenth of that.
    suggested = float(f"{RATES[np.argmin(smooth or [0])] / 10:.1g}")
    return RATES[: len(smooth)].tolist(), smooth, suggested
