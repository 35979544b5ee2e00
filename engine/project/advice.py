"""Designs that train without complaint, but badly."""

from collections.abc import Iterator

import psutil

from engine.base.settings import label_of
from engine.layers import (
    Dense,
    Dropout,
    Family,
    Flatten,
    GlobalAveragePooling1D,
    GlobalAveragePooling2D,
    Pretrained,
    Units,
)
from engine.layers.pooling import Pooling
from engine.layers.recurrent import Recurrent
from engine.project import edits
from engine.project.document import OUTPUT, Document
from engine.project.graph import Graph, Step, usual_activation
from engine.project.problem import Fix, Problem, by_deleting, by_inserting, by_setting, by_training

BYTES_PER_PARAMETER = 16
"""A weight, its gradient and Adam's two averages."""
ENORMOUS_DENSE = 10_000_000
UNFROZEN_RATE = 1e-4
HIGH_RATE = 20
"""From so many times the usual learning rate, it is the first suspect when training goes wrong."""
ABSURD_RATE = 100
"""So many times above or below the usual learning rate, hardly a network trains well."""
Advice = Iterator[tuple[str, str, Fix]]


def advise(graph: Graph) -> list[Problem]:
    found = [*_dead_ends(graph)]
    for step in graph.path:
        found += [*_dense(graph, step), *_pooled_away(graph, step), *_pretrained(graph, step)]
    if graph.tail:
        found += [*_softmax(graph), *_ending(graph), *_loss(graph), *_rate(graph), *_memory(graph)]
    return [Problem("advice", *each) for each in found]


def training_memory(graph: Graph) -> int:
    """A rough count of bytes: the weights, and a batch's values with their gradients."""
    values = sum(step.memory for step in graph.path)
    return graph.parameters * BYTES_PER_PARAMETER + 3 * values * graph.document.training.batch_size


def usual_rate(document: Document) -> float:
    """A learning rate at which most networks train with the chosen optimiser."""
    training = document.training
    # Momentum lengthens SGD's steps by 1 / (1 - momentum).
    rate = {"sgd": 0.1 * (1 - training.momentum), "adagrad": 0.05}.get(training.optimizer, 0.001)
    layers = (node.layer for node in document.nodes if node.enabled)
    if any(isinstance(layer, Pretrained) and layer.trainable for layer in layers):
        rate = min(rate, UNFROZEN_RATE)
    return float(f"{rate:.1g}")


def times_usual(document: Document, rate: float) -> float:
    """Rounded, so that a rate on a threshold counts as on it."""
    return float(f"{rate / usual_rate(document):.4g}")


def lower_rate(document: Document, too_high: float) -> float:
    """What to try next. A tenth of an absurd rate would fail again."""
    return min(float(f"{too_high / 10:.2g}"), usual_rate(document))


