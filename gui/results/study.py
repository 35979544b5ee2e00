"""Watching a study, and retraining its winner."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.base.errors import InputError
from engine.project.data import SETS
from engine.results.verdict import Verdict
from engine.runs.events import Event
from engine.runs.run import Run
from engine.studies.plan import Findings, Plan, findings_file
from engine.worker import jobs, replies
from gui.build.training_panel import as_notice
from gui.state.notice import Notice
from gui.state.training import TrainingState
from gui.widgets.basics import STRETCH, Choice, button, column, holder, label, row
from gui.widgets.plot import Legend, Plot, Series
from gui.widgets.table import ROW_HEIGHT, TableView

RANKED = "Ranked on validation data, best first. The test set stays untouched."


class StudyView(QWidget):
    def __init__(self, training: TrainingState) -> None:
        super().__init__()
        self.training, self.workspace, self.project = training, training.workspace, training.project
        self.awaited = ""
        """The name of the run that retrains a winner, until it has been tested."""
        self.studies, self.table = Choice("Study"), TableView("Candidates")
        self.studies.setMinimumWidth(150)
        self.studies.chosen.connect(self._show_study)
        self.table.fill_width(1)
        self.plot, self.legend = Plot("Rank", "Validation score", 170), Legend()
        self.resume = button("Resume", partial(self.submit, None))
        self.retrain = button("Retrain the winner and test it", self._retrain)
        found = column(
            row(self.studies, label(RANKED, "note"), STRETCH, self.resume, self.retrain),
            self.table,
            row(label("Every run's score", "heading"), STRETCH, self.legend),
            self.plot,
        )
        found.setStretch(1, 1)
        found.setStretch(3, 1)
        self.found, self.empty = holder(found), label(role="field")
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(self.found, self.empty, margin=16))
        training.finished.connect(self._test_winner)

    def refresh(self) -> None:
        studies = [s for s in self.project.runs.studies.all()[::-1] if findings_file(s).exists]
        self.studies.offer_newest_first([(f"Study {each.id}", each) for each in studies])
        self._show_study()

    def submit(self, plan: Plan | None) -> None:
        """Without a plan, the latest study goes on."""
        self.project.keep()
        job = jobs.Study(
            project=self.project.path,
            document=self.project.document,
            plan=plan,
            device=self.training.wanted_device,
            cluster=self.training.cluster or None,
        )
        if self.workspace.trainer.handles(jobs.Train, jobs.Resume, jobs.Study):
            self.workspace.tell(Notice("The study waits for its turn."))
        self.workspace.trainer.submit(job).then(lambda _: self.refresh(), self._failed, self._heard)
        self.refresh()

    def _failed(self, failure: replies.Failed) -> None:
        self.workspace.report(failure)
        self.refresh()

    def _heard(self, event: Event) -> None:
        if isinstance(event, replies.StudyAdvanced):
            self.refresh()

    def _show_study(self) -> None:
        running, findings = self.workspace.trainer.handles(jobs.Study), None
        if isinstance(study := self.studies.current, Run):
            with suppress(InputError):
                findings = findings_file(study).read()
        self.found.setVisible(bool(study))
        self.empty.setVisible(not study)
        self.empty.setText(
            "The study is starting…"
            if running
            else "Start a study, and its candidates appear here, best first."
        )
        is_latest = self.studies.currentIndex() == 0
        self.resume.setVisible(
            bool(findings and not findings.finished and is_latest and not running)
        )
        self.retrain.setVisible(bool(findings and any(map(findings.is_whole, findings.candidates))))
        if findings:
            self._show_findings(findings)
        else:
            self.table.show_table([("", "This study's file is damaged.")])
            self.plot.draw([])

    def _show_findings(self, findings: Findings) -> None:
        head, *rows = findings.table()
        width = len(head) - (not any(each[-1] for each in rows))  # most studies have no notes
        self.table.show_table(
            [("Rank", *head[:width]), *((n, *each[:width]) for n, each in enumerate(rows, 1))]
        )
        self.table.setMaximumHeight(ROW_HEIGHT * (len(rows) + 2))
        ranked = [(n, each) for n, each in enumerate(findings.ranked(), 1) if each.scores]
        runs = [(n, score) for n, each in ranked for score in each.scores]
        means = [(n, each.mean or 0.0) for n, each in ranked]
        series = [
            Series(name, [n for n, _ in points], [y for _, y in points], colour, "dots", size)
            for name, points, colour, size in (
                ("mean", means, "second", 14),
                ("one run", runs, "accent", 7),
            )
        ]
        self.plot.draw(series)
        self.plot.setXRange(0.5, len(rows) + 0.5)
        self.plot.name_ticks(["", *(str(n) for n in range(1, len(rows) + 1))])
        self.legend.name(series)

    def _retrain(self) -> None:
        if self.training.busy:
            self.workspace.tell(Notice("Let the run in progress end first.", "advice"))
        elif isinstance(study := self.studies.current, Run):
            self.awaited = f"Winner of study {study.id}"
            winner = findings_file(study).read().winner(study.document())
            self.training.train(winner, self.awaited)

    def _test_winner(self, run: Run) -> None:
        def tested(result: replies.Evaluated) -> None:
            verdict = Verdict(None, result.evaluations[-1])
            notice = as_notice(verdict, self.project)
            self.workspace.tell(
                replace(notice, title=f"The winner is run {run.id}. {verdict.title}")
            )

            self.workspace.runs_changed.emit()

        if self.awaited and run.record().name == self.awaited and run.weights.exists:
            self.awaited = ""
            job = jobs.Evaluate(**self.workspace.about(run), sets=SETS)
            self.workspace.helper.submit(job).then(tested)
