"""The document with its shapes worked out, and every Auto settled. No Keras is involved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import TypeVar

from engine.layers import (
    Activation,
    ColumnEmbedding,
    Columns,
    Dense,
    Ensemble,
    EnsembleHead,
    Family,
    Flatten,
    Layer,
    Reshape,
    Shape,
    ShapeError,
    Units,
)
from engine.layers.base import Remedy
from engine.layers.calls import Call
from engine.project.document import Document, Node
from engine.project.schema import INPUT
from engine.tasks.base import Loss

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    """A layer that is switched on and fits its input."""

    node: Node
    layer: Layer
    inputs: tuple[str, ...]
    input_shape: Shape
    shape: Shape

    @property
    def id(self) -> str:
        return self.node.id

    @property
    def activation(self) -> str:
        return str(getattr(self.layer, "activation", "linear"))

    @cached_property
    def parameters(self) -> int:
        return self.layer.parameters(self.input_shape, self.shape)

    def calls(self) -> list[Call]:
        return self.layer.calls_on(self.input_shape)

    @property
    def flops(self) -> int:
        return self.layer.flops(self.input_shape, self.shape)

    @property
    def memory(self) -> int:
        """Bytes of the layer's output for one sample."""
        return 4 * prod(self.shape)


@dataclass
class Graph:
    document: Document
    steps: dict[str, Step] = field(default_factory=dict)
    shapes: dict[str, Shape] = field(default_factory=dict)
    """What leaves each node. A node below a misfit has no entry."""
    misfits: dict[str, ShapeError] = field(default_factory=dict)
    output: str = INPUT
    used: set[str] = field(default_factory=set)
    """The nodes that lead to the output."""

    @cached_property
    def path(self) -> list[Step]:
        """The network itself: the steps that lead to the output, in order."""
        return [step for step in self.steps.values() if step.id in self.used]

    @property
    def inputs(self) -> dict[str, Shape]:
        return {name: self.shapes[name] for name in self.document.signature.inputs}

    @property
    def embeds(self) -> bool:
        """Whether it takes a table's columns as they are, instead of one-hot."""
        return _embedded_columns(self.document) is not None

    @property
    def members(self) -> int:
        """Of the ensemble whose mean is the answer, or 0."""
        last = self.steps.get(self.output)
        return last.input_shape[0] if last and isinstance(last.layer, EnsembleHead) else 0

    @property
    def parameters(self) -> int:
        return sum(step.parameters for step in self.path)

    def flow(self, inputs: Mapping[str, T], apply: Callable[[Step, list[T]], T]) -> dict[str, T]:
        """Sends a value for each input through the network, and returns what leaves each step."""
        values = dict(inputs)
        for step in self.path:
            values[step.id] = apply(step, [values[each] for each in step.inputs])
        return values

    def readers(self, node_id: str) -> list[Step]:
        return self._readers.get(node_id, [])

    @cached_property
    def _readers(self) -> dict[str, list[Step]]:
        readers: dict[str, list[Step]] = {}
        for step in self.path:
            for source in step.inputs:
                readers.setdefault(source, []).append(step)
        return readers

    @cached_property
    def tail(self) -> list[Step]:
        """The last layer that does real work, then whatever merely passes its result on."""
        tail: list[Step] = []
        step = self.steps.get(self.output)
        while step:
            tail.insert(0, step)
            step = self.steps.get(step.inputs[0]) if _passes_on(step.layer) else None
        return tail

    @property
    def output_activation(self) -> str:
        return next((s.activation for s in self.tail[::-1] if s.activation != "linear"), "linear")

    @property
    def usual_loss(self) -> Loss:
        signature = self.document.signature
        shape = self.shapes.get(self.output)
        return signature.task.loss(shape, self.output_activation, signature.main.pixels)

    @property
    def loss(self) -> Loss:
        chosen = self.document.training.loss
        return self.usual_loss if chosen == "auto" else chosen

    @property
    def gives_logits(self) -> bool:
        return "crossentropy" in self.loss and self.output_activation not in ("softmax", "sigmoid")

    def label(self, node_id: str) -> str:
        """How messages name a layer."""
        number = [node.id for node in self.document.nodes].index(node_id) + 1
        return f"{self.document.node(node_id).title} (layer {number})"


