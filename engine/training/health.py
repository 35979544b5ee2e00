"""Dead units and vanishing or exploding gradients, from one look at a few samples."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from keras import ops

from engine.layers import BatchNormalization
from engine.project.advice import HIGH_RATE, lower_rate, times_usual
from engine.project.graph import Graph, Step
from engine.runs.records import LayerHealth
from engine.training.backends import backend
from engine.training.loader import Loader
from engine.training.network import unpack
from engine.training.steps import Steps

SAMPLES = 64
DEAD_SHARE = 0.5
VANISHING, EXPLODING = 1e-3, 1e3
Ailment = Literal["dead", "vanishing", "exploding"]


def examine(steps: Steps, loader: Loader) -> tuple[LayerHealth, ...]:
    """Changes no variable, so a run is the same however often it is examined."""
    if not _averages_have_settled(steps):
        return ()
    network, (packed, targets) = steps.network, loader.sample(SAMPLES)
    kernels = {
        node_id: max(weights, key=lambda each: np.prod(each.shape))
        for node_id, layers in network.layers.items()
        if (weights := [each for each in layers[0].trainable_weights if len(each.shape) > 1])
    }

    def loss() -> tuple[Any, Any]:
        values = network.forward([unpack(packed, steps.preparation)], False)
        return ops.mean(steps.objective.losses(targets, values[network.graph.output])), values

    gradients, values = backend().gradients(loss, list(kernels.values()))
    sizes = {
        n: float(np.linalg.norm(ops.convert_to_numpy(g)))
        for n, g in zip(kernels, gradients, strict=True)
    }
    silent = {
        step.id: _silent_share(values[step.id], step)
        for step in network.graph.path
        if step.activation == "relu"
    }
    # A schedule may have lowered the rate since it did its harm, or the user may have raised it.
    rate = max(
        network.graph.document.training.learning_rate,
        float(ops.convert_to_numpy(steps.optimizer.learning_rate)),
    )
    return tuple(_troubles(network.graph, rate, silent, sizes))


def _silent_share(values: Any, step: Step) -> float:
    strongest = ops.max(ops.reshape(values, (-1, step.shape[-1])), axis=0)
    return float(np.mean(ops.convert_to_numpy(strongest) <= 0))


def _troubles(
    graph: Graph, rate: float, silent: dict[str, float], gradients: dict[str, float]
) -> Iterator[LayerHealth]:
    document = graph.document
    dead = {node_id for node_id, share in silent.items() if share > DEAD_SHARE}
    # Dead units pass no gradient back, so the layers above them are not to blame.
    starved = set[str]().union(*map(document.upstream, dead))
    last = [*gradients.values()][-1] if gradients else 0
    for step in graph.path:
        size = gradients.get(step.id)
        trouble: Ailment
        if step.id in dead:
            trouble, symptom = "dead", f"{silent[step.id]:.0%} of its units never fire."
        elif size is not None and not size < EXPLODING:
            trouble, symptom = "exploding", "Its gradients explode."
        elif (
            size is not None
            and (size < VANISHING * last or not (size or dead))
            and step.id not in starved
        ):
            trouble, symptom = "vanishing", "Its gradients vanish, so it barely learns."
        else:
            continue
        if times_usual(document, rate) >= HIGH_RATE:
            symptom = "It has stopped learning." if trouble == "vanishing" else symptom
            cure = (
                f"The learning rate of {rate:.3g} is too high. Try {lower_rate(document, rate):g}."
            )
        else:
            cure = _cure(graph, step, trouble, rate)
        yield LayerHealth(node=step.id, trouble=trouble, message=f"{symptom} {cure}")


def _cure(graph: Graph, step: Step, trouble: Ailment, rate: float) -> str:
    """Names only what the network or its settings could be guilty of."""
    above = graph.document.upstream(step.id)
    layers = [each.layer for each in graph.path if each.id in above]
    if trouble == "dead" and any(
        getattr(each, "kernel_initializer", "") == "zeros" for each in layers
    ):
        return "Weights that start at zero cause that. Choose another initializer."
    if not graph.document.data.scale:
        return "Try scaling the values."
    if trouble == "vanishing":
        hidden = [each for each in graph.path if each not in graph.tail]
        saturates = any(each.activation in ("sigmoid", "tanh", "softmax") for each in hidden)
        return "Try ReLU, or batch normalisation." if saturates else "Try batch normalisation."
    other = "LeakyReLU" if trouble == "dead" else "batch normalisation"
    is_low = times_usual(graph.document, rate) < 1
    return f"Try {other}." if is_low else f"Try a lower learning rate, or {other}."


def _averages_have_settled(steps: Steps) -> bool:
    """Until batch normalisation's have, healthy units behind it look dead."""
    layers = (step.layer for step in steps.network.graph.path)
    momenta = [layer.momentum for layer in layers if isinstance(layer, BatchNormalization)]
    return not momenta or max(momenta) ** int(steps.optimizer.iterations.numpy()) < 1e-4
