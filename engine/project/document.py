"""A project: a graph of layers, its data and its training settings."""

from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from engine.base.settings import Settings
from engine.layers import AnyLayer
from engine.project.data import Data
from engine.project.schema import INPUT
from engine.project.signature import NAME, Signature
from engine.project.training import Training

FORMAT_VERSION = 2
MOST_LAYERS = 2000
OUTPUT = "output"


class Node(Settings):
    id: str = Field(pattern=NAME)
    layer: AnyLayer
    inputs: tuple[str, ...] = Field((INPUT,), min_length=1)
    name: str = Field("", max_length=200)
    enabled: bool = True
    offset: tuple[float, float] = (0, 0)
    """How far the user has dragged the card from its place in the automatic layout."""

    @property
    def title(self) -> str:
        return self.name or self.layer.title


class Wire(NamedTuple):
    source: str
    target: str
    slot: int = 0


class Document(Settings):
    format: Literal["convas"] = "convas"
    version: int = FORMAT_VERSION
    id: str = ""
    """Tells this project's runs from those of another that had its name."""
    nodes: tuple[Node, ...] = Field((), max_length=MOST_LAYERS)
    """Each stands after its inputs, which rules out cycles."""
    output: str = INPUT
    data: Data = Data()
    earlier_data: tuple[str, ...] = ()
    """The files and folders that were its data before. No output may replace them either."""
    signature: Signature = Signature()
    training: Training = Training()

    @model_validator(mode="after")
    def _is_a_graph(self) -> Self:
        known = {*self.signature.inputs}
        for node in self.nodes:
            if node.id in known or node.id == OUTPUT:
                raise ValueError(f"the layer id {node.id} is taken")
            if not known.issuperset(node.inputs):
                raise ValueError(f"an input of {node.id} is not among the layers before it")
            if len(node.inputs) > 1 and not node.layer.merges:
                raise ValueError(f"{node.id} takes one input only")
            known.add(node.id)
        if self.output not in known:
            raise ValueError(f"the output {self.output} is no layer")
        return self

    @property
    def ends(self) -> tuple[str, ...]:
        """The cards that are no layers: each input's, and the answer's."""
        return (*self.signature.inputs, OUTPUT)

    def node(self, node_id: str) -> Node:
        return next(node for node in self.nodes if node.id == node_id)

    def wires(self) -> list[Wire]:
        inner = [
            Wire(source, node.id, slot)
            for node in self.nodes
            for slot, source in enumerate(node.inputs)
        ]
        return [*inner, self.last_wire()]

    def last_wire(self) -> Wire:
        return Wire(self.output, OUTPUT)

    def wire_into(self, node_id: str) -> Wire:
        return (
            self.last_wire() if node_id == OUTPUT else Wire(self.node(node_id).inputs[0], node_id)
        )

    def wire_after(self, node_id: str) -> Wire | None:
        return next((wire for wire in self.wires() if wire.source == node_id), None)

    def upstream(self, node_id: str) -> set[str]:
        """The node and all that feeds it."""
        found = {node_id}
        for node in reversed(self.nodes):
            if node.id in found:
                found.update(node.inputs)
        return found
