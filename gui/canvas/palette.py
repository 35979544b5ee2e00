"""The layers and blocks to drag from, or to find by typing."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QMimeData, QObject, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem

from engine.layers import LAYERS, Family
from engine.project.blocks import BLOCKS
from gui.theme import FAMILY_COLOURS, font
from gui.widgets.basics import column, label, tooltip

LAYER_MIME = "application/x-convas-layer"
NAME, WORDS = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
COMMON = ("Conv2D", "MaxPooling2D", "AveragePooling2D", "Dense", "Dropout", "Flatten")
"""What a first network is made of. These stand on top, so that nobody has to scroll for them."""


class LayerList(QListWidget):
    def mimeData(self, items: Sequence[QListWidgetItem]) -> QMimeData:
        data = QMimeData()
        data.setData(LAYER_MIME, items[0].data(NAME).encode())
        return data


class Palette(QFrame):
    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.search, self.list = QLineEdit(), LayerList()
        self.nothing = label("No layer matches.", "note")
        self.search.setPlaceholderText("Search layers")
        self.search.setAccessibleName("Search layers")
        self.search.textChanged.connect(self._filter)
        self.search.installEventFilter(self)
        self.list.setAccessibleName("Layers")
        self.list.setDragEnabled(True)
        self.list.setIconSize(QSize(20, 14))
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemActivated.connect(self._pick)
        self._heading("Common")
        for name in COMMON:
            self._layer(name)
        for family in Family:
            self._heading(family.value)
            for name in (
                n for n, layer in LAYERS.items() if layer.family is family and n not in COMMON
            ):
                self._layer(name)
        self._heading("Blocks")
        for name, block in BLOCKS.items():
            self._entry(
                name, name, block.__doc__ or "", FAMILY_COLOURS[Family.CONVOLUTION], "block"
            )
        self.setLayout(column(self.search, self.nothing, self.list, margin=10))
        self.nothing.hide()

    def item(self, name: str) -> QListWidgetItem:
        return next(each for each in self._items() if each.data(NAME) == name)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._pick(self.list.currentItem())
        elif event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.list.keyPressEvent(event)
        else:
            return False
        return True

    def _pick(self, item: QListWidgetItem | None) -> None:
        if item and not item.isHidden() and item.data(NAME):
            self.picked.emit(item.data(NAME))

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(row) for row in range(self.list.count())]

    def _filter(self, text: str) -> None:
        words, shown = text.casefold().split(), []
        for item in self._items():
            item.setHidden(not all(word in (item.data(WORDS) or "") for word in words))
            shown += [item] if not item.isHidden() else []
        self.nothing.setVisible(not shown)
        if words and shown:
            self.list.setCurrentItem(
                next(
                    (each for each in shown if each.text().casefold().startswith(words[0])),
                    shown[0],
                )
            )

    def _heading(self, text: str) -> None:
        item = QListWidgetItem(text, self.list)
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        item.setFont(font(11, strong=True))
        item.setTextAlignment(Qt.AlignmentFlag.AlignBottom)
        item.setSizeHint(QSize(10, 32 if self.list.count() > 1 else 20))

    def _layer(self, name: str) -> None:
        layer = LAYERS[name]
        also = "relu sigmoid tanh softmax gelu silu elu selu prelu" if name == "Activation" else ""
        self._entry(
            name,
            layer.title,
            layer.help(),
            FAMILY_COLOURS[layer.family],
            f"{layer.family.value} {also}",
        )

    def _entry(self, name: str, title: str, help: str, colour: str, more_words: str) -> None:
        swatch = QPixmap(60, 42)
        swatch.fill(Qt.GlobalColor.transparent)
        with QPainter(swatch) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
            painter.drawRoundedRect(QRectF(8, 1, 40, 40), 11, 11)
        icon = QIcon(swatch)
        icon.addPixmap(swatch, QIcon.Mode.Selected)
        item = QListWidgetItem(icon, title, self.list)
        item.setData(NAME, name)
        item.setData(WORDS, f"{name} {title} {more_words}".casefold())
        item.setToolTip(tooltip(help))
        item.setSizeHint(QSize(10, 28))
