"""A row's cells as a form."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QCompleter, QFormLayout, QLineEdit, QWidget

from engine.data.interface import Interface, Port
from engine.layers.base import count
from gui.widgets.basics import Choice, label, tooltip

MOST_FIELDS, MOST_LISTED = 60, 16
LIST_WIDTH = 230
"""A field is too narrow to tell long values apart."""


class Fields(QWidget):
    """It holds every cell, and has fields for the first few whose names match a search."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows = QFormLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.ports: dict[str, Port] = {}
        self.texts: dict[str, str] = {}
        """In the order shown. Those that are no input can only be read."""
        self.editors: dict[str, QLineEdit | QComboBox] = {}

    def hold(self, interface: Interface, texts: dict[str, str]) -> None:
        """Inputs without a text get a typical value. What tells which row it is comes first."""
        schema, self.ports = interface.source_schema, {each.name: each for each in interface.ports}
        telling = [name for name, kind in schema.columns.items() if kind == "id"]
        telling += filter(None, [schema.group, schema.target])
        first = {name: "" for name in telling if name in texts}
        self.texts = first | {name: each.example for name, each in self.ports.items()} | texts
        self.target = schema.target

    def show_matching(self, sought: str) -> None:
        while self.rows.rowCount():
            self.rows.removeRow(0)
        self.editors, sought = {}, sought.strip().casefold()
        names = [name for name in self.texts if sought in name.casefold()]
        if sought:  # x1 before x10, so that every column can be reached
            names.sort(key=lambda name: name.casefold() != sought)
        for name in names[:MOST_FIELDS]:
            self._add(name)
        if more := len(names[MOST_FIELDS:]):
            self.rows.addRow(
                label(f"Search for the {count(more, 'other column')}.", "note", wrap=True)
            )
        elif not names:
            self.rows.addRow(label("No column has such a name.", "note", wrap=True))

    def _add(self, name: str) -> None:
        port, text = self.ports.get(name), self.texts[name]
        editor = self._choice(port, text) if port and port.choices else self._line(name, text)
        remark = port.unit if port else "true" if name == self.target else ""
        title = f"{name} ({remark})" if remark else name
        caption = label(title if len(title) <= 18 else f"{title[:17]}…", "field")
        caption.setToolTip(tooltip(title))
        self.rows.addRow(caption, editor)
        self.editors[name] = editor

    def _line(self, name: str, text: str) -> QLineEdit:
        line = QLineEdit(text, readOnly=name not in self.ports, placeholderText="Missing")
        line.setAccessibleName(name)
        line.setCursorPosition(0)  # so that a long value shows its start
        line.textEdited.connect(partial(self._set, name))
        if line.isReadOnly():
            line.setProperty("role", "given")
            line.setToolTip(tooltip("The model does not see this column."))
        return line

    def _choice(self, port: Port, text: str) -> Choice:
        choice = Choice(port.name)
        choice.offer([(each, each) for each in dict.fromkeys([*port.choices, text, ""])], text)
        choice.view().setMinimumWidth(LIST_WIDTH)
        if len(port.choices) > MOST_LISTED:  # typing any part of a value then finds it
            choice.setEditable(True)
            choice.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            completer, line = choice.completer(), choice.lineEdit()
            assert completer and line
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            if popup := completer.popup():
                popup.setMinimumWidth(LIST_WIDTH)
            line.setPlaceholderText("Missing")
            line.setCursorPosition(0)
        choice.currentTextChanged.connect(partial(self._set, port.name))
        return choice

    def _set(self, name: str, text: str) -> None:
        self.texts[name] = text
        self.edited.emit()
