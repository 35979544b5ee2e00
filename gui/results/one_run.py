"""How good one run is, and why. All of it is on validation data until Test is pressed."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from engine.project.data import PARTS, Part
from engine.results.stored import stored_answers
from engine.results.tables import epoch_table
from engine.runs.run import Run
from engine.worker import jobs, replies
from gui.results import details
from gui.results.classes import ClassesView
from gui.results.overview import Overview
from gui.results.threshold import ThresholdView
from gui.state.notice import Notice
from gui.state.training import TrainingState
from gui.widgets.basics import STRETCH, Tabs, button, column, label, row
from gui.widgets.table import TableView

DETAILS = {
    "Classes": ClassesView,
    "Threshold": ThresholdView,
    "Errors": details.ErrorsView,
    "Before and after": details.DenoisingView,
    "Scores": details.AnomalyView,
    "Columns": details.ImportanceView,
}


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
            tip="Score the test part. Do that last: choices made after it spoil the score.",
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
        self.part: Part = run.shown_part
        validated, anomaly = self.part == "validation", signature.task == "anomaly"
        suits = {
            "Classes": bool(signature.classes),
            "Threshold": validated
            and (len(signature.classes) == 2 or (anomaly and bool(signature.classes))),
            "Errors": signature.task in ("regression", "forecast"),
            "Before and after": signature.task == "denoising",
            "Scores": anomaly,
            "Columns": validated and signature.kind == "table",
        }
        self.tabs.offer(
            [
                "Overview",
                *(name for name in suits if suits[name] and run.evaluation(self.part).exists),
                *["Epochs"] * (record.status != "imported"),
            ]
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
            self.views[name].show_run(self.run, stored_answers(self.run, self.part))  # type: ignore[attr-defined]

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
                        "This run's data has no test part, so the other parts were scored.",
                        "advice",
                    )
                )
            self.workspace.runs_changed.emit()

        self.tabs.switch("Overview")
        self.workspace.helper.submit(
            jobs.Evaluate(**self.workspace.about(self.run), parts=PARTS)
        ).then(tested)

    def _continue(self) -> None:
        record = self.run.record()
        more = record.epochs + self.workspace.project.document.training.epochs
        self.training.resume(self.run, more if record.status == "finished" else None)
