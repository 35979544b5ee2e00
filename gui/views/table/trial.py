from contextlib import suppress

from PySide6.QtWidgets import QLineEdit, QSizePolicy

from engine.base.errors import InputError
from engine.data.interface import Interface
from engine.runs.run import Run
from engine.tasks.base import Prediction
from engine.worker import jobs, replies
from gui.state.data import DataState
from gui.state.models import ModelSlot, Tried
from gui.state.worker import Handle
from gui.trying.answer import Answer
from gui.views.base import Trial
from gui.views.table.fields import Fields
from gui.views.table.reasons import Reasons
from gui.widgets.basics import STRETCH, button, column, label, row, rule, scrolled


class RowForm(Trial):
    """One row of a table, typed in or opened from the results. It starts out with typical values."""

    below_answer = True

    def __init__(self, data: DataState, models: list[tuple[ModelSlot, Answer]]) -> None:
        super().__init__(data, models)
        self.workspace, self.answer = data.workspace, models[0][1]
        self.reasons, self.fields = Reasons(), Fields()
        self.columns: object = None
        self.asked: Handle[replies.Predicted] | None = None
        self.search = QLineEdit(placeholderText="Find a column", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a column")
        reset = button("Reset", lambda: self.fill({}), "link", "Give every column a typical value")
        # The fields scroll by themselves, so that the answer and its reasons stay in view.
        self.area = scrolled(column(self.fields, STRETCH))
        self.area.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.area.setMinimumHeight(110)
        # Below the fields, which would otherwise move while one is typed in.
        self.doubt = label(role="note", wrap=True)
        layout = column(self.reasons, rule(), row(self.search, reset), self.area, self.doubt)
        layout.setStretchFactor(self.area, 1)
        self.setLayout(layout)
        self.search.textChanged.connect(self.fields.show_matching)
        self.fields.edited.connect(self._ask)
        self.reasons.picked.connect(self._reveal)

    def use(self, tried: Tried) -> None:
        self.tried, interface = tried, tried.interface
        if isinstance(tried.source, Run):  # which has the typical values that an export leaves out
            with suppress(InputError):  # it has just been moved or deleted
                interface = tried.source.interface.read()
        self.answer.show_answer(tried)
        self.doubt.hide()
        self.reasons.use(interface)
        self.show_fields(interface)
        self._ask()

    def show_fields(self, interface: Interface) -> None:
        """What was typed stays while the columns do."""
        self.interface = interface
        if (columns := [(e.name, e.type, e.choices) for e in interface.ports]) != self.columns:
            self.columns = columns
            self._show({})

    def fill(self, texts: dict[str, str]) -> None:
        self._show(texts)
        self._ask()

    def _show(self, texts: dict[str, str]) -> None:
        self.fields.hold(self.interface, texts)
        self.search.clear() if self.search.text() else self.fields.show_matching("")
        self.area.verticalScrollBar().setValue(0)

    def _reveal(self, name: str) -> None:
        if name in self.fields.editors:
            self.area.ensureWidgetVisible(self.fields.editors[name])
        else:
            self.search.setText(name)

    def _ask(self) -> None:
        def show(prediction: Prediction) -> None:
            if not self.isHidden():  # or another model has the panel
                self.answer.show_answer(self.tried, prediction | {"note": None})
                self.doubt.setText(prediction.get("note", ""))
                self.doubt.setVisible("note" in prediction)
                self.reasons.show_reasons(prediction)

        texts = {name: self.fields.texts[name] for name in self.fields.ports}
        job = jobs.PredictRow(
            model=self.tried.model_file, texts=texts, explain=not self.reasons.obstacle
        )
        self.asked = self.workspace.helper.submit(job, instead_of=self.asked).then(
            lambda result: show(result.predictions[0]),
            lambda failed: None if failed.kind == "cancelled" else show({"error": failed.message}),
        )
