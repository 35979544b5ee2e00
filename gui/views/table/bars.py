from collections.abc import Sequence

from PySide6.QtCore import QEvent, QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip

from gui.theme import theme
from gui.widgets.bars import Bar, Bars
from gui.widgets.basics import tooltip


class SignedBars(Bars):
    """Bars of any size to either side of zero, with their margins. One can be picked."""

    picked = Signal(int)

    def __init__(self, name: str, pitch: int) -> None:
        super().__init__(name, pitch)
        self.margins: Sequence[float] = ()
        self.low, self.high = 0.0, 1.0
        self.current: int | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_bars(self, bars: Sequence[Bar], margins: Sequence[float] = ()) -> None:
        self.margins, self.current = margins or [0] * len(bars), None
        pairs = zip(bars, self.margins, strict=True)
        ends = [0, *(bar[1] + side * margin for bar, margin in pairs for side in (-1, 1))]
        self.low, self.high = min(ends), max(ends)
        super().show_bars(bars)

    def pick(self, index: int) -> None:
        if 0 <= index < len(self.bars):
            self.current = index
            self.update()
            self.picked.emit(index)

    def stands_out(self, index: int) -> bool:
        return self.current in (None, index)

    def paint_bar(self, painter: QPainter, track: QRectF, index: int) -> None:
        def x(value: float) -> float:
            return track.x() + track.width() * (value - self.low) / (self.high - self.low or 1)

        value, margin, colours = self.bars[index][1], self.margins[index], theme.colours
        painter.setBrush(QColor(colours.accent if value > 0 else colours.second))
        bar = QRectF(x(min(value, 0)), track.y(), abs(x(value) - x(0)), track.height())
        painter.drawRoundedRect(bar, 2, 2)
        middle = track.center().y()
        painter.setPen(QColor(colours.faint))
        painter.drawLine(QLineF(x(0), middle - self.pitch / 2, x(0), middle + self.pitch / 2))
        if margin:
            painter.setPen(QPen(QColor(colours.text), 1.2))
            left, right = x(value - margin), x(value + margin)
            caps = [QLineF(end, middle - 3, end, middle + 3) for end in (left, right)]
            painter.drawLines([QLineF(left, middle, right, middle), *caps])

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.current is not None:
            with QPainter(self) as painter:
                line = QRectF(0, self.current * self.pitch, self.width(), self.pitch)
                painter.fillRect(line, QColor(theme.colours.accent_wash))
        super().paintEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pick(int(event.position().y()) // self.pitch)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key())):
            self.pick(0 if self.current is None else self.current + move)
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.bars:  # a long name has been shortened
            name, _, words = self.bars[min(event.y() // self.pitch, len(self.bars) - 1)]
            QToolTip.showText(event.globalPos(), tooltip(f"{name}: {words}"), self)
            return True
        return super().event(event)
