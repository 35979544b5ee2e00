"""Dead units and vanishing or exploding gradients, from one look at a few samples."""

from typing import Any

import numpy as np
from keras import ops

from engine.layers import BatchNormalization
from engine.project.document import INPUT
from engine.results.stored import LayerHealth
from engine.training.backends import backend
from engine.training.feed import Feed
from engine.training.network import unpack
from engine.training.steps import Steps

SAMPLES = 64
DEAD_SHARE = 0.5
VANISHING, EXPLODING = 1e-3, 1e3


def examine(steps: Steps, feed: Feed) -> tuple[LayerHealth, ...]:
    """Changes no variable, so a run is the same however often it is examined."""
    if not _averages_have_settled(steps):
        return ()
    network, (packed, targets) = steps.network, feed.sample(SAMPLES)
    kernels = {
        node_id: max(weights, key=lambda each: np.prod(each.shape))
        for node_id, layers in network.layers.items()
        if (weights := [each for each in layers[0].trainable_weights if len(each.shape) > 1])
    }

    def loss() -> tuple[Any, Any]:
        values = network.forward(unpack(packed, steps.preparation), False)
        return ops.mean(steps.objective.losses(targets, values[network.graph.output])), values

    gradients, values = backend().gradients(loss, list(kernels.values()))
    sizes = {
        n: float(np.linalg.norm(ops.convert_to_numpy(g)))
        for n, g in zip(kernels, gradients, strict=True)
    }
    last = [*sizes.values()][-1] if sizes else 0
    found = []
    for step in network.graph.path:
        size, report = sizes.get(step.id), {"node": step.id}
        silent = 0.0
        if step.activation == "relu" and step.id != INPUT:
            strongest = ops.max(ops.reshape(values[step.id], (-1, step.shape[-1])), axis=0)
            silent = float(np.mean(ops.convert_to_numpy(strongest) <= 0))
        if silent > DEAD_SHARE:
            message = (
                f"{silent:.0%} of its units never fire. Try a lower learning rate, or LeakyReLU."
            )
            found.append(LayerHealth(**report, trouble="dead", message=message))
        elif size is not None and not size < EXPLODING:
            message = "Its gradients explode. Try a lower learning rate, or scale the data."
            found.append(LayerHealth(**report, trouble="exploding", message=message))
        elif size is not None and size < VANISHING * last:
            message = "Its gradients vanish, so it barely learns. Try ReLU, or batch normalisation."
            found.append(LayerHealth(**report, trouble="vanishing", message=message))
    return tuple(found)


def _averages_have_settled(steps: Steps) -> bool:
    """Until batch normalisation's have, healthy units behind it look dead."""
    layers = (step.layer for step in steps.network.graph.path)
    momenta = [layer.momentum for layer in layers if isinstance(layer, BatchNormalization)]
    return not momenta or max(momenta) ** int(steps.optimizer.iterations.numpy()) < 1e-4
