"""A worker process, as the window sees it: jobs go in one at a time, and callbacks hear of them."""

import signal
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil
from PySide6.QtCore import QIODevice, QObject, QProcess, Signal

from engine.events import Event, Message, Working
from engine.processes import log_file, worker_command
from engine.worker.jobs import Failed, Job, Result, Steer


@dataclass
class Errand:
    job: Job
    done: Callable[[Any], object]
    failed: Callable[[Failed], object]
    heard: Callable[[Event], object] | None = None


class Worker(QObject):
    working = Signal(object)
    """Gives a Working event, or None when there is nothing to show."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.waiting: deque[Errand] = deque()
        self.current: Errand | None = None
        self.process = QProcess(self)
        self.process.setStandardErrorFile(str(log_file()), QIODevice.OpenModeFlag.Append)
        self.process.readyReadStandardOutput.connect(self._read)
        self.process.started.connect(self._yield_to_the_window)
        self.process.finished.connect(self._died)
        self.process.errorOccurred.connect(self._could_not_start)

    def submit(self, errand: Errand) -> None:
        self.waiting.append(errand)
        self._next()

    def has(self, *kinds: type[Job]) -> bool:
        """Whether a job of those kinds runs or waits."""
        return any(each and isinstance(each.job, kinds) for each in (self.current, *self.waiting))

    def steer(self, **order: Any) -> None:
        if self.current:
            self.process.write(Steer(**order).line())

    def cancel(self, *kinds: type[Job]) -> None:
        """Ends the jobs of those kinds, whether they run or wait."""
        for errand in [each for each in self.waiting if isinstance(each.job, kinds)]:
            self.waiting.remove(errand)
            errand.failed(Failed(message="Cancelled.", kind="cancelled"))
        if self.current and isinstance(self.current.job, kinds):
            self.steer(stop=True)

    def close(self, patience_ms: int = 0) -> None:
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
        if self.current or not self.waiting:
            return
        self.current = errand = self.waiting.popleft()
        if self.process.state() == QProcess.ProcessState.NotRunning:
            program, *arguments = worker_command()
            self.process.start(program, arguments)
        self.process.write(errand.job.line())

    def _read(self) -> None:
        while self.current and self.process.canReadLine():
            event = Message.parse(bytes(self.process.readLine().data()))
            if isinstance(event, Result):
                self._finish(event)
            elif isinstance(event, Event):
                self.working.emit(event if isinstance(event, Working) else None)
                if self.current.heard:
                    self.current.heard(event)

    def _finish(self, result: Result) -> None:
        errand, self.current = self.current, None
        self.working.emit(None)
        self._next()
        if errand:
            errand.failed(result) if isinstance(result, Failed) else errand.done(result)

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
