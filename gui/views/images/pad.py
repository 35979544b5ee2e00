from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from gui.theme import font, theme
from gui.widgets.pictures import as_image

Box = tuple[float, float, float, float]
LOWEST, HIGHEST = 170, 420


class Pad(QWidget):
    """Takes strokes from a mouse, a finger or a stylus, or shows a picture in their place."""

    drawn = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.strokes: list[list[tuple[float, float]]] = []
        """In units of the pad's height."""
        self.image: np.ndarray | None = None
        self.picture = QImage()
        """The image, ready to paint."""
        self.boxes: Sequence[tuple[Box, str]] = ()
        self.prompt, self.takes_ink, self.pen_down = "", True, False
        self.setAccessibleName("Drawing pad")
        self.setMinimumHeight(LOWEST)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def sizeHint(self) -> QSize:
        return QSize(220, LOWEST)

    @property
    def is_empty(self) -> bool:
        return not self.strokes and self.image is None

    def invite(self, prompt: str, takes_ink: bool) -> None:
        self.prompt, self.takes_ink = prompt, takes_ink
        if not takes_ink:
            self.strokes, self.pen_down = [], False
        self.update()

    def show_image(self, image: np.ndarray) -> None:
        self.clear()
        self.image, self.picture = image, as_image(image)

    def clear(self) -> None:
        self.strokes, self.image, self.pen_down = [], None, False
        self._changed()

    def undo(self) -> None:
        self.strokes, self.pen_down = self.strokes[:-1], False
        self._changed()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Square where there is room, and lower in a low window."""
        self.setMaximumHeight(min(max(self.width(), LOWEST), HIGHEST))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.takes_ink and event.button() == Qt.MouseButton.LeftButton:
            self.image, self.pen_down = None, True
            self.strokes.append([])
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.pen_down:
            x, y = (
                np.clip(
                    [event.position().x(), event.position().y()], 0, [self.width(), self.height()]
                )
                / self.height()
            )
            self.strokes[-1].append((round(float(x), 4), round(float(y), 4)))
            self._changed()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.pen_down = False

    def paintEvent(self, event: QPaintEvent) -> None:
        side = self.height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.colours.pad))
            painter.drawRoundedRect(self.rect(), 10, 10)
            if self.image is not None:
                area = QRectF(
                    QPointF(),
                    self.picture.size()
                    .scaled(self.size() * 0.92, Qt.AspectRatioMode.KeepAspectRatio)
                    .toSizeF(),
                )
                area.moveCenter(QRectF(self.rect()).center())
                painter.setRenderHint(
                    QPainter.RenderHint.SmoothPixmapTransform, self.picture.width() > 64
                )
                painter.drawImage(area, self.picture)
            elif not self.strokes:
                painter.setPen(QColor("#8f9bb3"))
                painter.drawText(
                    self.rect().adjusted(24, 0, -24, 0),
                    Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap,
                    self.prompt,
                )
            width = side / (32 if len(self.boxes) > 1 else 20)
            painter.setPen(
                QPen(QColor("white"), width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
            )
            for stroke in self.strokes:
                points = QPolygonF([QPointF(x * side, y * side) for x, y in stroke])
                painter.drawPolyline(points)
                painter.drawPoints(points.first(1))
            painter.setPen(QPen(QColor("#6aa5ff"), 1))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setFont(font(12, strong=True))
            for (left, top, right, bottom), text in self.boxes if len(self.boxes) > 1 else ():
                box = QRectF(QPointF(left, top) * side, QPointF(right, bottom) * side).adjusted(
                    -6, -7, 6, 7
                )
                painter.drawRoundedRect(box, 4, 4)
                painter.drawText(box.topLeft() + QPointF(2, -4), text)

    def _changed(self) -> None:
        self.update()
        self.drawn.emit()
