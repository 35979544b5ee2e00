from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gui.theme import font, theme

Bar = tuple[str, float, str]
"""A name, a share from 0 to 1, and that value in words."""


class Bars(QWidget):
    """The longest bar stands out."""

    def __init__(self, name: str, pitch: int = 19) -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self.pitch = pitch
        self.setAccessibleName(name)

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = bars
        self.setFixedHeight(self.pitch * len(bars))
        self.setAccessibleDescription(", ".join(f"{name} {words}" for name, _, words in bars))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font(12))
            measure = painter.fontMetrics()
            names = min(
                max((measure.horizontalAdvance(bar[0]) for bar in self.bars), default=0) + 2,
                self.width() * 2 // 5,
            )
            values = (
                max(
                    measure.horizontalAdvance(words)
                    for words in ["100%", *(bar[2] for bar in self.bars)]
                )
                + 8
            )
            for index, (name, _, words) in enumerate(self.bars):
                line = QRectF(0, index * self.pitch, self.width(), self.pitch)
                painter.setPen(QColor(colours.text if self.stands_out(index) else colours.muted))
                painter.drawText(
                    line,
                    Qt.AlignmentFlag.AlignVCenter,
                    measure.elidedText(name, Qt.TextElideMode.ElideRight, names),
                )
                painter.drawText(
                    line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, words
                )
                track = QRectF(
                    names + 8, line.center().y() - 4, self.width() - names - 8 - values, 8
                )
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colours.track))
                painter.drawRoundedRect(track, 4, 4)
                self.paint_bar(painter, track, index)

    def stands_out(self, index: int) -> bool:
        return self.bars[index][1] == max(share for _, share, _ in self.bars) > 0

    def paint_bar(self, painter: QPainter, track: QRectF, index: int) -> None:
        if (share := self.bars[index][1]) > 0.005:
            track.setWidth(max(track.width() * share, 8))
            colours = theme.colours
            painter.setBrush(QColor(colours.accent if self.stands_out(index) else colours.faint))
            painter.drawRoundedRect(track, 4, 4)
