"""One window's project and workers."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from engine.events import Event
from engine.results.differences import outdated
from engine.results.runs import Run
from engine.worker import jobs
from gui.state.notice import Notice
from gui.state.project import Project
from gui.state.worker import Errand, Worker


class Workspace(QObject):
    noticed = Signal(object)
    runs_changed = Signal()
    data_missing = Signal(str)
    data_changed = Signal()
    """Its files are no longer those that were last read."""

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
        self.project.replaced.connect(self.runs_changed)

    def tell(self, notice: Notice | None) -> None:
        self.noticed.emit(notice)

    def ask(
        self,
        job: jobs.Job,
        done: Callable[[Any], object],
        failed: Callable[[jobs.Failed], object] | None = None,
        heard: Callable[[Event], object] | None = None,
    ) -> None:
        """An answer about a run is dropped if the window has another project by then."""
        path, of_a_run = self.project.path, isinstance(job, jobs.RunJob | jobs.PredictRow)

        def unless_stale(tell: Callable[[Any], object]) -> Callable[[Any], object]:
            return lambda result: None if of_a_run and self.project.path != path else tell(result)

        self.helper.submit(
            Errand(job, unless_stale(done), unless_stale(failed or self.report), heard)
        )

    def outdated(self, run: Run) -> str:
        return outdated(run, self.project.document, self.contents)

    def about(self, run: Run) -> dict[str, Any]:
        """What every job on a run needs."""
        return {"project": self.project.path, "run": run.id, "document": self.project.document}

    def report(self, failure: jobs.Failed) -> None:
        if failure.kind == "missing_data":
            self.data_missing.emit(failure.message)
        elif failure.kind != "cancelled":
            self.tell(Notice(failure.message, "error"))
