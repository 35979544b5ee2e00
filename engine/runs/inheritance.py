"""Start from: an earlier run's weights, moved to where their columns and classes are now."""

from contextlib import suppress

import numpy as np

from engine.base.errors import InputError
from engine.data.dataset import Dataset
from engine.data.decoding.layout import plain_name
from engine.data.labels import places_among
from engine.data.preparation import Embedded, Encoding, Feature
from engine.layers import ColumnEmbedding, Conv1D, Dense, Ensemble, Pretrained, Units
from engine.layers.recurrent import Recurrent
from engine.project.document import Document
from engine.project.graph import Graph, Step, trace
from engine.project.schema import INPUT
from engine.runs.records import Weights
from engine.runs.run import Run
from engine.runs.samples import dataset_of, is_whole

Layers = dict[str, list[np.ndarray]]
"""Each layer's weights, in Keras's order."""


def inherited_weights(parent: Run, document: Document, dataset: Dataset) -> tuple[Weights, str]:
    """And a sentence on the layers that get none."""
    graph, layers = trace(dataset.described(document)), Layers()
    for name, value in parent.weights.read().items():
        layers.setdefault(name.split("/")[0], []).append(value)
    then, now = _encoding_of(parent, document), dataset.for_network(graph).encoding
    if then and then != now:
        if then.embedded and now.embedded:
            _follow_columns(graph, layers, then.embedded, now.embedded)
        _follow_features(graph, layers, then.features, now.features)
        _follow_answers(graph, layers, then, now)
    afresh = [
        graph.label(step.id)
        for step in graph.path
        if sum(each.size for each in layers.get(step.id, [])) != step.parameters
        and not isinstance(step.layer, Pretrained)
    ]
    words = (
        f"No weights of run {parent.id} fit {', '.join(afresh)}, which started from random ones."
    )
    weights = {f"{n}/{i}": value for n, own in layers.items() for i, value in enumerate(own)}
    return weights, words if afresh else ""


def _encoding_of(run: Run, now: Document) -> Encoding | None:
    """An imported model has none, so its weights are taken as they are."""
    if run.encoding.exists:
        return run.encoding.read()
    with suppress(InputError):
        if run.record().data and is_whole(run, dataset := dataset_of(run, now.data)):
            return dataset.encoding
    return None


