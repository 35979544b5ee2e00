"""PyTorch's traced step, for every template. The tests of capture itself need an NVIDIA GPU."""

import keras
import numpy as np
import pytest
from keras import ops

from engine.kinds.table.suggest import suggested
from engine.project import edits
from engine.project.checks import checked
from engine.project.data import Data
from engine.project.document import Document
from engine.project.templates import descriptions, template
from engine.sources.reading import load
from engine.system.devices import CPU, Device
from engine.training.backends import backend
from engine.training.loader import Loader
from engine.training.steps import Steps, Sums
from engine.training.strategy import choose_strategy
from tests import samples
from tests.helpers import on_pytorch

pytestmark = on_pytorch
GPU = Device(id="gpu:0", name="A card")


@pytest.fixture(params=[*descriptions(), "suggested for a table"])
def ready(request, digits_file, people_file, tmp_path):
    if request.param not in descriptions():
        dataset = load(Data(source=str(people_file)))
        graph = checked(suggested(dataset.described(Document(data=dataset.data)), 400))
        return graph, dataset.for_network(graph)
    document = edits.set_training(template(request.param), batch_size=4)
    signature = document.signature
    if signature.task_name == "forecast":
        source = samples.seasons(tmp_path / "seasons.csv")
    elif len(signature.shape) == 2:
        source = samples.waves(tmp_path / "waves.txt")
    else:
        source = people_file if len(signature.shape) == 1 else digits_file
    document = edits.set_data(document, source=str(source))
    dataset = load(document.data)
    return checked(document.changed(signature=dataset.signature)), dataset


def test_no_step_copies_from_the_host_or_waits_for_it(ready, monkeypatch):
    """The meta device has no values, so reading one on the host would raise."""
    import torch

    from engine.training.backends.tracing import trace

    # Keras swaps each tensor that says it is meta for a new one, which cuts off its gradient.
    monkeypatch.setattr(torch.Tensor, "is_meta", False)
    # It also skips pooling and repeating on that device.
    for module in ("nn", "numpy"):
        monkeypatch.setattr(f"keras.src.backend.torch.ops.{module}.get_device", lambda: "meta:0")
    graph, dataset = ready
    strategy = choose_strategy(graph, GPU)
    with keras.device("meta"):
        steps, (x, y) = Steps(graph, dataset, strategy), Loader(graph, dataset, True).sample(4)
        traced, _ = trace(steps._step, [x, y.detach(), ops.arange(4), ops.ones(())])
    held = [getattr(traced, n.target) for n in traced.graph.nodes if n.op == "get_attr"]
    assert strategy.compiled and {each.device.type for each in held} == {"meta"}


def test_folding_spares_what_is_random_or_changed_in_place():
    import torch

    from engine.training.backends.tracing import trace

    def function(x):
        total = torch.tensor([1.0, 2.0], device="cpu") * 2
        total[:1].add_(x)
        return total, torch.rand(3, device="cpu")

    traced, _ = trace(function, [torch.ones(1)])
    (first, noise), (second, other) = (traced(torch.ones(1)) for _ in range(2))
    assert first.tolist() == second.tolist() == [3, 4] and not torch.equal(noise, other)


def test_captured_steps_do_what_plain_ones_do(ready, caplog):
    if not (gpus := backend().gpus()):
        pytest.skip("there is no GPU")
    graph, dataset = ready

    def trained(device, compiled):
        strategy = choose_strategy(graph, gpus[0]).changed(compiled=compiled)
        with backend().placement(device):
            steps, loader = Steps(graph, dataset, strategy), Loader(graph, dataset, False)
            if start:
                steps.network.set_weights(start)
            start.update(steps.network.weights())
            sums = Sums().array()
            for epoch in range(3):  # with augmentation or noise, each has tensors of its own
                block = next(loader.blocks(epoch))
                batches, rates = ops.convert_to_tensor(block.batches), ops.full([4], 1e-4)
                sums = steps.train(block.x, block.y, batches, rates, 0, 4, sums)
            measured = [float(steps.measure(*loader.sample(size))[0]) for size in [5] * 7]
        return np.array([sums[0], *measured])

    start = {}
    assert trained(gpus[0], True) == pytest.approx(trained(CPU, False), rel=0.02)
    assert "without a CUDA graph" not in caplog.text
