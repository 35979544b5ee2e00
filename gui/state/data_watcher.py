"""Noticing that the data's files have changed under the window."""

import os
from contextlib import suppress
from itertools import islice

from PySide6.QtCore import QFileSystemWatcher, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from engine.worker import jobs, replies
from gui.state.workspace import Workspace

SETTLING_MS = 500
MOST_FOLDERS = 100
"""Watches are scarce. What these miss is found when the window comes to the front, or trains."""


class DataWatcher(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace, self.files = workspace, QFileSystemWatcher(self)
        self.timer = QTimer(self, singleShot=True, interval=SETTLING_MS)
        self.timer.timeout.connect(self._check)
        for signal in (self.files.fileChanged, self.files.directoryChanged, workspace.runs_changed):
            signal.connect(self._check_soon)
        if isinstance(app := QGuiApplication.instance(), QGuiApplication):
            app.applicationStateChanged.connect(self._check_if_in_front)

    def watch(self) -> None:
        """Anew after each change, since replacing a file ends the watch on it."""
        if watched := self.files.files() + self.files.directories():
            self.files.removePaths(watched)
        data = self.workspace.project.document.data
        for path in filter(None, [*data.paths().values(), str(data.label_table() or "")]):
            self.files.addPath(path)
            with suppress(OSError):  # a file, or nothing
                for entry in islice(os.scandir(path), MOST_FOLDERS):
                    if entry.is_dir():
                        self.files.addPath(entry.path)

    def _check_soon(self) -> None:
        self.timer.start()

    def _check_if_in_front(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive:
            self._check_soon()

    def _check(self) -> None:
        workspace, data = self.workspace, self.workspace.project.document.data

        def summed(result: replies.Summed) -> None:
            self.watch()
            current = data == workspace.project.document.data and not workspace.helper.handles(
                jobs.Describe
            )
            if current and result.contents not in ("", workspace.contents):
                self.changed.emit()

        if data.paths() and not workspace.helper.handles(jobs.Checksum, jobs.Describe):
            workspace.helper.submit(jobs.Checksum(data=data)).then(summed)
