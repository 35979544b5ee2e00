from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPixmap
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from engine.project.document import Document
from engine.project.graph import trace
from engine.project.templates import descriptions, template
from gui.theme import FAMILY_COLOURS, theme
from gui.widgets.basics import STRETCH, button, column, holder, label, row

EMPTY = "empty"


class Gallery(QDialog):
    picked = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.list = QListWidget()
        self.list.setAccessibleName("Templates")
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        entries = {EMPTY: "An empty canvas, with the starter digits as its data."} | descriptions()
        for name, text in entries.items():
            document = Document() if name == EMPTY else template(name)
            size = f"{trace(document).parameters:,} parameters" if document.nodes else ""
            item = QListWidgetItem(self.list)
            item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{name}. {text}")
            item.setData(Qt.ItemDataRole.UserRole, name)
            item.setSizeHint(QSize(10, 60))
            self.list.setItemWidget(item, _entry(name, size, text, _sketch(document)))
        self.list.setCurrentRow(0)
        self.list.itemActivated.connect(self._pick)
        buttons = row(
            label("Your current project stays under File ▸ Recent.", "note"),
            STRETCH,
            button("Cancel", self.reject),
            button("Create", self._pick, "primary"),
        )
        self.setLayout(column(label("New project", "title"), self.list, buttons, margin=18))
        self.setWindowTitle("New project")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(820, 600)

    def _pick(self) -> None:
        name = self.list.currentItem().data(Qt.ItemDataRole.UserRole)
        self.accept()
        self.picked.emit(name)


def _entry(name: str, size: str, text: str, sketch: QPixmap) -> QWidget:
    picture = label()
    picture.setPixmap(sketch)
    heading = row(label(name, "heading"), STRETCH, label(size, "note"))
    layout = row(picture, column(heading, label(text, "note"), spacing=0), margin=8, spacing=14)
    layout.setStretch(1, 1)
    made = holder(layout)
    made.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    return made


def _sketch(document: Document) -> QPixmap:
    """A bar for each layer, as tall as its output is large."""
    pixmap, path = QPixmap(240, 88), trace(document).path
    pixmap.fill(QColor(theme.colours.canvas))
    pitch = min(18, 220 / max(len(path), 1))
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        for index, step in enumerate(path):
            height = min(8 + 3.2 * step.memory**0.25, 76)
            painter.setBrush(QColor(FAMILY_COLOURS[step.layer.family]))
            painter.drawRoundedRect(
                QRectF(122 + pitch * (index - len(path) / 2), 44 - height / 2, pitch * 0.7, height),
                3,
                3,
            )
    pixmap.setDevicePixelRatio(2)
    return pixmap
