"""The list of runs, and beside it one run, a comparison of several, or the studies."""

from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QItemSelection, QItemSelectionModel
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from engine.base.errors import InputError
from engine.kinds import kind_of
from engine.project import edits
from engine.runs.run import Run
from engine.worker import jobs, replies
from gui.results.compare import Comparison
from gui.results.one_run import RunView
from gui.results.overview import short_score
from gui.results.side_by_side import SideBySide
from gui.results.study import StudyView
from gui.results.study_setup import StudySetup
from gui.state.notice import Notice
from gui.state.training import TrainingState
from gui.widgets.basics import STRETCH, Tabs, ask_to_open, button, column, holder, label, row, rule
from gui.widgets.table import TableView


class ResultsPage(QWidget):
    def __init__(self, training: TrainingState) -> None:
        super().__init__()
        self.training, self.workspace, self.project = training, training.workspace, training.project
        self.runs: list[Run] = []
        self.tabs, self.list, self.stack = (
            Tabs(["Runs", "Studies"]),
            TableView("Runs"),
            QStackedWidget(),
        )
        self.list.fill_width()
        self.note = label(role="field")
        self.stack.addWidget(holder(row(STRETCH, self.note, STRETCH)))
        self.views: dict[type, Any] = {}
        restore = button(
            "Restore its design",
            self.restore,
            tip="Put this run's network and settings on the canvas. Undo takes it back.",
        )
        hint = label("Select several, with Ctrl or Shift, to compare them.", "note", wrap=True)
        delete = button("Delete", self.delete, tip="Move to the trash")
        tip = "Score the selected runs side by side, on labelled data that they have not trained on"
        self.on_folder = button("A folder…", partial(self.score_on, None), tip=tip)
        scoring = row(button("Score on a file…", self.score_on, tip=tip), self.on_folder)
        self.actions_on_runs = holder(column(hint, scoring, row(restore, delete)))
        self.setup, self.side = StudySetup(self.workspace), QStackedWidget()
        self.setup.planned.connect(lambda plan: self.view(StudyView).submit(plan))
        self.side.addWidget(holder(column(self.list, self.actions_on_runs)))
        self.side.addWidget(self.setup)
        left = holder(column(row(self.tabs, STRETCH), self.side, margin=12))
        left.setFixedWidth(310)
        self.setLayout(row(left, rule(upright=True), self.stack, spacing=0))
        self.tabs.switched.connect(self._show_chosen)
        self.list.selectionModel().selectionChanged.connect(self._show_chosen)
        self.workspace.runs_changed.connect(self.refresh)
        self.workspace.data_changed.connect(self.refresh)

    @property
    def chosen(self) -> list[Run]:
        return [
            self.runs[row]
            for row in sorted(each.row() for each in self.list.selectionModel().selectedRows())
        ]

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        runs = self.project.runs.all()[::-1]
        kept = [runs.index(run) for run in self.chosen if run in runs]
        if not kept or runs[:1] != self.runs[:1]:  # a new run is shown at once
            kept = [0]
        self.runs = runs
        self.list.show_table([("Run", "Score", "Name"), *map(_row, runs)])
        self.actions_on_runs.setVisible(bool(runs))
        self.on_folder.setVisible(kind_of(self.project.document.signature).takes_folders)
        if runs:
            self._select(kept)
        else:
            self._show_chosen()

    def view(self, kind: type) -> Any:
        """Made when it is first needed."""
        if kind not in self.views:
            self.views[kind] = kind(self.training)
            self.stack.addWidget(self.views[kind])
        self.stack.setCurrentWidget(self.views[kind])
        return self.views[kind]

    def score_on(self, kinds: str | None = "") -> None:
        """Without kinds, it asks for a folder."""

        def show(result: replies.EvaluatedOn) -> None:
            self.workspace.tell(None)
            self.view(SideBySide).show_scores(result)

        runs = self.chosen[::-1]
        if runs and (path := ask_to_open(self, "Choose labelled data", kinds)):
            others = [run.id for run in runs[1:]]
            self.workspace.tell(Notice(f"Scoring {path.name}…"))
            job = jobs.EvaluateOn(**self.workspace.about(runs[0]), others=others, source=str(path))
            self.workspace.helper.submit(job).then(show)

    def restore(self) -> None:
        if (chosen := self.chosen) and self.project.edit(
            partial(edits.restore, earlier=chosen[0].document())
        ):
            text = f"The canvas now has the design of run {chosen[0].id}."
            self.workspace.tell(Notice(text, "good", {"Undo": self.project.undo}))

    def delete(self) -> None:
        for run in self.chosen:
            if self.training.busy and run == self.training.run:
                self.workspace.tell(
                    Notice(f"Run {run.id} is still training. Stop it first.", "advice")
                )
            else:
                self.workspace.discard(run)

    def _select(self, rows: list[int]) -> None:
        selection, flags = QItemSelection(), QItemSelectionModel.SelectionFlag
        places = [self.list.rows.index(each, 0) for each in rows]
        for place in places:
            selection.select(place, place)
        self.list.selectionModel().setCurrentIndex(places[0], flags.NoUpdate)
        self.list.selectionModel().select(selection, flags.ClearAndSelect | flags.Rows)

    def _show_chosen(self) -> None:
        chosen = self.chosen
        self.note.setText(
            "Select a run."
            if self.runs
            else "No runs yet. Press Train, and the results appear here."
        )
        self.side.setCurrentIndex(self.tabs.current == "Studies")
        try:
            if self.tabs.current == "Studies":
                self.setup.refresh()
                self.view(StudyView).refresh()
            elif chosen:
                self.view(RunView if len(chosen) == 1 else Comparison).show_runs(chosen)
            else:
                self.stack.setCurrentIndex(0)
        except InputError as error:
            self.note.setText(str(error))
            self.stack.setCurrentIndex(0)


def _row(run: Run) -> tuple[str, str, str]:
    with suppress(InputError):
        record = run.record()
        score = short_score(record.scores) or record.status
        return run.id, score, record.name or f"{record.created:%d %b, %H:%M}"
    return run.id, "damaged", ""
