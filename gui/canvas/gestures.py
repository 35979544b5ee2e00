"""One class for each thing that a mouse drag on the canvas can be."""

from functools import partial

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen

from engine.project import edits
from engine.project.document import Document, Wire
from gui.canvas.card import HEIGHT
from gui.canvas.popups import ask_for_layer
from gui.canvas.scene import Scene
from gui.canvas.zooming import ZoomingView
from gui.state.selection import Selection
from gui.theme import theme

Modifiers = Qt.KeyboardModifier


class Stage(ZoomingView):
    """What a gesture needs of the canvas."""

    drawing: Scene
    selection: Selection


class Gesture:
    hint = ""

    def __init__(self, canvas: Stage, start: QPointF) -> None:
        self.canvas, self.scene, self.selection, self.start = (
            canvas,
            canvas.drawing,
            canvas.selection,
            start,
        )

    def move(self, place: QPointF) -> None:
        pass

    def finish(self, place: QPointF, keys: Modifiers) -> None:
        pass

    def tidy_up(self) -> None:
        """Comes before `finish`, and also when the gesture is given up."""


class MoveCards(Gesture):
    """Onto another wire to reorder, or aside to rearrange the picture."""

    def __init__(self, canvas: Stage, start: QPointF) -> None:
        super().__init__(canvas, start)
        self.origins = {name: self.scene.cards[name].pos() for name in self.selection.layers}

    def move(self, place: QPointF) -> None:
        for name, origin in self.origins.items():
            self.scene.cards[name].setPos(origin + place - self.start)
            self.scene.cards[name].setZValue(2)
        self.scene.light(self.selection.ids, None, self._wire(place))

    def finish(self, place: QPointF, keys: Modifiers) -> None:
        shift, project = place - self.start, self.selection.project
        if wire := self._wire(place):
            project.edit(partial(edits.move, node_id=self.selection.layers[0], wire=wire))
        elif abs(shift.x()) > 60 or (len(self.origins) > 1 and shift.manhattanLength() > 20):
            project.edit(partial(self._shifted, shift))

    def tidy_up(self) -> None:
        for name in self.origins.keys() & self.scene.cards.keys():
            self.scene.cards[name].setZValue(1)
            self.scene.cards[name].setPos(self.origins[name])

    def _wire(self, place: QPointF) -> Wire | None:
        if len(self.origins) != 1:
            return None
        ((name, origin),) = self.origins.items()
        half = self.scene.cards[name].width / 2
        centre = origin + place - self.start + QPointF(half, HEIGHT / 2)
        wire = self.scene.nearest_wire(centre)
        return (
            wire
            if name not in wire[:2] and self.scene.links[wire].distance(centre) < half
            else None
        )

    def _shifted(self, shift: QPointF, document: Document) -> Document:
        for name in self.origins:
            right, down = document.node(name).offset
            document = edits.update(
                document, [name], offset=(round(right + shift.x()), round(down + shift.y()))
            )
        return document


class DrawWire(Gesture):
    hint = (
        "Drop on a layer to merge there, with Shift to replace its input, "
        "or on empty space to start a branch."
    )

    def __init__(self, canvas: Stage, start: QPointF, source: str) -> None:
        super().__init__(canvas, start)
        self.source = source
        self.line = self.scene.addLine(
            QLineF(start, start), QPen(QColor(theme.colours.accent), 2, Qt.PenStyle.DashLine)
        )
        self.line.setZValue(3)

    def move(self, place: QPointF) -> None:
        self.line.setLine(QLineF(self.scene.cards[self.source].port(), place))
        self.scene.light([self.source], self.scene.card_at(place)[0], None)

    def finish(self, place: QPointF, keys: Modifiers) -> None:
        target, _ = self.scene.card_at(place)
        if target and target != self.source:
            self.selection.connect_to(
                self.source, target, replace=bool(keys & Modifiers.ShiftModifier)
            )
        elif not target and (place - self.start).manhattanLength() > 30:
            ask_for_layer(self.canvas, partial(self.selection.branch, source=self.source), place)

    def tidy_up(self) -> None:
        self.scene.removeItem(self.line)


class SelectArea(Gesture):
    def __init__(self, canvas: Stage, start: QPointF) -> None:
        super().__init__(canvas, start)
        wash = QColor(theme.colours.accent)
        wash.setAlpha(30)
        self.box = self.scene.addRect(
            QRectF(start, start), QPen(QColor(theme.colours.accent), 0), wash
        )
        self.box.setZValue(3)
        self.before = self.selection.layers

    def move(self, place: QPointF) -> None:
        area = QRectF(self.start, place).normalized()
        self.box.setRect(area)
        self.selection.select(
            [
                *self.before,
                *(n for n, card in self.scene.cards.items() if card.body().intersects(area)),
            ]
        )

    def tidy_up(self) -> None:
        self.scene.removeItem(self.box)


class Pan(Gesture):
    def move(self, place: QPointF) -> None:
        shift = (self.start - place) * self.canvas.transform().m11()
        for bar, by in (
            (self.canvas.horizontalScrollBar(), shift.x()),
            (self.canvas.verticalScrollBar(), shift.y()),
        ):
            bar.setValue(bar.value() + round(by))
