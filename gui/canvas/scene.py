"""Draws the current document. Items are kept between edits, and touched only if they change."""

from collections.abc import Collection, Iterator
from itertools import accumulate

import numpy as np
from PySide6.QtCore import QLineF, QObject, QPointF, QRectF
from PySide6.QtGui import QColor, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsScene, QGraphicsSimpleTextItem

from engine.layers import show_shape
from engine.onnx_tools.runner import Feed
from engine.project.document import OUTPUT, Wire
from engine.project.graph import Graph
from engine.project.layout import arrange
from engine.project.schema import INPUT
from gui.canvas.card import HEIGHT, NARROW, WIDE, Card, Face
from gui.theme import font, theme
from gui.widgets.pictures import as_glow, as_image

GAP = 30


class Link(QGraphicsPathItem):
    def __init__(self) -> None:
        super().__init__()
        self.label = QGraphicsSimpleTextItem(self)
        self.label.setFont(font(11))
        self.route: object = None
        self.bulge = 0.0
        self.middle = QPointF()
        self.lit: bool | None = None

    def lead(self, start: QPointF, end: QPointF, bulge: float, text: str) -> None:
        """With a bulge it passes to the left of the cards in between."""
        if (route := (end - start, bulge, text)) != self.route:
            self.route, (span, path) = route, (end - start, QPainterPath())
            self.bulge = bulge
            bend = QPointF(0, max(span.y() / 2, 16))
            if bulge:
                path.cubicTo(QPointF(-bulge, 0), span + QPointF(-bulge, 0), span)
            else:
                path.cubicTo(bend, span - bend, span)
            self.setPath(path)
            self.middle = path.pointAtPercent(0.5)
            self.label.setText("" if bulge else text)
            self.label.setPos(self.middle + QPointF(10, -7 if abs(span.x()) < 40 else -16))
        self.setPos(start)

    def light(self, lit: bool) -> None:
        if lit != self.lit:
            self.lit = lit
            self.setPen(
                QPen(QColor(theme.colours.accent if lit else theme.colours.faint), 4 if lit else 2)
            )
            self.label.setBrush(QColor(theme.colours.muted))

    def distance(self, place: QPointF) -> float:
        return QLineF(self.pos() + self.middle, place).length()


class Scene(QGraphicsScene):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.cards: dict[str, Card] = {}
        self.links: dict[Wire, Link] = {}
        theme.changed.connect(self._recolour)

    def show_graph(self, graph: Graph, faces: dict[str, Face]) -> None:
        document = graph.document
        for name in self.cards.keys() - faces.keys():
            self.removeItem(self.cards.pop(name))
        places = arrange(document)
        build = NARROW if any(column for _, column in places.values()) else WIDE
        pitch = build.width + build.reach
        heights = [0.0] * (max(row for row, _ in places.values()) + 1)
        for name, face in faces.items():
            if name not in self.cards:
                self.cards[name] = Card(has_port=name != OUTPUT)
                self.addItem(self.cards[name])
            self.cards[name].wear(face, build)
            heights[places[name][0]] = max(heights[places[name][0]], self.cards[name].height + GAP)
        tops, offsets = [0, *accumulate(heights)], {node.id: node.offset for node in document.nodes}
        corners = {}
        for name, (row, column) in places.items():
            right, down = offsets.get(name, (0, 0))
            corners[name] = (column * pitch + right, tops[row] + down)
            self.cards[name].setPos(*corners[name])
        self._lead_links(graph, places)
        (left, top), (right, bottom) = (
            np.min([*corners.values()], 0),
            np.max([*corners.values()], 0),
        )
        left -= max(16, *(link.bulge for link in self.links.values()))
        bottom += max(heights[-1], HEIGHT) - 8
        self.setSceneRect(QRectF(QPointF(left, top - 18), QPointF(right + pitch, bottom)))

    def _lead_links(self, graph: Graph, rows: dict[str, tuple[int, int]]) -> None:
        wires = graph.document.wires()
        for wire in self.links.keys() - set(wires):
            self.removeItem(self.links.pop(wire))
        bodies = {name: card.body() for name, card in self.cards.items()}
        for wire in wires:
            if wire not in self.links:
                self.links[wire] = Link()
                self.links[wire].light(False)
                self.addItem(self.links[wire])
            upper, lower, shape = (
                bodies[wire.source],
                bodies[wire.target],
                graph.shapes.get(wire.source),
            )
            skipped = rows[wire.target][0] - rows[wire.source][0] - 1
            if skipped and abs(upper.x() - lower.x()) < upper.width() / 2:
                start, end = (QPointF(each.x(), each.y() + HEIGHT / 2) for each in (upper, lower))
                self.links[wire].lead(start, end, bulge=min(36 + 8 * skipped, 84), text="")
            else:
                start, end = (
                    QPointF(upper.center().x(), upper.bottom()),
                    QPointF(lower.center().x(), lower.top()),
                )
                self.links[wire].lead(start, end, 0, show_shape(shape) if shape else "")

    def light(self, chosen: Collection[str], hovered: str | None, wire: Wire | None) -> None:
        for name, card in self.cards.items():
            card.light(name in chosen, name == hovered)
        for each, link in self.links.items():
            link.light(each == wire)

    def show_maps(self, maps: Feed, within: QRectF) -> None:
        """The three liveliest channels of each layer in view."""
        for name, card in self.cards.items():
            values = maps.get(name) if name != INPUT and card.body().intersects(within) else None
            if card.maps or values is not None:
                card.maps = (
                    []
                    if values is None
                    else [as_image(as_glow(each)) for each in _liveliest(values)]
                )
                card.update(QRectF(card.width, 0, card.build.reach, HEIGHT))

    def card_at(self, place: QPointF) -> tuple[str, str] | tuple[None, None]:
        """Its id, and the part of it."""
        parts = (
            (name, card.part_at(place))
            for name, card in reversed(self.cards.items())
            if abs(card.y() - place.y()) < 300
        )
        return next(((name, part) for name, part in parts if part), (None, None))

    def nearest_wire(self, place: QPointF) -> Wire:
        return min(self.links, key=lambda wire: self.links[wire].distance(place))

    def wire_at(self, place: QPointF) -> Wire | None:
        near = QRectF(place - QPointF(7, 7), place + QPointF(7, 7))
        hit = (
            wire
            for wire, link in self.links.items()
            if link.shape().intersects(near.translated(-link.pos()))
        )
        return min(hit, key=lambda wire: self.links[wire].distance(place), default=None)

    def _recolour(self) -> None:
        for link in self.links.values():
            lit, link.lit = bool(link.lit), None
            link.light(lit)
        self.update()


def _liveliest(values: np.ndarray) -> Iterator[np.ndarray]:
    if values.ndim == 3:
        yield from (values[:, :, channel] for channel in np.argsort(-values.std((0, 1)))[:3])
