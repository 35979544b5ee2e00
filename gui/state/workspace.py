"""One window's project and workers."""

from typing import Any

from PySide6.QtCore import QObject, Signal
from send2trash import send2trash

from engine.results.differences import outdated
from engine.runs.run import Run
from engine.worker import jobs, replies
from gui.state.notice import Notice
from gui.state.project import Project
from gui.state.worker import Worker


class Workspace(QObject):
    noticed = Signal(object)
    runs_changed = Signal()
    data_missing = Signal(str)
    data_changed = Signal()
    """Its files are no longer those that were last read."""
    row_opened = Signal(object, object)
    """A run, and the cells of a row to try it on."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.project = Project(self)
        self.trainer = Worker(self)
        """Has Keras loaded and ready."""
        self.helper = Worker(self)
        """Reads data, scores and exports, so that those need not wait for a run to end."""
        self.contents = ""
        """The checksum of the data's files, as they were last read."""
        self.project.noticed.connect(self.noticed)
        self.project.replaced.connect(self._forget_runs)
        for worker in (self.trainer, self.helper):
            worker.failed.connect(self.report)

    def tell(self, notice: Notice | None) -> None:
        self.noticed.emit(notice)

    def annotate(self, run: Run, **texts: str) -> None:
        """Its name or its notes."""
        run.update(**texts)

    def discard(self, run: Run) -> None:
        send2trash(run.folder)
        self.tell(Notice(f"Run {run.id} is in the trash."))
        self.runs_changed.emit()

    def fit_trees(self, run: Run, unasked: bool = False) -> None:
        """In the trainer, so that the helper stays free for trying and exporting."""
        handle = self.trainer.submit(jobs.FitTrees(**self.about(run)))
        # The run may be deleted or moved meanwhile. The Results page then offers them again.
        handle.then(lambda _: self.runs_changed.emit(), (lambda _: None) if unasked else None)

    def outdated(self, run: Run) -> str:
        return outdated(run, self.project.document, self.contents)

    def about(self, run: Run) -> dict[str, Any]:
        """What every job on a run needs."""
        return {"project": self.project.path, "run": run.id, "document": self.project.document}

    def report(self, failure: replies.Failed) -> None:
        if failure.kind == "missing_data":
            self.data_missing.emit(failure.message)
        elif failure.kind != "cancelled":
            self.tell(Notice(failure.message, "error"))

    def _forget_runs(self) -> None:
        """Work on the last project's runs goes on, but its answers are about other runs."""
        for handle in self.helper.handles(jobs.RunJob, jobs.PredictRow):
            handle.is_stale = True
        for handle in self.trainer.handles(jobs.FitTrees):
            handle.cancel()
        self.runs_changed.emit()
