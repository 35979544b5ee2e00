"""A worker process, as the window sees it: jobs go in one at a time, and each has a handle."""

import signal
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any, Generic, Self, cast

import psutil
from PySide6.QtCore import QIODevice, QObject, QProcess, Qt, Signal

from engine.runs.events import Event, Message, Working
from engine.system.processes import log_file, watch_over, worker_command
from engine.worker.jobs import Job, R, Steer
from engine.worker.replies import Failed, Result

_IDS = count(1)


class Handle(Generic[R]):
    """A job that has been submitted, and who is to hear of it."""

    def __init__(self, worker: "Worker", job: Job[R], failed: Callable[[Failed], object]) -> None:
        self.id, self.worker, self.job = next(_IDS), worker, job
        self.is_stale = False
        self._done: Callable[[R], object] | None = None
        self._failed = failed
        self._heard: Callable[[Event], object] | None = None

    def then(
        self,
        done: Callable[[R], object],
        failed: Callable[[Failed], object] | None = None,
        heard: Callable[[Event], object] | None = None,
    ) -> Self:
        self._done, self._failed, self._heard = done, failed or self._failed, heard
        return self

    def stop(self) -> None:
        """Ends it early. It still replies."""
        if self in self.worker.waiting:
            self.worker.waiting.remove(self)
            self.tell(Failed(message="Cancelled.", kind="cancelled"))
        elif self is self.worker.current:
            self.worker.steer(stop=True)

    def cancel(self) -> None:
        """Ends it, and nobody hears of it again."""
        self.is_stale = True
        self.stop()

    def tell(self, event: Event) -> None:
        if self.is_stale:
            return
        if isinstance(event, Failed):
            self._failed(event)
        elif isinstance(event, Result) and self._done:
            self._done(cast(R, event))
        elif self._heard and not isinstance(event, Result):
            self._heard(event)


class Worker(QObject):
    working = Signal(object, object)
    """Gives a handle and its Working event, or None when it has nothing to show."""
    failed = Signal(object)
    """Gives a failure that nobody has asked to hear of."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.waiting: deque[Handle[Any]] = deque()
        self.current: Handle[Any] | None = None
        self.is_closed = False
        self.process = QProcess(self)
        self.process.setStandardErrorFile(str(log_file()), QIODevice.OpenModeFlag.Append)
        self.process.readyReadStandardOutput.connect(self._read)
        self.process.started.connect(self._yield_to_the_window)
        self.process.started.connect(lambda: watch_over(self.process.processId()))
        self.process.finished.connect(self._died)
        # Queued, since it can come before `submit` has returned its handle.
        self.process.errorOccurred.connect(
            self._could_not_start, Qt.ConnectionType.QueuedConnection
        )

    def submit(self, job: Job[R], instead_of: Handle[Any] | None = None) -> Handle[R]:
        if instead_of:
            instead_of.cancel()
        self.waiting.append(handle := Handle(self, job, self.failed.emit))
        self._next()
        return handle

    def handles(self, *kinds: type[Job[Any]]) -> list[Handle[Any]]:
        """Of the jobs of those kinds that run or wait."""
        return [
            each for each in (self.current, *self.waiting) if each and isinstance(each.job, kinds)
        ]

    def steer(self, **order: Any) -> None:
        if self.current:
            self.process.write(Steer(**order).line())

    def close(self, patience_ms: int = 0) -> None:
        """For good. A timer that fell due while the window closed must not start it again."""
        self.is_closed = True
        self.end_process(patience_ms)

    def end_process(self, patience_ms: int = 0) -> None:
        """A worker whose input closes stops its job, saves it and exits."""
        self.waiting.clear()
        self.current = None
        self.process.closeWriteChannel()
        if (
            self.process.state() != QProcess.ProcessState.NotRunning
            and not self.process.waitForFinished(patience_ms)
        ):
            self.process.kill()
            self.process.waitForFinished()

    def _next(self) -> None:
        if self.is_closed or self.current or not self.waiting:
            return
        self.current = handle = self.waiting.popleft()
        if self.process.state() == QProcess.ProcessState.NotRunning:
            program, *arguments = worker_command()
            self.process.start(program, arguments)
        self.process.write(handle.job.line())

    def _read(self) -> None:
        while self.current and self.process.canReadLine():
            event = Message.parse(bytes(self.process.readLine().data()))
            if isinstance(event, Result):
                self._finish(event)
            elif isinstance(event, Event):
                self.working.emit(self.current, event if isinstance(event, Working) else None)
                self.current.tell(event)

    def _finish(self, result: Result) -> None:
        handle, self.current = self.current, None
        self.working.emit(handle, None)
        self._next()
        if handle:
            handle.tell(result)

    def _died(self, code: int, status: QProcess.ExitStatus) -> None:
        self._read()
        self.process.readAllStandardOutput()  # half a line must not spoil the next worker's first
        cause = f"it exited with status {code}"
        if status == QProcess.ExitStatus.CrashExit:
            killed = code == getattr(signal, "SIGKILL", None)
            cause = (
                "the system killed it, most likely for lack of memory"
                if killed
                else f"it crashed with code {code}"
            )
        if self.current:
            self._finish(
                Failed(message=f"The worker stopped: {cause}. Help ▸ Log has more.", kind="crash")
            )

    def _could_not_start(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self._finish(
                Failed(
                    message=f"The worker could not start: {self.process.errorString()}.",
                    kind="crash",
                )
            )

    def _yield_to_the_window(self) -> None:
        """Only a little, or any other busy program would all but stop the training."""
        with suppress(psutil.Error):
            psutil.Process(self.process.processId()).nice(
                getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 4)
            )