def shrink(graph: Graph, step: Step) -> Fix:
    """The surest way to take parameters out of a layer."""
    above = graph.steps.get(step.inputs[0])
    while above and above.layer.family is Family.REGULARISE:
        above = graph.steps.get(above.inputs[0])
    if above and isinstance(above.layer, Flatten) and len(above.input_shape) > 1:
        pool = GlobalAveragePooling2D if len(above.input_shape) == 3 else GlobalAveragePooling1D
        if step.input_shape[0] > step.shape[-1] and above.input_shape[-1] >= 8:
            ids = [above.id]
            return Fix("Use global average pooling", lambda d: edits.update(d, ids, layer=pool()))
    for name in ("units", "filters"):
        if (size := getattr(step.layer, name, 0)) > 1:
            return by_setting(f"Use {size // 8 or 1} {name}", step.id, **{name: size // 8 or 1})
    return by_deleting("Delete the layer", step.id)


def _dead_ends(graph: Graph) -> Advice:
    document = graph.document
    wired = document.upstream(document.output)
    feeding = {source for node in document.nodes for source in node.inputs}
    for node in document.nodes:
        if node.id not in wired and node.id not in feeding:
            yield (
                node.id,
                f"{graph.label(node.id)} leads nowhere, so it is left out. "
                "Drag a wire from its dot to another layer.",
                by_deleting("Delete the branch", *(document.upstream(node.id) - wired)),
            )


def _dense(graph: Graph, step: Step) -> Advice:
    if not isinstance(step.layer, Dense):
        return
    if step.parameters > ENORMOUS_DENSE:
        message = f"has {step.parameters:,} parameters, so it will be slow and likely overfit."
        yield step.id, f"{graph.label(step.id)} {message}", shrink(graph, step)
    below = graph.readers(step.id)
    while len(below) == 1 and below[0].layer.family is Family.REGULARISE:
        below = graph.readers(below[0].id)
    if step.activation == "linear" and any(isinstance(each.layer, Units) for each in below):
        message = "has no activation, so with the next Dense it can learn only what one layer can."
        fix = by_setting("Use ReLU", step.id, activation="relu")
        yield step.id, f"{graph.label(step.id)} {message}", fix


def _pooled_away(graph: Graph, step: Step) -> Advice:
    single = isinstance(step.layer, Pooling) and set(step.shape[:-1]) == {1}
    spatial = (Family.CONVOLUTION, Family.POOLING)
    if single and any(each.layer.family in spatial for each in graph.readers(step.id)):
        message = "leaves a single position, so the layers below have nothing to slide over."
        yield step.id, f"{graph.label(step.id)} {message}", by_deleting("Delete the pool", step.id)


def _pretrained(graph: Graph, step: Step) -> Advice:
    if not isinstance(step.layer, Pretrained):
        return
    if not graph.document.data.scale:
        message = "has learned on pixels from 0 to 1, but scaling is switched off."
        fix = Fix("Scale the values", lambda d: edits.set_data(d, scale=True))
        yield step.id, f"{graph.label(step.id)} {message}", fix
    if step.layer.trainable and graph.document.training.learning_rate > 3e-4:
        message = "is unfrozen, and this learning rate would wipe out what it knows."
        yield (
            step.id,
            f"{graph.label(step.id)} {message}",
            by_training(f"Use {UNFROZEN_RATE:g}", learning_rate=UNFROZEN_RATE),
        )


def _softmax(graph: Graph) -> Advice:
    ending = [step for step in graph.tail if step.activation != "linear"][-1:]
    for step in graph.path:
        if step.activation == "softmax" and step.shape[-1] > 1 and step not in ending:
            message = "has softmax before the end, which squeezes most of the signal away."
            instead = "linear" if step in graph.tail else "relu"
            label = "Remove the softmax" if step in graph.tail else "Use ReLU"
            fix = by_setting(label, step.id, activation=instead)
            yield step.id, f"{graph.label(step.id)} {message}", fix


def _ending(graph: Graph) -> Advice:
    for step in graph.tail[1:]:
        if isinstance(step.layer, Dropout):
            message = "comes after the last layer, so it silences the answer itself."
            wire, node_id = graph.document.wire_into(graph.tail[0].id), step.id
            fix = Fix("Move it up", lambda d: edits.move(d, node_id, wire))  # noqa: B023
            yield step.id, f"{graph.label(step.id)} {message}", fix
    width, activation = graph.shapes[graph.output][-1], graph.output_activation
    usual = usual_activation(graph.document, width)
    if activation in (usual, "linear") or (activation == "softmax" and width == 1):
        return
    step = next(step for step in graph.tail[::-1] if step.activation == activation)
    message = f"ends the network in {label_of(activation)}, which does not suit this task."
    label = "Remove the activation" if usual == "linear" else f"Use {usual}"
    fix = by_setting(label, step.id, activation=usual)
    if isinstance(step.layer, Recurrent):
        fix = by_inserting("Add Dense", OUTPUT, Dense())
    yield step.id, f"{graph.label(step.id)} {message}", fix


def _loss(graph: Graph) -> Advice:
    signature = graph.document.signature
    suitable = {graph.usual_loss}
    if not signature.task.classifies:
        suitable |= {"mse", "mae", "huber"}
    if graph.loss not in suitable:
        usual = label_of(graph.usual_loss)
        message = f"The loss {label_of(graph.loss)} does not suit this output. {usual} does."
        yield OUTPUT, message, by_training("Let the task choose", loss="auto")


def _rate(graph: Graph) -> Advice:
    document, training = graph.document, graph.document.training
    rate, usual = training.learning_rate, usual_rate(document)
    times = times_usual(document, rate)
    if times >= ABSURD_RATE:
        fault, outcome = "high", "the loss will likely explode or stall"
    elif times <= 1 / ABSURD_RATE and not training.start_from:  # fine-tuning takes tiny rates
        fault, outcome = "low", "the network will learn very slowly"
    else:
        return
    message = (
        f"A learning rate of {rate:g} is far too {fault} for {label_of(training.optimizer)}, "
        f"so {outcome}."
    )
    yield OUTPUT, message, by_training(f"Use {usual:g}", learning_rate=usual)


def _memory(graph: Graph) -> Advice:
    needed, total = training_memory(graph), psutil.virtual_memory().total
    batch = graph.document.training.batch_size
    if needed > 0.8 * total > graph.parameters * BYTES_PER_PARAMETER and batch > 1:
        smaller = max(1, int(batch * 0.4 * total / needed))
        message = (
            f"Training needs about {needed / 1e9:.0f} GB, and will not fit in this computer's "
            f"{total / 1e9:.0f} GB of memory."
        )
        yield OUTPUT, message, by_training(f"Use batches of {smaller}", batch_size=smaller)
