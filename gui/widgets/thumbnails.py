from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from gui.theme import font, theme
from gui.widgets.pictures import as_image


class Thumbnails(QAbstractScrollArea):
    """Draws only the rows in view, straight from the array, so any number scrolls alike."""

    def __init__(self, name: str, side: int = 64, group: int = 1) -> None:
        """A group of images is never split over two rows."""
        super().__init__()
        self.images: np.ndarray = np.zeros((0, 1, 1, 1), np.uint8)
        self.rows: np.ndarray = np.zeros(0, int)
        self.captions: Sequence[tuple[str, str]] = ()
        self.side, self.group = side, group
        self.setAccessibleName(name)
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setMinimumHeight(side + 10)

    @property
    def cell(self) -> QSize:
        return (
            QSize(self.side + 44, self.side + 42)
            if self.captions
            else QSize(self.side + 6, self.side + 6)
        )

    @property
    def columns(self) -> int:
        return max(1, self.viewport().width() // self.cell.width() // self.group) * self.group

    def show_images(
        self, images: np.ndarray, rows: Any = None, captions: Sequence[tuple[str, str]] = ()
    ) -> None:
        """A caption is its text and the name of its colour."""
        self.images, self.captions = images, captions
        self.rows = np.arange(len(images)) if rows is None else np.asarray(rows)
        self.verticalScrollBar().setValue(0)
        self.resizeEvent(None)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(0, -(-len(self.rows) // self.columns) * self.cell.height() - height))
        bar.setPageStep(height)
        bar.setSingleStep(self.cell.height() // 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        top, width, height = self.verticalScrollBar().value(), self.cell.width(), self.cell.height()
        first, last = (
            top // height * self.columns,
            ((top + self.viewport().height()) // height + 1) * self.columns,
        )
        with QPainter(self.viewport()) as painter:
            painter.setFont(font(11))
            for index in range(first, min(last, len(self.rows))):
                x, y = index % self.columns * width, index // self.columns * height - top
                image = as_image(self.images[self.rows[index]])
                size = image.size().scaled(self.side, self.side, Qt.AspectRatioMode.KeepAspectRatio)
                painter.setRenderHint(
                    QPainter.RenderHint.SmoothPixmapTransform, image.width() > self.side
                )
                painter.drawImage(QRect(QPoint(x, y), size), image)
                if self.captions:
                    text, colour = self.captions[index]
                    painter.setPen(QColor(getattr(theme.colours, colour)))
                    painter.drawText(QRect(x, y + self.side + 3, width - 4, 32), 0, text)
