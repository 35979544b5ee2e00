"""The strip above every page: the project, the pages, progress, and Train."""

import time
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QProgressBar, QWidget

from engine.runs.events import Working
from gui.state.training import TrainingState
from gui.state.worker import Handle
from gui.widgets.basics import STRETCH, Tabs, button, column, holder, label, row

PAGES = ("Data", "Build", "Results", "Export")
BLINK_MS = 250
_WAITING = {
    "starting": "Getting ready…",
    "stopping": "Stopping…",
    "finishing": "Making and checking the ONNX model…",
}


class Header(QWidget):
    def __init__(self, training: TrainingState) -> None:
        super().__init__()
        self.training, workspace = training, training.workspace
        self.name, self.pages = label(role="title"), Tabs(PAGES)
        self.name.setFixedWidth(178)
        self.status, self.bar = label(role="note"), QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.progress = holder(column(STRETCH, self.status, self.bar, STRETCH, spacing=3))
        self.progress.setMinimumWidth(190)
        self.cancel = button("Cancel", self._cancel)
        self.pause = button("Pause", training.pause)
        self.go = button("Train", self.train_or_stop, "primary")
        self.go.setMinimumWidth(124)
        layout = row(
            self.name, self.pages, STRETCH, self.progress, self.cancel, self.pause, self.go
        )
        layout.setContentsMargins(16, 4, 14, 8)
        self.setLayout(layout)
        self.work: tuple[Handle[Any], Working, float] | None = None
        """Any other job that is under way, and when it began."""
        self.timer = QTimer(self, singleShot=True, interval=BLINK_MS)
        self.timer.timeout.connect(self.refresh)
        for signal in (training.changed, training.advanced, training.project.replaced):
            signal.connect(self.refresh)
        for worker in (workspace.helper, workspace.trainer):
            worker.working.connect(self._working)

    def train_or_stop(self) -> None:
        if focused := QApplication.focusWidget():  # what is being typed belongs to this run
            focused.clearFocus()
            focused.setFocus()
        self.training.stop() if self.training.busy else self.training.train()

    def refresh(self) -> None:
        training, phase = self.training, self.training.phase
        self.name.setText(
            self.name.fontMetrics().elidedText(
                training.project.path.stem, Qt.TextElideMode.ElideRight, 170
            )
        )
        self.go.setText(
            "Train" if phase == "idle" else "Cancel" if phase == "starting" else "Stop and keep"
        )
        self.pause.setText("Resume" if phase == "paused" else "Pause")
        self.pause.setVisible(phase in ("training", "paused") and not training.cluster)
        self.cancel.setVisible(bool(self.work) and not training.busy)
        self.progress.setVisible(training.busy or bool(self.work))
        if phase in ("training", "paused"):
            epochs, points = training.document.training.epochs, training.history.points
            left = "paused" if phase == "paused" else time_left(training.seconds_left)
            self._show(
                f"Epoch {min(len(training.history.epochs) + 1, epochs)} of {epochs}",
                left,
                points[-1].epoch / epochs if points else 0,
            )
        elif self.work and phase in ("idle", "starting"):
            _, working, began = self.work
            passed = time.monotonic() - began
            self._show(
                working.doing,
                time_left(passed / working.share - passed) if working.share and passed > 1 else "",
                working.share,
            )
        else:
            self._show(_WAITING.get(phase, ""), "", 0)

    def _show(self, doing: str, left: str, share: float) -> None:
        self.status.setText(f"{doing} · {left}" if left else doing)
        self.bar.setMaximum(1000 if share else 0)
        self.bar.setValue(int(1000 * share))

    def _working(self, handle: Handle[Any], working: Working | None) -> None:
        if working:
            began = time.monotonic()
            if self.work and self.work[0].id == handle.id and self.work[1].share <= working.share:
                began = self.work[2]  # a share that falls begins another stage
            self.work = (handle, working, began)
            if not self.timer.isActive():
                self.timer.start()
        elif self.work and self.work[0] is handle:
            self.work = None
            self.refresh()

    def _cancel(self) -> None:
        if self.work:
            self.work[0].stop()


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return (
        f"{seconds:.0f} s left"
        if seconds < 100
        else f"{seconds / 60:.0f} min left"
        if seconds < 6000
        else f"{seconds / 3600:.1f} h left"
    )
