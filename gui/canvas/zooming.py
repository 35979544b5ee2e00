"""The dotted ground, and how much of the scene is in view."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QGraphicsView

from gui.theme import theme

DOTS_EVERY, SMALLEST_LEGIBLE = 22, 0.7


class ZoomingView(QGraphicsView):
    def __init__(self) -> None:
        super().__init__()
        self.zoomed = False
        """By the user, whose choice then stands."""
        self.setRenderHints(QPainter.RenderHint.Antialiasing)
        self.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
        theme.changed.connect(self._paint_ground)
        self._paint_ground()

    def in_view(self) -> QRectF:
        return self.mapToScene(self.viewport().rect()).boundingRect()

    def zoom(self, factor: float) -> None:
        self.zoomed = True
        scale = min(max(self.transform().m11() * factor, 0.02), 3)
        self.setTransform(QTransform.fromScale(scale, scale))

    def fit(self) -> None:
        room, extent = self.maximumViewportSize(), self.sceneRect()
        scale = min(1, (room.width() - 4) / extent.width(), (room.height() - 4) / extent.height())
        self.zoom(scale / self.transform().m11())

    def fit_width(self) -> None:
        """Keeps a branch and its trunk in view together, as long as their text can be read."""
        room = self.maximumViewportSize().width() - self.verticalScrollBar().sizeHint().width() - 4
        scale = min(max(room / max(self.sceneRect().width(), 1), SMALLEST_LEGIBLE), 1)
        if not self.zoomed and scale != self.transform().m11():
            top = self.mapToScene(0, 0).y()
            self.setTransform(QTransform.fromScale(scale, scale))
            self.verticalScrollBar().setValue(int(top * scale))

    def look_at_start(self) -> None:
        self.zoomed = False
        for bar in (self.horizontalScrollBar(), self.verticalScrollBar()):
            bar.setValue(bar.minimum())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_width()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(1.0015 ** event.angleDelta().y())
        else:
            super().wheelEvent(event)

    def _paint_ground(self) -> None:
        tile = QPixmap(DOTS_EVERY, DOTS_EVERY)
        tile.fill(QColor(theme.colours.canvas))
        with QPainter(tile) as painter:
            painter.fillRect(10, 10, 2, 2, QColor(theme.colours.border))
        self.setBackgroundBrush(tile)
