"""A form for any settings class, made from its declaration."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QGridLayout, QLineEdit, QWidget

from engine.base.settings import MORE, Settings, Unset, choices_of, label_of
from gui.widgets.basics import Choice, button, column, holder, label, restyle, tooltip

Options = Mapping[str, Sequence[tuple[str, object]]]


class Form(QWidget):
    edited = Signal(object)
    """Gives the settings with the user's change."""

    def __init__(
        self, kind: type[Settings], chosen: Collection[str] = (), label_width: int = 108
    ) -> None:
        """`chosen` names the free fields that are picked from a list, given with the values."""
        super().__init__()
        self.settings: Settings | None = None
        self.fields = kind.described_fields()
        self.editors: dict[str, QWidget] = {}
        self.rows = QFormLayout()
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setVerticalSpacing(6)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.rows.setLabelAlignment(Qt.AlignmentFlag.AlignLeft)
        self.more, self.unfolded = button("", self.toggle, "link"), False
        self.left_out: Collection[str] = ()
        self.help = label(role="note", wrap=True)
        self.helped: QWidget | None = None
        """The editor that the help is about."""
        for name, field in self.fields.items():
            title = field.title or label_of(name)
            editor = self.editors[name] = self._editor(name, field, name in chosen)
            editor.setAccessibleName(title)
            editor.setAccessibleDescription(field.description or "")
            editor.installEventFilter(self)
            caption = label(title, "field")
            caption.setMinimumSize(label_width, 28)
            for each in (editor, caption):
                each.setToolTip(tooltip(f"{field.description}."))
            self.rows.addRow(caption, editor)
        self.setLayout(column(self.rows, self.help, self.more, spacing=4))
        self.help.hide()

    def show_values(
        self,
        settings: Settings,
        left_out: Collection[str] = (),
        options: Options | None = None,
        guesses: Mapping[str, str] | None = None,
    ) -> None:
        """`guesses` say what an unset field has come to."""
        before, self.settings, self.left_out = self.settings, settings, left_out
        for name, field in self.fields.items():
            editor, value = self.editors[name], getattr(settings, name)
            unset = next((each.label for each in field.metadata if isinstance(each, Unset)), "")
            unset = ": ".join(filter(None, [unset, (guesses or {}).get(name)]))
            if isinstance(editor, Choice):
                listed = (options or {}).get(name) or [
                    (label_of(each), each) for each in choices_of(field.annotation)
                ]
                editor.offer(([(unset, None)] if unset else []) + list(listed), value)
            elif isinstance(editor, QCheckBox):
                editor.setChecked(value)
            elif isinstance(editor, QLineEdit):
                editor.setPlaceholderText(unset)
                if not (editor.isModified() and before and getattr(before, name) == value):
                    editor.setText(
                        _text(value, _is_pair(field) and getattr(settings, "rank", 2) == 2)
                    )
            else:
                for box in editor.findChildren(QCheckBox):
                    box.setChecked(box.objectName() in value)
        self._arrange()

    def toggle(self) -> None:
        self.unfolded = not self.unfolded
        self._arrange()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn and isinstance(watched, QWidget):
            self.helped = watched
            self._say(f"{watched.accessibleName()}: {watched.accessibleDescription()}.", "note")
        return False

    def _arrange(self) -> None:
        folded = [
            n for n, f in self.fields.items() if MORE in f.metadata and n not in self.left_out
        ]
        for name, editor in self.editors.items():
            self.rows.setRowVisible(
                editor, name not in self.left_out and (self.unfolded or name not in folded)
            )
        if self.helped and self.helped.isHidden():
            self.help.hide()
        self.more.setText("Less" if self.unfolded else "More")
        self.more.setVisible(bool(folded))

    def _editor(self, name: str, field: FieldInfo, listed: bool) -> QWidget:
        change = partial(self._change, name)
        if field.annotation is bool:
            box = QCheckBox()
            box.clicked.connect(lambda: change(box.isChecked()))
            return box
        if (values := list(choices_of(field.annotation))) and get_origin(field.annotation) is tuple:
            return _several(values, change)
        if values or listed:
            choice = Choice(name)
            choice.chosen.connect(change)
            return choice
        line = QLineEdit()
        line.setMinimumWidth(60)

        def finished() -> None:
            if line.isModified():
                line.setModified(False)
                change(_parse(line.text(), field))

        line.editingFinished.connect(finished)
        return line

    def _change(self, name: str, value: object) -> None:
        assert self.settings is not None
        self.helped = self.editors[name]
        try:
            changed = self.settings.changed(**{name: value})
        except ValidationError as error:
            reason = re.sub(
                r"^(Input|Value error,|Tuple) ?|, unable to parse.*", "", error.errors()[0]["msg"]
            )
            self._say(f"Not changed: {self.editors[name].accessibleName()} {reason}.", "error")
            if isinstance(line := self.editors[name], QLineEdit):
                line.setText(_text(getattr(self.settings, name), False))
            return
        title = self.editors[name].accessibleName()
        self._say(f"{title}: {self.fields[name].description}.", "note")
        self.edited.emit(changed)

    def _say(self, text: str, role: str) -> None:
        restyle(self.help, "role", role)
        self.help.setText(text)
        self.help.show()


def _several(values: list[str], change: Callable[[object], None]) -> QWidget:
    grid, boxes = QGridLayout(), {value: QCheckBox(label_of(value)) for value in values}
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setVerticalSpacing(0)
    for index, (value, box) in enumerate(boxes.items()):
        box.setObjectName(value)
        box.clicked.connect(lambda: change([each for each in boxes if boxes[each].isChecked()]))
        grid.addWidget(box, *divmod(index, 2))
    return holder(grid)


def _is_pair(field: FieldInfo) -> bool:
    return "tuple" in str(field.annotation) and get_origin(field.annotation) is not tuple


def _text(value: object, as_pair: bool) -> str:
    value = (value, value) if as_pair and isinstance(value, int) else value
    if isinstance(value, tuple):
        return (", " if float in map(type, value) else " × ").join(map(str, value))
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def _parse(text: str, field: FieldInfo) -> object:
    text = text.strip()
    if field.annotation is str:
        return text
    if not text or text.lower() in ("auto", "none", "off", "all"):
        return None
    if "tuple" in str(field.annotation):
        return [
            int(each) if re.fullmatch(r"-?\d{1,9}", each) else each
            for each in re.split(r"[\s,×xX*]+", text)
        ]
    if "float" not in str(field.annotation):
        return re.sub(r"[,\s](?=\d{3}\b)", "", text)
    share = re.fullmatch(r"(\d+(?:[.,]\d+)?) ?%", text)
    return float(share[1].replace(",", ".")) / 100 if share else text.replace(",", ".")
