from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from engine.data.interface import Interface
from engine.worker import jobs
from gui.state.workspace import Workspace
from gui.widgets.basics import Choice, label, tooltip

MOST_FIELDS = 60


class RowForm(QWidget):
    """One row of a table, typed in. It starts out with typical values."""

    answered = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.rows = workspace, QFormLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.model, self.texts = Path(), dict[str, str]()
        self.fields: object = None
        self.editors: dict[str, QLineEdit | QComboBox] = {}

    def ask_about(self, model: Path, interface: Interface) -> None:
        self.model = model
        if (fields := [(e.name, e.type, e.choices) for e in interface.inputs]) != self.fields:
            self.fields = fields
            self._rebuild(interface)
        self._ask()

    def _rebuild(self, interface: Interface) -> None:
        while self.rows.rowCount():
            self.rows.removeRow(0)
        self.texts, self.editors = {each.name: each.example for each in interface.inputs}, {}
        for each in interface.inputs[:MOST_FIELDS]:
            editor: QLineEdit | Choice
            if each.choices:
                editor = Choice(each.name)
                editor.offer([(text, text) for text in (*each.choices, "")], each.example)
                editor.chosen.connect(lambda text, name=each.name: self._set(name, text))
            else:
                editor = QLineEdit(each.example)
                editor.setAccessibleName(each.name)
                editor.setPlaceholderText("Missing")
                editor.textEdited.connect(lambda text, name=each.name: self._set(name, text))
            caption = label(each.name if len(each.name) <= 18 else f"{each.name[:17]}…", "field")
            caption.setToolTip(tooltip(each.name))
            self.rows.addRow(caption, editor)
            self.editors[each.name] = editor
        if len(interface.inputs) > MOST_FIELDS:
            self.rows.addRow(label("The other columns keep typical values.", "note", wrap=True))

    def _set(self, name: str, text: str) -> None:
        self.texts[name] = text
        self._ask()

    def _ask(self) -> None:
        def failed(failure: jobs.Failed) -> None:
            if failure.kind != "cancelled":
                self.answered.emit({"error": failure.message})

        self.workspace.helper.cancel(jobs.PredictRow)
        job = jobs.PredictRow(model=self.model, texts=dict(self.texts))
        self.workspace.ask(job, lambda result: self.answered.emit(result.predictions[0]), failed)
