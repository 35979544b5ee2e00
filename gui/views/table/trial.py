from contextlib import suppress

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit

from engine.base.errors import InputError
from engine.data.interface import Interface
from engine.runs.run import Run
from engine.worker import jobs, replies
from gui.state.data import DataState
from gui.state.models import ModelSlot, Tried
from gui.state.worker import Handle
from gui.trying.answer import Answer
from gui.views.base import Trial
from gui.widgets.basics import Choice, label, tooltip

MOST_FIELDS = 60


class RowForm(Trial):
    """One row of a table, typed in. It starts out with typical values."""

    below_answer = True

    def __init__(self, data: DataState, models: list[tuple[ModelSlot, Answer]]) -> None:
        super().__init__(data, models)
        self.workspace, self.answer, self.rows = data.workspace, models[0][1], QFormLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.texts: dict[str, str] = {}
        self.fields: object = None
        self.asked: Handle[replies.Predicted] | None = None
        self.editors: dict[str, QLineEdit | QComboBox] = {}

    def use(self, tried: Tried) -> None:
        self.tried, interface = tried, tried.interface
        if isinstance(tried.source, Run):  # which has the typical values that an export leaves out
            with suppress(InputError):  # it has just been moved or deleted
                interface = tried.source.interface.read()
        self.answer.show_answer(tried)
        self.show_fields(interface)
        self._ask()

    def show_fields(self, interface: Interface) -> None:
        """What was typed stays while the columns do."""
        if (fields := [(e.name, e.type, e.choices) for e in interface.ports]) == self.fields:
            return
        self.fields = fields
        while self.rows.rowCount():
            self.rows.removeRow(0)
        self.texts, self.editors = {each.name: each.example for each in interface.ports}, {}
        for each in interface.ports[:MOST_FIELDS]:
            editor: QLineEdit | Choice
            if each.choices:
                editor = Choice(each.name)
                editor.offer([(text, text) for text in (*each.choices, "")], each.example)
                editor.chosen.connect(lambda text, name=each.name: self._set(name, text))
            else:
                editor = QLineEdit(each.example)
                editor.setAccessibleName(each.name)
                editor.setPlaceholderText("Missing")
                editor.setCursorPosition(0)  # so that a long value shows its start
                editor.textEdited.connect(lambda text, name=each.name: self._set(name, text))
            title = f"{each.name} ({each.unit})" if each.unit else each.name
            caption = label(title if len(title) <= 18 else f"{title[:17]}…", "field")
            caption.setToolTip(tooltip(title))
            self.rows.addRow(caption, editor)
            self.editors[each.name] = editor
        if len(interface.ports) > MOST_FIELDS:
            self.rows.addRow(label("The other columns keep typical values.", "note", wrap=True))

    def _set(self, name: str, text: str) -> None:
        self.texts[name] = text
        self._ask()

    def _ask(self) -> None:
        def show(result: replies.Predicted | replies.Failed) -> None:
            if self.isHidden():  # another model has the panel
                return
            if isinstance(result, replies.Predicted):
                self.answer.show_answer(self.tried, result.predictions[0])
            elif result.kind != "cancelled":
                self.answer.show_answer(self.tried, {"error": result.message})

        job = jobs.PredictRow(model=self.tried.model_file, texts=dict(self.texts))
        self.asked = self.workspace.helper.submit(job, instead_of=self.asked).then(show, show)
