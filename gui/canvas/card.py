"""A layer's card. It draws what it is given, and knows nothing of the document."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsRectItem, QStyleOptionGraphicsItem, QWidget

from gui.theme import font, theme

HEIGHT, INSET, MAP_SIDE, MAP_GAP = 54, 18, 36, 5
_WRAPPED = int(Qt.TextFlag.TextWordWrap)
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class Build(NamedTuple):
    width: int
    maps: int

    @property
    def reach(self) -> int:
        """How far the feature maps stand out to the right."""
        return 16 + self.maps * (MAP_SIDE + MAP_GAP)


WIDE, NARROW = Build(290, 3), Build(216, 1)
"""Cards are narrow where branches stand side by side, so that their text need not shrink."""


class Face(NamedTuple):
    title: str
    detail: str
    colour: str
    number: str = ""
    enabled: bool = True
    trouble: str = ""
    is_error: bool = False
    fix: str = ""


class Card(QGraphicsRectItem):
    def __init__(self, has_port: bool) -> None:
        super().__init__()
        self.has_port, self.chosen, self.hovered = has_port, False, False
        self.face, self.build, self.height = Face("", "", ""), WIDE, 0.0
        self.maps: list[QImage] = []
        self.setZValue(1)

    @property
    def width(self) -> int:
        return self.build.width

    def wear(self, face: Face, build: Build) -> None:
        if (face, build) == (self.face, self.build):
            return
        self.face, self.build, self.height = face, build, HEIGHT
        if face.trouble:
            text = QFontMetricsF(font(12)).boundingRect(
                QRectF(0, 0, self.width - 2 * INSET, 999), _WRAPPED, self._trouble()
            )
            self.height += text.height() + 16 + 36 * bool(face.fix)
        self.setRect(-3, -3, self.width + self.build.reach, self.height + 12)
        self.update()

    def light(self, chosen: bool, hovered: bool) -> None:
        if (chosen, hovered) != (self.chosen, self.hovered):
            self.chosen, self.hovered = chosen, hovered
            self.update()

    def body(self) -> QRectF:
        return QRectF(self.x(), self.y(), self.width, self.height)

    def port(self) -> QPointF:
        return QPointF(self.x() + self.width / 2, self.y() + self.height)

    def part_at(self, place: QPointF) -> str | None:
        local = place - self.pos()
        if self.has_port and (place - self.port()).manhattanLength() < 13:
            return "port"
        if self.face.fix and self._fix_button().contains(local):
            return "fix"
        if self.maps and QRectF(self.width, 0, self.build.reach, HEIGHT).contains(local):
            return "maps"
        return "body" if self.body().contains(place) else None

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        colours, face = theme.colours, self.face
        alarm, wash = (
            (colours.error, colours.error_wash)
            if face.is_error
            else (colours.warning, colours.warning_wash)
        )
        body, outline = QRectF(0, 0, self.width, self.height), QPainterPath()
        if option.levelOfDetailFromTransform(painter.worldTransform()) < 0.35:  # too small to read
            painter.fillRect(
                body,
                QColor(colours.accent if self.chosen else alarm if face.trouble else face.colour),
            )
            return
        outline.addRoundedRect(body, 9, 9)
        painter.setOpacity(1 if face.enabled else 0.5)
        painter.fillPath(outline.translated(0, 1.5), QColor(0, 0, 0, 16))
        painter.fillPath(outline, QColor(colours.card))
        for area, colour in (
            (QRectF(0, HEIGHT, self.width, self.height), wash),
            (QRectF(0, 0, 6, self.height), face.colour),
        ):
            painter.save()
            painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
            if area.top() < self.height:
                painter.fillPath(outline, QColor(colour))
            painter.restore()
        edge = (
            colours.accent
            if self.chosen
            else alarm
            if face.trouble
            else colours.faint
            if self.hovered
            else colours.border
        )
        painter.strokePath(outline, QPen(QColor(edge), 2 if self.chosen else 1))
        self._paint_words(painter, alarm)
        if self.has_port and (self.hovered or self.chosen):
            painter.setPen(QPen(QColor(colours.accent), 2))
            painter.setBrush(QColor(colours.card))
            painter.drawEllipse(QPointF(self.width / 2, self.height), 5, 5)
        for index, image in enumerate(self.maps[: self.build.maps]):
            painter.drawImage(
                QRectF(self.width + 12 + index * (MAP_SIDE + MAP_GAP), 9, MAP_SIDE, MAP_SIDE), image
            )

    def _paint_words(self, painter: QPainter, alarm: str) -> None:
        colours, face, inner = theme.colours, self.face, self.width - INSET - 14
        painter.setFont(font(12))
        painter.setPen(QColor(colours.muted))
        number = painter.drawText(
            QRectF(INSET, 8, inner, 20), _MIDDLE | Qt.AlignmentFlag.AlignRight, face.number
        )
        detail = painter.fontMetrics().elidedText(face.detail, Qt.TextElideMode.ElideRight, inner)
        painter.drawText(QRectF(INSET, 27, inner, 18), _MIDDLE, detail)
        painter.setPen(QColor(colours.text))
        painter.drawText(
            QRectF(INSET, HEIGHT + 8, self.width - 2 * INSET, 999), _WRAPPED, self._trouble()
        )
        painter.setFont(font(13, strong=True))
        title = painter.fontMetrics().elidedText(
            face.title, Qt.TextElideMode.ElideRight, inner - int(number.width()) - 8
        )
        painter.drawText(QRectF(INSET, 8 if face.detail else 17, inner, 20), _MIDDLE, title)
        if face.fix:
            painter.setFont(font(12, strong=True))
            painter.setPen(QColor(alarm))
            painter.setBrush(QColor(colours.card))
            painter.drawRoundedRect(self._fix_button(), 6, 6)
            room = int(self._fix_button().width()) - 8
            words = painter.fontMetrics().elidedText(face.fix, Qt.TextElideMode.ElideRight, room)
            painter.drawText(self._fix_button(), Qt.AlignmentFlag.AlignCenter, words)

    def _trouble(self) -> str:
        return (
            self.face.trouble
            and f"{'Error' if self.face.is_error else 'Advice'}: {self.face.trouble}"
        )

    def _fix_button(self) -> QRectF:
        words = QFontMetricsF(font(12, strong=True)).horizontalAdvance(self.face.fix)
        return QRectF(INSET, self.height - 36, min(words + 24, self.width - INSET - 8), 26)
