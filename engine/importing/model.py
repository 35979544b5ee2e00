"""A whole Keras model as a document, with its weights as the project's first run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from engine.base.errors import InputError
from engine.importing.keras_files import layers_of, read_keras_file
from engine.importing.layers import import_layer
from engine.kinds import KINDS
from engine.layers import Reshape, Shape
from engine.project import edits
from engine.project.document import Document, Node
from engine.project.graph import trace
from engine.project.schema import INPUT
from engine.project.signature import Signature
from engine.runs.runs import Runs
from engine.tasks import TASKS


def import_model(path: Path, image: Shape | None = None) -> tuple[Document, dict[str, np.ndarray]]:
    """`image` is the shape of the images that a model takes flat, or without their channel."""
    model, stored = read_keras_file(path)
    try:
        document, ids = _graph(model, image)
    except (KeyError, TypeError, IndexError, AttributeError, ValueError, StopIteration) as error:
        raise InputError(
            f"{path.name} is damaged: its layers cannot be read ({error!r})."
        ) from error
    graph, weights = trace(document), dict[str, np.ndarray]()
    for name, node_id in ids.items():
        arrays = stored.get(name, [])
        if sum(each.size for each in arrays) != graph.steps[node_id].parameters:
            raise InputError(f"{path.name} is damaged: the weights of {name} do not fit it.")
        weights |= {f"{node_id}/{index}": value for index, value in enumerate(arrays)}
    return _with_likely_data(document), weights


def keep_as_run(
    document: Document, weights: dict[str, np.ndarray], runs: Runs, name: str
) -> Document:
    """Gives the document, set to continue training from those weights."""
    run = runs.create(document, status="imported", name=name, parameters=trace(document).parameters)
    run.weights.write(weights)
    return edits.set_training(document, start_from=run.id)


def _graph(model: dict[str, Any], image: Shape | None) -> tuple[Document, dict[str, str]]:
    """The document, and each kept layer's id by its Keras name."""
    layers, config = layers_of(model), model["config"]
    entries = [each for each in layers if each["class_name"] == "InputLayer"]
    ends = list(_names(config.get("output_layers", []))) if isinstance(config, dict) else []
    if len(entries) > 1 or len(ends) > 1:
        raise InputError("The model has several inputs or outputs. Convas takes one of each.")
    first = layers[0]["config"]
    shape = (
        first.get("batch_shape") or first.get("batch_input_shape") or config["build_input_shape"]
    )
    if None in shape[1:] or not 2 <= len(shape) <= 4:
        raise InputError(
            f"The model's input must have a fixed size of up to three axes, not {shape[1:]}."
        )
    document, previous = (
        Document(signature=Signature().with_main(shape=image or tuple(shape[1:]))),
        INPUT,
    )
    if image:
        reshape = Node(id="new", layer=Reshape(target_shape=tuple(shape[1:])))
        document = edits.branch(document, INPUT, (reshape,))
        previous = document.nodes[-1].id
    sources, ids = {each["config"]["name"]: previous for each in entries}, {}
    for description in (each for each in layers if each not in entries):
        name, calls = description["config"]["name"], description.get("inbound_nodes", [])
        if len(calls) > 1:
            raise InputError(f"The layer {name} is used twice, and Convas cannot share a layer.")
        inputs = [sources[each] for each in _names(calls)] or [previous]
        layer = import_layer(description, len(trace(document).shapes[inputs[0]]))
        if layer:
            document = edits.branch(document, inputs[0], (Node(id="new", layer=layer),))
            ids[name] = document.nodes[-1].id
            if len(inputs) > 1 and not layer.merges:
                raise InputError(f"The layer {name} takes several inputs, which Convas lacks.")
            document = edits.set_inputs(document, ids[name], inputs)
            if misfit := trace(document).misfits.get(ids[name]):
                raise InputError(f"The layer {name} {misfit}.")
        previous = sources[name] = ids.get(name, inputs[0])
    return document.changed(output=sources[ends[0]] if ends else previous), ids


def _names(reference: Any) -> Iterator[str]:
    """The layers named in a list of inputs or outputs, as either Keras writes it."""
    if isinstance(reference, dict):
        yield from _names(reference.get("keras_history") or list(reference.values()))
    elif isinstance(reference, list):
        if len(reference) >= 3 and isinstance(reference[0], str) and isinstance(reference[1], int):
            yield reference[0]
        else:
            for each in reference:
                yield from _names(each)


def _with_likely_data(document: Document) -> Document:
    """The file does not say what the model is for, so that is read from its two ends."""
    graph = trace(document)
    shape, output = document.signature.shape, graph.shapes[graph.output]
    kind = next(each for each in KINDS.values() if each.imported_rank == len(shape))
    classes = max(output[0], 2) if output != (1,) or graph.output_activation == "sigmoid" else 0
    task = "classification" if classes else "regression"
    if output == shape and graph.output_activation != "softmax":
        task, classes = next(name for name in kind.tasks if TASKS[name].reconstructs), 0
    # A model that rescales by itself gets its values as they are.
    rescales = any(step.layer.kind == "Rescaling" for step in graph.path[:3])
    taken, data = kind.of_an_import(shape, rescales)
    labels = tuple(map(str, range(classes)))
    signature = Signature(inputs={INPUT: taken}, task_name=task, classes=labels)
    return document.changed(signature=signature, data=data)
