from PySide6.QtWidgets import QWidget

from engine.kinds import kind_of
from engine.runs.run import Run
from engine.worker import jobs, replies
from gui.state.worker import Handle
from gui.state.workspace import Workspace
from gui.widgets.basics import button, row
from gui.widgets.table import TableView


class RowOpener(QWidget):
    """Opens one of a list's samples in the Try form. It shows only for a table's rows."""

    def __init__(self, workspace: Workspace, listed: TableView) -> None:
        super().__init__()
        self.workspace, self.listed, self.places = workspace, listed, list[int]()
        self.asked: Handle[replies.RowRead] | None = None
        tip = "Open the selected row in the Try panel, with its reasons. A double click does too."
        self.setLayout(row(button("Try this row", self._open_selected, "link", tip)))
        listed.activated.connect(self._open_selected)

    def offer(self, run: Run, places: list[int]) -> None:
        """`places` are those of the list's samples among the run's answers."""
        self.run = run
        self.places = places if kind_of(run.document().signature).has_columns else []
        self.setVisible(bool(self.places))

    def open(self, place: int) -> None:
        run = self.run
        job = jobs.ReadRow(**self.workspace.about(run), part=run.shown_set, place=place)
        self.asked = self.workspace.helper.submit(job, instead_of=self.asked).then(
            lambda result: self.workspace.row_opened.emit(run, result.texts)
        )

    def _open_selected(self) -> None:
        if self.places:
            self.open(self.places[max(self.listed.currentIndex().row(), 0)])
