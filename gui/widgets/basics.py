"""Labels, buttons and layouts in the theme's style. Text in them is always plain text."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QFileDialog,
    QFrame,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QWidget,
)

from engine.project.file import SUFFIX
from engine.runs.guard import check_output

STRETCH = None
Item = QWidget | QLayout | None


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    made.setWordWrap(wrap)
    if wrap:
        made.setMinimumWidth(40)
    return made


def button(text: str, pressed: Callable[[], object], role: str = "", tip: str = "") -> QPushButton:
    made = QPushButton(text.replace("&", "&&"))
    made.setProperty("role", role)
    made.setToolTip(tooltip(tip))
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: pressed())
    return made


def tooltip(text: str) -> str:
    return f"<span>{escape(text)}</span>" if text else ""


def row(*items: Item, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, margin, spacing)


def column(*items: Item, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, margin, spacing)


def holder(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def scrolled(layout: QLayout, width: int = 0) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setMinimumWidth(width)
    area.setWidget(holder(layout))
    return area


def rule(upright: bool = False) -> QFrame:
    made = QFrame()
    made.setProperty("role", "rule")
    (made.setFixedWidth if upright else made.setFixedHeight)(1)
    return made


def refill(layout: QLayout, widgets: Sequence[QWidget]) -> None:
    while item := layout.takeAt(0):
        if old := item.widget():
            old.hide()
            old.deleteLater()
    for widget in widgets:
        layout.addWidget(widget)


def restyle(widget: QWidget, name: str, value: str) -> None:
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def ask_to_save(parent: QWidget, title: str, suggested: Path, kinds: str) -> Path | None:
    """Raises for a file that must not be replaced.

    The suffix is added inside the dialog, so that it asks before replacing that very file.
    """
    dialog = QFileDialog(parent, title, str(suggested), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggested.suffix)
    dialog.filterSelected.connect(
        lambda kind: dialog.setDefaultSuffix(kind.split("*")[1].strip(" )"))
    )
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if chosen := chosen and _as_typed(parent, chosen, kinds):
        projects = [
            each.path
            for top in QApplication.topLevelWidgets()
            if (each := getattr(top, "project", None))
        ]
        check_output(chosen, *projects, is_project=suggested.suffix == SUFFIX)
    return chosen


def _as_typed(parent: QWidget, chosen: Path, kinds: str) -> Path | None:
    """A system's dialog may add its filter's suffix to one that was typed, as in a.svg.png."""
    typed = chosen.with_suffix("")
    if chosen.exists() or typed.suffix.lower() not in re.findall(r"\*(\.\w+)", kinds):
        return chosen
    if typed.exists():  # the dialog has not asked about this one
        question = QMessageBox(parent)
        question.setTextFormat(Qt.TextFormat.PlainText)
        question.setText(f"{typed.name} already exists. Replace it?")
        question.setStandardButtons(QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.No)
        question.setDefaultButton(QMessageBox.StandardButton.No)
        answer = question.exec()
        question.deleteLater()
        if answer != QMessageBox.StandardButton.Yes:
            return None
    return typed


def ask_to_open(parent: QWidget, title: str, kinds: str | None = "") -> Path | None:
    """Without kinds, it asks for a folder."""
    if kinds is None:
        chosen = QFileDialog.getExistingDirectory(parent, title)
    else:
        chosen, _ = QFileDialog.getOpenFileName(parent, title, filter=kinds)
    return Path(chosen) if chosen else None


class Choice(QComboBox):
    """Tells only of choices that the user makes, and lets the wheel scroll the page."""

    chosen = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.values: list[object] = []
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)
        self.setMaxVisibleItems(16)
        self.activated.connect(lambda index: self.chosen.emit(self.values[index]))

    @property
    def current(self) -> object:
        return self.values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def offer_newest_first(self, options: Sequence[tuple[str, object]]) -> None:
        """The choice stands until something newer comes."""
        values = [value for _, value in options]
        stands = self.current in values and values[:1] == self.values[:1]
        self.offer(options, self.current if stands else next(iter(values), None))

    def offer(self, options: Sequence[tuple[str, object]], current: object) -> None:
        self.values = [value for _, value in options]
        if [text for text, _ in options] != [self.itemText(i) for i in range(self.count())]:
            self.clear()
            self.addItems([text for text, _ in options])
        self.setCurrentIndex(self.values.index(current) if current in self.values else -1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Tabs(QWidget):
    switched = Signal(str)

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        group = QButtonGroup(self)
        self.buttons = {name: button(name, partial(self.switch, name), "tab") for name in names}
        for each in self.buttons.values():
            each.setCheckable(True)
            group.addButton(each)
        self.current = names[0]
        self.buttons[self.current].setChecked(True)
        self.setLayout(row(*self.buttons.values(), spacing=2))

    def switch(self, name: str) -> None:
        self.current = name
        self.buttons[name].setChecked(True)
        self.switched.emit(name)

    def offer(self, names: Sequence[str]) -> None:
        for name, each in self.buttons.items():
            each.setVisible(name in names)
        self.current = self.current if self.current in names else names[0]
        self.buttons[self.current].setChecked(True)


def _box(
    direction: QBoxLayout.Direction, items: Sequence[Item], margin: int, spacing: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
