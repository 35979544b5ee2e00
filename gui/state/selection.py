"""What is selected on the canvas, and the edits that act on it."""

from collections.abc import Callable, Iterable
from functools import partial

from pydantic import TypeAdapter, ValidationError
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from engine.layers import LAYERS, Units
from engine.project import edits, wiring
from engine.project.blocks import BLOCKS
from engine.project.document import OUTPUT, Document, Wire
from engine.project.edits import Fragment
from engine.project.graph import trace
from gui.state.notice import Notice
from gui.state.project import Project


class Selection(QObject):
    changed = Signal()

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.project = project
        self.ids: list[str] = []
        """In the document's order. INPUT and OUTPUT can be selected, but only alone."""
        self.wire: Wire | None = None
        project.changed.connect(lambda: self.select(self.ids))
        project.replaced.connect(lambda: self.select([]))

    @property
    def layers(self) -> list[str]:
        return [each for each in self.ids if each not in self.project.document.ends]

    def select(self, ids: Iterable[str], wire: Wire | None = None) -> None:
        wanted = set(ids)
        chosen = [node.id for node in self.project.document.nodes if node.id in wanted]
        chosen = chosen or [each for each in self.project.document.ends if each in wanted][:1]
        if (chosen, wire) != (self.ids, self.wire):
            self.ids, self.wire = chosen, wire
            self.changed.emit()

    def select_all(self) -> None:
        self.select(node.id for node in self.project.document.nodes)

    def step(self, by: int, extend: bool = False) -> None:
        order = [
            *self.project.document.signature.inputs,
            *(node.id for node in self.project.document.nodes),
            OUTPUT,
        ]
        at = order.index(self.ids[-1 if by > 0 else 0]) if self.ids else -by
        self.select([order[min(max(at + by, 0), len(order) - 1)], *(self.ids if extend else [])])

    def add(self, name: str, wire: Wire | None = None) -> None:
        """A layer or a block from the palette."""
        wire = wire or self._place_for(name)
        self._grow(partial(edits.insert, wire=wire, fragment=self._fragment(name, wire.source)))

    def branch(self, name: str, source: str) -> None:
        self._grow(partial(edits.branch, source=source, fragment=self._fragment(name, source)))

    def connect_to(self, source: str, target: str, replace: bool = False) -> None:
        self._grow(partial(wiring.connect, source=source, target=target, replace=replace))

    def delete(self) -> None:
        if self.wire:
            self.project.edit(partial(wiring.disconnect, wire=self.wire))
        elif layers := self.layers:
            above = self.project.document.node(layers[0]).inputs[0]
            self.project.edit(partial(edits.remove, ids=layers))
            self.select([above] if above not in self.project.document.ends else [])

    def copy(self) -> None:
        if self.layers:
            text = TypeAdapter(Fragment).dump_json(
                edits.copy(self.project.document, self.layers), indent=1
            )
            QGuiApplication.clipboard().setText(text.decode())

    def cut(self) -> None:
        self.copy()
        self.delete()

    def paste(self) -> None:
        try:
            fragment = TypeAdapter(Fragment).validate_json(QGuiApplication.clipboard().text())
            Document(nodes=fragment)
        except ValidationError:
            self.project.noticed.emit(
                Notice("The clipboard holds no layers. Select some and copy them first.", "advice")
            )
            return
        self._grow(partial(edits.insert, wire=self._after(), fragment=fragment))

    def duplicate(self) -> None:
        self._grow(
            partial(
                edits.insert,
                wire=self._after(),
                fragment=edits.copy(self.project.document, self.layers),
            )
        )

    def switch(self) -> None:
        enabled = not all(self.project.document.node(each).enabled for each in self.layers)
        self.project.edit(partial(edits.update, ids=self.layers, enabled=enabled))

    def shift(self, by: int) -> None:
        """Swaps the layer with its neighbour above or below."""
        document = self.project.document
        for node_id in self.layers[:1]:
            above, below = document.node(node_id).inputs[0], document.wire_after(node_id)
            wire = below and document.wire_after(below.target)
            if by < 0:
                wire = (
                    document.wire_into(above) if above not in self.project.document.ends else None
                )
            if wire:
                self.project.edit(partial(edits.move, node_id=node_id, wire=wire))

    def apply_fix(self) -> None:
        if fix := next(
            (each.fix for each in self.project.problems if each.node in self.ids and each.fix), None
        ):
            self.project.edit(fix.apply)

    def _grow(self, change: Callable[[Document], Document]) -> None:
        before = {node.id for node in self.project.document.nodes}
        self.project.edit(change)
        if added := {node.id for node in self.project.document.nodes} - before:
            self.select(added)

    def _fragment(self, name: str, source: str) -> Fragment:
        if name in BLOCKS:
            return BLOCKS[name](self.project.graph.shapes.get(source, (32,)))
        return edits.stack(LAYERS[name]())

    def _after(self) -> Wire:
        document = self.project.document
        return (
            self.wire
            or (document.wire_after(self.ids[-1]) if self.ids else None)
            or document.last_wire()
        )

    def _place_for(self, name: str) -> Wire:
        """After the selection. Without one, the lowest place above the last Dense where it fits."""
        document, tail = self.project.document, self.project.graph.tail
        if self.ids or self.wire or not (tail and isinstance(tail[0].layer, Units)):
            return self._after()
        wires = [
            document.wire_into(step.id)
            for step in self.project.graph.path[::-1][len(tail) - 1 :][:30]
        ]

        def fits(wire: Wire) -> bool:
            return not trace(
                edits.insert(document, wire, self._fragment(name, wire.source))
            ).misfits

        return next(filter(fits, wires), wires[0])