def _follow_features(
    graph: Graph, layers: Layers, then: tuple[Feature, ...], now: tuple[Feature, ...]
) -> None:
    """A new feature gets weights of 0, so the network first answers as it did."""
    if not (then and now):
        return
    old = _places([name for name, *_ in then], [name for name, *_ in now])
    before, after = np.array([each[1:] for each in then])[old], np.array([each[1:] for each in now])
    gain = np.where(old >= 0, after[:, 1] / before[:, 1], 0)
    shift = np.where(old >= 0, (after[:, 0] - before[:, 0]) / before[:, 1], 0)
    for step in _first_weighted(graph, INPUT):
        own, layer = layers.get(step.id, []), step.layer
        direct = step.input_shape == graph.shapes[INPUT] and own and own[0].ndim > 1
        if (
            isinstance(layer, Dense | Conv1D | Recurrent)
            and direct
            and own[0].shape[-2] == len(then)
        ):
            both_ways = isinstance(layer, Recurrent) and layer.bidirectional
            for index in (0, len(own) // 2) if both_ways else (0,):
                kernel = own[index][..., old, :]
                own[index] = (kernel * gain[:, None]).astype(np.float32)
                if isinstance(layer, Dense) and own[1:]:
                    own[1] = (own[1] + shift @ kernel).astype(np.float32)
        elif not np.array_equal(old, np.arange(len(then))):
            layers.pop(step.id, None)
    if graph.document.signature.task.reconstructs and not np.array_equal(old, np.arange(len(then))):
        for step in graph.tail:
            layers.pop(step.id, None)


def _follow_columns(graph: Graph, layers: Layers, then: Embedded, now: Embedded) -> None:
    """Curves and vectors follow their names. A new category starts as an unknown one was."""
    for step in graph.readers(INPUT):
        own, layer = layers.get(step.id, []), step.layer
        if not isinstance(layer, ColumnEmbedding):
            continue
        curves = next((each for each in own if each.ndim == 3), None)
        vectors = next((each for each in own if each.ndim == 2), None)
        own.clear()
        if now.numbers and layer.number_size and curves is not None:
            own.append(_following(curves, _places([*then.numbers], [*now.numbers]), 0))
        if now.categories and vectors is not None:
            old, others = (_places(_vectors(then), _vectors(now, each)) for each in (False, True))
            own.append(_following(vectors, np.where(old >= 0, old, others), 0))
        before = _outputs(then, layer)
        old = _places(before, _outputs(now, layer))
        readers = _first_weighted(graph, step.id)
        for reader in readers:  # it grows, by the Dense layers that an ensemble shares
            weights, is_ensemble = layers.get(reader.id, []), isinstance(reader.layer, Ensemble)
            axis = 1 if is_ensemble else -2
            if weights and weights[0].ndim > 1 and weights[0].shape[axis] == len(before):
                weights[0] = _following(weights[0], old, axis, new=is_ensemble)
                readers += _first_weighted(graph, reader.id) if is_ensemble else []


def _vectors(names: Embedded, as_unknown: bool = False) -> list[str]:
    return [
        column if value is None or as_unknown else f"{column}={value}"
        for column, values in names.categories.items()
        for value in (None, *values)
    ]


def _outputs(names: Embedded, layer: ColumnEmbedding) -> list[str]:
    return [
        *names.numbers,
        *(f"{name} curve {i}" for name in names.numbers for i in range(layer.number_size)),
        *names.flags,
        *(f"{name} vector {i}" for name in names.categories for i in range(layer.category_size)),
    ]


def _following(values: np.ndarray, old: np.ndarray, axis: int, new: float = 0) -> np.ndarray:
    """In their new order along an axis, with `new` where there is no `old` place."""
    moved = np.moveaxis(values, axis, -1)[..., old]
    return np.moveaxis(np.where(old >= 0, moved, np.float32(new)), -1, axis)


def _follow_answers(graph: Graph, layers: Layers, then: Encoding, now: Encoding) -> None:
    if graph.document.signature.task.reconstructs or not graph.tail:
        return
    head, own = graph.tail[0], layers.get(graph.tail[0].id, [])
    old = places_among(then.classes, now.classes)
    same_target = plain_name(then.target[0]) == plain_name(now.target[0])
    same_answers = same_target and np.array_equal(old, np.arange(len(then.classes)))
    plain = isinstance(head.layer, Units) and len(head.shape) == 1 and own
    if plain and same_answers and not now.classes:
        (_, mean, deviation), (_, new_mean, new_deviation) = then.target, now.target
        own[:] = [each * np.float32(deviation / new_deviation) for each in own]
        own[1:] = [bias + np.float32((mean - new_mean) / new_deviation) for bias in own[1:]]
    elif plain and same_target and not same_answers and (old >= 0).any():
        own[:] = [_by_class(each, old, head.shape[0]) for each in own]
    elif not same_answers:
        layers.pop(head.id, None)


def _by_class(values: np.ndarray, old: np.ndarray, units: int) -> np.ndarray:
    """A new class starts as the mean of the others. One unit is the second class less the first."""
    values = np.concatenate([-values / 2, values / 2], -1) if values.shape[-1] == 1 else values
    mean = values.mean(-1, keepdims=True)
    values = np.where(old >= 0, values.take(old, -1, mode="clip"), mean)
    return np.diff(values) if units == 1 else values


def _places(then: list[str], now: list[str]) -> np.ndarray:
    """Of each name among the earlier ones, however it is spelled, or -1."""
    places = {plain_name(name): place for place, name in enumerate(then)}
    exact = {name: place for place, name in enumerate(then)}
    return np.array([exact.get(name, places.get(plain_name(name), -1)) for name in now], int)


def _first_weighted(graph: Graph, node_id: str) -> list[Step]:
    found: dict[str, Step] = {}
    for step in graph.readers(node_id):
        below = [step] if step.parameters else _first_weighted(graph, step.id)
        found |= {each.id: each for each in below}
    return [*found.values()]
