from collections.abc import Sequence

from PySide6.QtWidgets import QFrame, QWidget

from gui.widgets.basics import STRETCH, column, label, refill, row

Tile = tuple[str, str, str]
"""What it is, its value, and a remark."""


class Tiles(QWidget):
    """A few figures side by side, to be read at a glance."""

    def __init__(self) -> None:
        super().__init__()
        self.tiles: Sequence[Tile] = ()
        self.box = row(spacing=10)
        self.setLayout(self.box)

    def show_tiles(self, tiles: Sequence[Tile]) -> None:
        if tiles != self.tiles:
            self.tiles = tiles
            refill(self.box, [_frame(*each) for each in tiles])
            for index in range(len(tiles)):
                self.box.setStretch(index, 1)
        self.setVisible(bool(tiles))


def _frame(name: str, value: str, remark: str) -> QFrame:
    frame = QFrame()
    frame.setProperty("tone", "plain")
    words = [label(name, "note"), label(value, "figure")]
    words += [label(remark, "note", wrap=True)] if remark else []
    layout = column(*words, STRETCH, spacing=1)
    layout.setContentsMargins(14, 10, 14, 10)
    frame.setLayout(layout)
    return frame
