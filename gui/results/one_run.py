"""How good one run is, and why. All of it is on validation data until Test is pressed."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from engine.kinds import KINDS
from engine.project.data import SETS, SetName
from engine.results.stored import stored_answers
from engine.results.tables import epoch_table
from engine.runs.run import Run
from engine.worker import jobs, replies
from gui.results.overview import Overview
from gui.state.notice import Notice
from gui.state.training import TrainingState
from gui.views.registry import VIEWS
from gui.widgets.basics import STRETCH, Tabs, button, column, label, row
from gui.widgets.table import TableView

_TASKS_FIRST = sorted(VIEWS, key=lambda name: name in KINDS)
DETAILS = {view.title: view for name in _TASKS_FIRST for view in VIEWS[name].results}


class RunView(QWidget):
    def __init__(self, training: TrainingState) -> None:
        super().__init__()
        self.training, self.workspace = training, training.workspace
        self.title, self.name, self.notes = label(role="title"), QLineEdit(), QLineEdit()
        for line, field in ((self.name, "name"), (self.notes, "notes")):
            line.setPlaceholderText(field.capitalize())
            line.setAccessibleName(f"The run's {field}")
            line.editingFinished.connect(partial(self._annotate, line, field))
        self.name.setMaximumWidth(200)
        self.more = button(
            "Continue training", self._continue, tip="Go on from where this run ended"
        )
        self.test = button(
            "Test",
            self._test,
            tip="Score the test set. Do that last: choices made after it spoil the score.",
        )
        self.overview, self.epochs = Overview(training), TableView("Epochs")
        self.views: dict[str, QWidget] = {"Overview": self.overview, "Epochs": self.epochs}
        self.tabs, self.stack = Tabs(["Overview", *DETAILS, "Epochs"]), QStackedWidget()
        for view in self.views.values():
            self.stack.addWidget(view)
        self.tabs.switched.connect(self._show_tab)
        training.advanced.connect(self._follow_training)
        self.setLayout(
            column(
                row(self.title, self.name, self.notes, self.more, self.test, spacing=10),
                row(self.tabs, STRETCH),
                self.stack,
                margin=16,
                spacing=10,
            )
        )

    def show_runs(self, runs: list[Run]) -> None:
        for line, field in ((self.name, "name"), (self.notes, "notes")):
            if line.isModified() and runs[0] != self.run:
                line.setModified(False)
                if self.run.folder.exists():  # what was typed belongs to the run it was typed for
                    self.workspace.annotate(self.run, **{field: line.text()})
        self.run: Run = runs[0]
        run = self.run
        record, signature = run.record(), run.document().signature
        self.title.setText(f"Run {run.id}")
        for line, text in ((self.name, record.name), (self.notes, record.notes)):
            if not line.isModified():
                line.setText(text)
        self.more.setVisible(run.checkpoint.exists and not self.training.busy)
        self.more.setText("Continue training" if record.status == "finished" else "Resume")
        self.test.setVisible(run.weights.exists)
        self.set_name: SetName = run.shown_set
        own = (*VIEWS[signature.task_name].results, *VIEWS[signature.main.kind].results)
        scored = run.evaluation(self.set_name).exists
        details = [view.title for view in own if scored and view.suits(run, signature.task)]
        self.tabs.offer(
            ["Overview", *details, *([] if record.status == "imported" else ["Epochs"])]
        )
        self._show_tab()

    def _show_tab(self) -> None:
        name = self.tabs.current
        if name not in self.views:
            self.views[name] = DETAILS[name](self.workspace)
            self.stack.addWidget(self.views[name])
        self.stack.setCurrentWidget(self.views[name])
        if name == "Overview":
            self.overview.show_run(self.run)
        elif name == "Epochs":
            self._show_epochs()
        else:
            self.views[name].show_run(self.run, stored_answers(self.run, self.set_name))  # type: ignore[attr-defined]

    def _show_epochs(self) -> None:
        live = self.training.busy and self.run == self.training.run
        self.epochs.show_table(epoch_table(self.training.history if live else self.run.history()))

    def _follow_training(self) -> None:
        behind = self.epochs.rows.rowCount() != len(self.training.history.epochs)
        if self.epochs.isVisible() and self.run == self.training.run and behind:
            self._show_epochs()
            self.epochs.scrollToBottom()

    def _annotate(self, line: QLineEdit, field: str) -> None:
        if line.isModified():
            line.setModified(False)
            self.workspace.annotate(self.run, **{field: line.text()})
            self.workspace.runs_changed.emit()

    def _test(self) -> None:
        def tested(result: replies.Evaluated) -> None:
            if result.evaluations[-1].part != "test":
                self.workspace.tell(
                    Notice(
                        "This run's data has no test set, so the other sets were scored.",
                        "advice",
                    )
                )
            self.workspace.runs_changed.emit()

        self.tabs.switch("Overview")
        job = jobs.Evaluate(**self.workspace.about(self.run), sets=SETS)
        self.workspace.helper.submit(job).then(tested)

    def _continue(self) -> None:
        record = self.run.record()
        more = record.epochs + self.workspace.project.document.training.epochs
        self.training.resume(self.run, more if record.status == "finished" else None)