def trace(document: Document) -> Graph:
    graph = Graph(document, shapes={n: each.shape for n, each in document.signature.inputs.items()})
    if columns := _embedded_columns(document):
        graph.shapes[INPUT] = (columns.width,)
    head_id, head = _head(document)
    ensembles: set[str] = set()
    stand_in: dict[str, str] = {}
    feeds: dict[str, tuple[str, ...]] = {}
    for node in document.nodes:
        inputs = tuple(stand_in.get(each, each) for each in node.inputs)
        inputs = feeds[node.id] = inputs if node.enabled else inputs[:1]
        if not node.enabled:
            stand_in[node.id] = inputs[0]
        if not all(each in graph.shapes for each in inputs):
            continue
        shapes = [graph.shapes[each] for each in inputs]
        layer = head if head and node.id == head_id else node.layer
        layer = layer.settled() if isinstance(layer, Units) else layer
        has_members = inputs[0] in ensembles and len(shapes[0]) == 2
        if isinstance(layer, Dense) and has_members and node.id != head_id:
            layer = layer.changed(per_position=True)
        if has_members or isinstance(layer, Ensemble):
            ensembles.add(node.id)
        try:
            if columns and node.enabled and INPUT in inputs:
                layer = _on_columns(layer, columns)
            graph.shapes[node.id] = layer.output_shape(shapes) if node.enabled else shapes[0]
        except ShapeError as error:
            graph.misfits[node.id] = error
            continue
        if node.enabled:
            graph.steps[node.id] = Step(node, layer, inputs, shapes[0], graph.shapes[node.id])
    graph.output = stand_in.get(document.output, document.output)
    graph.used = {graph.output}
    for node_id in reversed(feeds):
        if node_id in graph.used:
            graph.used.update(feeds[node_id])
    return graph


def usual_activation(document: Document, units: int) -> str:
    """What the last layer should end in."""
    signature = document.signature
    return signature.task.activation(units, signature.main.pixels and document.data.scale)


def _embedded_columns(document: Document) -> Columns | None:
    """The table's, if an embedding that leads to the output comes straight after it."""
    signature = document.signature
    if not any(isinstance(node.layer, ColumnEmbedding) for node in document.nodes):
        return None
    first, wired = {INPUT}, document.upstream(document.output)
    for node in (each for each in document.nodes if each.inputs[0] in first):
        if not node.enabled:
            first.add(node.id)
        elif isinstance(node.layer, ColumnEmbedding) and node.id in wired:
            suits = len(signature.shape) == 1 and not signature.task.reconstructs
            return signature.main.columns or Columns(numbers=signature.shape[0]) if suits else None
    return None


def _on_columns(layer: Layer, columns: Columns) -> Layer:
    if isinstance(layer, ColumnEmbedding):
        return layer.on(columns)
    raise ShapeError(
        "gets the columns as an embedding takes them, with categories as mere indices",
        Remedy("Insert an embedding", insert=ColumnEmbedding()),
    )


def _passes_on(layer: Layer) -> bool:
    passive = layer.family in (Family.REGULARISE, Family.ACTIVATION)
    return passive or isinstance(layer, Reshape | Flatten)


def _head(document: Document) -> tuple[str, Units | None]:
    """The Dense layer that gives the answer, sized for the data."""
    wanted, activated = document.output, False
    for node in reversed(document.nodes):
        if node.id != wanted:
            continue
        if node.enabled and isinstance(node.layer, Units):
            output = document.signature.outputs[0]
            per_position = isinstance(node.layer, Dense) and node.layer.per_position
            units = node.layer.units or (output[-1] if per_position else prod(output))
            activation = "linear" if activated else usual_activation(document, units)
            return node.id, node.layer.settled(units, activation)
        if node.enabled and not _passes_on(node.layer):
            break
        activated |= node.enabled and isinstance(node.layer, Activation)
        wanted = node.inputs[0]
    return "", None
