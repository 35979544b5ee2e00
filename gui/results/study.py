"""Setting a study up, watching it, and retraining its winner."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.errors import InputError
from engine.events import Event
from engine.project.data import PARTS
from engine.project.paths import parse_values, settings_of
from engine.results.runs import Run
from engine.studies.plan import Findings, Plan, studies_of
from engine.worker import jobs
from gui.state.notice import Notice
from gui.state.training import TrainingState
from gui.state.worker import Errand
from gui.widgets.basics import (
    STRETCH,
    Choice,
    button,
    column,
    holder,
    label,
    refill,
    row,
    rule,
    scrolled,
)
from gui.widgets.form import Form
from gui.widgets.table import TableView

WHY = "Trains the network on the canvas many times, to tell a real gain from luck."
HOW = (
    "Pick a setting, and give values such as 32, 64 or on, off. "
    "For a search, give a range such as 0.001:0.1. "
    "Leave the values empty to change it together with the one above."
)


class StudyView(QWidget):
    def __init__(self, training: TrainingState) -> None:
        super().__init__()
        self.training, self.workspace, self.project = training, training.workspace, training.project
        self.plan, self.varied = Plan(folds=5), dict[str, str]()
        self.study: Run | None = None
        self.form, self.setting, self.values, self.listed = (
            Form(Plan),
            Choice("Setting to vary"),
            QLineEdit(),
            column(spacing=2),
        )
        self.form.edited.connect(self._set_plan)
        self.setting.chosen.connect(self._propose_values)
        self.setting.setPlaceholderText("Setting")
        self.values.setPlaceholderText("Values")
        self.values.setAccessibleName("Values to try")
        self.values.returnPressed.connect(self.add)
        varying = column(
            label("What to vary", "heading"),
            self.listed,
            self.setting,
            row(self.values, button("Add", self.add)),
            label(HOW, "note", wrap=True),
        )
        start = button("Start the study", self.start, "primary")
        title = column(label("New study", "title"), label(WHY, "note", wrap=True), spacing=2)
        setup = scrolled(column(title, self.form, varying, start, STRETCH, margin=16, spacing=12))
        setup.setFixedWidth(330)
        self.studies, self.status, self.table = (
            Choice("Study"),
            label(role="note", wrap=True),
            TableView("Candidates"),
        )
        self.studies.setMinimumWidth(150)
        self.studies.chosen.connect(self._show_study)
        self.resume = button("Resume", partial(self._submit, None))
        self.retrain = button("Retrain the winner and test it", self._retrain)
        self.empty = label("Start a study, and its candidates appear here, best first.", "field")
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        found = column(
            row(self.studies, STRETCH, self.resume, self.retrain),
            self.status,
            self.table,
            self.empty,
            margin=16,
        )
        found.setStretch(3, 1)
        self.setLayout(row(setup, rule(upright=True), found, spacing=0))
        self.awaited = ""
        training.finished.connect(self._test_winner)

    def refresh(self) -> None:
        self.form.show_values(self.plan, [] if self.plan.search else ["minutes"])
        fixed = (
            "data.source",
            "data.test_source",
            "data.drawings",
            "data.split",
            "data.target",
            "data.task",
        )
        paths = [
            p
            for p, v in settings_of(self.project.document).items()
            if not isinstance(v, dict) and not p.startswith(fixed)
        ]
        self.setting.offer(
            [(path, path) for path in sorted(paths, key=lambda path: path.startswith("data"))],
            self.setting.currentText(),
        )
        lines = [
            row(
                label(f"{names.replace('+', ' + ')} = {text}", wrap=True),
                button("Remove", partial(self._remove, names), "link"),
            )
            for names, text in self.varied.items()
        ]
        for line in lines:
            line.setStretch(0, 1)
        refill(self.listed, [*map(holder, lines)])
        studies = studies_of(self.project.runs).all()[::-1]
        keeps = self.study in studies and studies[:1] == self.studies.values[:1]
        chosen = self.study if keeps else next(iter(studies), None)
        self.studies.offer([(f"Study {each.id}", each) for each in studies], chosen)
        self.studies.setVisible(bool(studies))
        self._show_study(chosen)

    def add(self) -> None:
        path, text = self.setting.currentText(), self.values.text().strip()
        if not path or not (text or self.varied):
            self.workspace.tell(Notice("Pick a setting, and give the values to try.", "advice"))
            return
        if not text:
            last, text = self.varied.popitem()
            path = f"{last}+{path}"
        self.varied[path] = text
        self.plan = self.plan.changed(search=self.plan.search or 20) if ":" in text else self.plan
        self.setting.setCurrentIndex(-1)
        self.values.clear()
        self.refresh()

    def start(self) -> None:
        if self.setting.currentText() and self.values.text().strip():  # filled in, but not added
            self.add()
        vary = {path: parse_values(text) for path, text in self.varied.items() if ":" not in text}
        self._submit(
            self.plan.changed(
                vary=vary,
                ranges={p: text.split(":") for p, text in self.varied.items() if ":" in text},
            )
        )

    def _submit(self, plan: Plan | None) -> None:
        self.project.keep()
        training = self.training
        job = jobs.Study(
            project=self.project.path,
            document=self.project.document,
            plan=plan,
            device=training.wanted_device,
            cluster=training.cluster or None,
        )
        current = self.workspace.trainer.current
        self.status.setText(
            "The study waits for its turn."
            if current and not isinstance(current.job, jobs.Survey)
            else "The study is starting…"
        )
        self.workspace.trainer.submit(
            Errand(job, lambda _: self.refresh(), self._failed, self._heard)
        )

    def _failed(self, failure: jobs.Failed) -> None:
        self.workspace.report(failure)
        self.refresh()

    def _heard(self, event: Event) -> None:
        if isinstance(event, jobs.StudyAdvanced):
            self.refresh()

    def _show_study(self, study: Run | None) -> None:
        self.study, findings = study, None
        with suppress(InputError):
            findings = study.read("findings", Findings) if study else None
        current = self.workspace.trainer.current
        running = bool(current and isinstance(current.job, jobs.Study))
        self.table.show_table(findings.table() if findings else [()])
        self.resume.setVisible(
            bool(
                findings
                and not findings.finished
                and not running
                and study == self.studies.values[0]
            )
        )
        self.retrain.setVisible(bool(findings and any(map(findings.is_whole, findings.candidates))))
        self.status.setText(
            "Ranked on validation data, best first. The test part stays untouched."
            if findings
            else ""
        )
        self.table.setVisible(bool(findings))
        self.empty.setVisible(not findings)

    def _set_plan(self, plan: Plan) -> None:
        self.plan = plan
        self.refresh()

    def _propose_values(self, path: str) -> None:
        now = settings_of(self.project.document).get(path)
        doubled = (
            f"{now:g}, {2 * now if now >= 1 else now / 2:g}" if isinstance(now, int | float) else ""
        )
        self.values.setText(
            "on, off"
            if isinstance(now, bool)
            else "none, 5"
            if path.endswith("patience")
            else doubled
        )

    def _remove(self, names: str) -> None:
        del self.varied[names]
        self.refresh()

    def _retrain(self) -> None:
        if self.training.busy:
            self.workspace.tell(Notice("Let the run in progress end first.", "advice"))
        elif self.study:
            self.awaited = f"Winner of study {self.study.id}"
            self.training.train(
                self.study.read("findings", Findings).winner(self.study.document()), self.awaited
            )

    def _test_winner(self, run: Run) -> None:
        def tested(result: jobs.Evaluated) -> None:
            last = result.evaluations[-1]
            scores = ", ".join(f"{name} {value:.4g}" for name, value in last.metrics.items())
            self.workspace.tell(
                Notice(
                    f"On the {last.part} part: {scores}.",
                    "good",
                    title=f"The winner is run {run.id}.",
                )
            )
            self.workspace.runs_changed.emit()

        if self.awaited and run.record().name == self.awaited and run.has("weights.npz"):
            self.awaited = ""
            self.workspace.ask(jobs.Evaluate(**self.workspace.about(run), parts=PARTS), tested)
