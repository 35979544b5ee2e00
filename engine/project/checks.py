"""What keeps a network from training. What merely makes it train badly is in `advice`."""

from collections.abc import Iterator

import psutil

from engine.base.errors import InputError
from engine.layers import (
    Dense,
    Ensemble,
    EnsembleHead,
    Flatten,
    Layer,
    Reshape,
    ShapeError,
    Units,
    show_shape,
)
from engine.layers.base import count
from engine.layers.fields import Spatial
from engine.layers.pooling import GlobalPooling
from engine.layers.regularise import LayerNormalization
from engine.project import edits
from engine.project.advice import BYTES_PER_PARAMETER, advise, shrink
from engine.project.document import OUTPUT, Document
from engine.project.graph import Graph, Step, trace, usual_activation
from engine.project.problem import Fix, Problem, by_deleting, by_inserting, by_setting, by_training

MOST_PARAMETERS = 500_000_000
"""An ONNX file holds at most 2 GB."""


def problems(graph: Graph) -> list[Problem]:
    found = [*_unbuildable(graph), *_constant(graph), *_senseless_loss(graph)]
    # Advice to make the very edit that an error asks for would only repeat it.
    asked = {(each.node, each.fix.label) for each in found if each.fix}
    found += [
        each for each in advise(graph) if not each.fix or (each.node, each.fix.label) not in asked
    ]
    return sorted(found, key=lambda problem: problem.severity != "error")


def checked(document: Document, to_train: bool = True) -> Graph:
    """The graph, if it can be trained. To open a stored run, it only has to be built."""
    graph = trace(document)
    found = problems(graph) if to_train else _unbuildable(graph)
    if errors := [each.message for each in found if each.severity == "error"]:
        raise InputError(errors[0])
    return graph


def _unbuildable(graph: Graph) -> list[Problem]:
    found = [_misfit(graph, node, error) for node, error in graph.misfits.items()]
    if graph.output in graph.shapes:
        found += [*_wrong_output(graph), *_too_large(graph)]
    return found


def _misfit(graph: Graph, node_id: str, error: ShapeError) -> Problem:
    message, fix = f"{graph.label(node_id)} {error}.", _remedy(graph, node_id, error)
    return Problem("error" if node_id in graph.used else "advice", node_id, message, fix)


def _remedy(graph: Graph, node_id: str, error: ShapeError) -> Fix:
    node, remedy = graph.document.node(node_id), error.remedy
    if isinstance(node.layer, Spatial) and len(graph.shapes[node.inputs[0]]) == 1:
        above = graph.document.upstream(node_id)
        for step in reversed(graph.steps.values()):
            fits = len(step.input_shape) == node.layer.rank + 1
            # Two global pools would only take turns.
            swaps = isinstance(node.layer, GlobalPooling) and isinstance(step.layer, Spatial)
            if step.id in above and fits and len(step.shape) == 1 and not swaps:
                wire = graph.document.wire_into(step.id)
                return Fix(f"Move above {step.node.title}", lambda d: edits.move(d, node_id, wire))  # noqa: B023
    if remedy is None:
        return by_deleting("Delete the layer", node_id)
    if remedy.insert:
        return by_inserting(remedy.label, node_id, remedy.insert)
    return by_setting(remedy.label, node_id, **remedy.change)


def _wrong_output(graph: Graph) -> Iterator[Problem]:
    signature, shape = graph.document.signature, graph.shapes[graph.output]
    wanted = signature.outputs[0]
    layers: list[Layer] = [Flatten(), Dense()] if len(shape) > 1 else [Dense()]
    if len(shape) == 2 and any(isinstance(step.layer, Ensemble) for step in graph.path):
        layers = [EnsembleHead()]
    layers += [Reshape(target_shape=wanted)] if len(wanted) > 1 else []
    fix = by_inserting(f"Add {' and '.join(layer.title for layer in layers)}", OUTPUT, *layers)
    if shape in signature.outputs:
        if not graph.parameters:
            yield Problem("error", OUTPUT, "The network has no layer with weights to learn.", fix)
        return
    needs = signature.task.needs(signature.shape)
    place = OUTPUT
    if graph.tail and len(shape) == len(wanted):
        head = graph.tail[0]
        if isinstance(head.layer, Units) and len(shape) == 1:
            place, fix = head.id, by_setting("Take the size from the data", head.id, units=None)
        elif hasattr(head.layer, "filters") and head.shape[:-1] == wanted[:-1]:
            label = f"Use {count(wanted[-1], 'filter')}"
            place, fix = head.id, by_setting(label, head.id, filters=wanted[-1])
    yield Problem(
        "error", place, f"The network ends in {show_shape(shape)} but needs {needs}.", fix
    )


def _too_large(graph: Graph) -> Iterator[Problem]:
    most = min(MOST_PARAMETERS, psutil.virtual_memory().total // BYTES_PER_PARAMETER)
    if graph.parameters > most:
        largest = max(graph.path, key=lambda step: step.parameters)
        message = (
            f"The network will not fit in memory: it has {graph.parameters:,} parameters, "
            f"and this computer can train {most:,}."
        )
        yield Problem("error", largest.id, message, shrink(graph, largest))


def _constant(graph: Graph) -> Iterator[Problem]:
    """Layers that give the same whatever comes in. Only a branch around them can still learn."""
    found = {step.id: why for step in graph.path if (why := _why_constant(graph, step))}
    if not found or graph.output not in graph.shapes:
        return
    varies = graph.flow(
        dict.fromkeys(graph.document.signature.inputs, True),
        lambda step, inputs: any(inputs) and step.id not in found,
    )
    for node_id, (fault, fix) in found.items():
        message = f"{graph.label(node_id)} {fault}"
        if varies[graph.output]:
            yield Problem("advice", node_id, f"{message}.", fix)
        else:
            yield Problem("error", node_id, f"{message}, so the network cannot learn.", fix)


def _why_constant(graph: Graph, step: Step) -> tuple[str, Fix] | None:
    if step.shape[-1] > 1:
        return None
    if isinstance(step.layer, LayerNormalization):
        fault = "normalises a single value, which always gives the same"
        return fault, by_deleting("Delete the layer", step.id)
    if step.activation != "softmax":
        return None
    instead = usual_activation(graph.document, 1) if step in graph.tail else "sigmoid"
    label = "Remove the softmax" if instead == "linear" else f"Use {instead}"
    fault = "has softmax on one unit, which always gives 1"
    return fault, by_setting(label, step.id, activation=instead)


def _senseless_loss(graph: Graph) -> Iterator[Problem]:
    """Losses that are constant, or whose lowest value does not lie at the right answer."""
    document, shape = graph.document, graph.shapes.get(graph.output)
    signature, loss = document.signature, document.training.loss
    if shape not in signature.outputs:
        return
    classifies = signature.task.classifies
    pixels = signature.task.reconstructs and signature.main.pixels
    standardised = document.data.scale and not classifies and not pixels
    if loss == "categorical_crossentropy" and shape[-1] == 1:
        message = "Categorical cross-entropy on one unit is always 0, so the network cannot learn."
    elif loss == "categorical_crossentropy" and not classifies:
        message = "Categorical cross-entropy chooses among classes, but this task has none."
    elif loss == "binary_crossentropy" and standardised:
        message = (
            "Binary cross-entropy needs answers from 0 to 1, but these are numbers centred on 0, "
            "so the network cannot learn them."
        )
    else:
        return
    yield Problem("error", OUTPUT, message, by_training("Let the task choose", loss="auto"))
