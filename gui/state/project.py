"""The open document, its undo history, and its file, to which every edit is saved."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError
from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from engine.base.errors import HeldError, InputError, explain
from engine.base.storage import read_file, user_folder
from engine.project import edits, file
from engine.project.checks import problems
from engine.project.document import Document
from engine.project.graph import Graph, trace
from engine.project.problem import Problem
from engine.runs import projects
from engine.runs.projects import open_project, with_new_id
from engine.runs.runs import Runs
from gui.state.notice import Notice
from gui.state.preferences import preferences

SAVE_DELAY_MS, RETRY_MS = 150, 3000


def untitled_projects() -> list[Path]:
    return sorted(user_folder("untitled").glob(f"*/*{file.SUFFIX}"), reverse=True)


def discard_untitled(path: Path) -> None:
    """After Save As. Whatever else the user has put beside it, such as an export, stays."""
    shutil.rmtree(Runs.of(path).folder, ignore_errors=True)
    with suppress(OSError):
        for own in [*path.parent.glob("* drawings *.jsonl"), path]:
            own.unlink(missing_ok=True)
        path.parent.rmdir()


class Project(QObject):
    changed = Signal()
    replaced = Signal()
    """Another project is open, or this one has another place."""
    saved = Signal()
    noticed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.document = Document()
        self.past: list[Document] = []
        self.future: list[Document] = []
        self.path = Path()
        self.unsaved = self._remembered = self._held = False
        self._on_disk: bytes | None = None
        self._lock: FileLock | None = None
        self._timer = QTimer(self, singleShot=True, interval=SAVE_DELAY_MS)
        self._timer.timeout.connect(self.save)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(lambda: self._timer.start())

    @cached_property
    def graph(self) -> Graph:
        return trace(self.document)

    @cached_property
    def problems(self) -> list[Problem]:
        return problems(self.graph)

    @property
    def runs(self) -> Runs:
        return Runs.of(self.path)

    @property
    def untitled(self) -> bool:
        return self.path.parent.parent == user_folder("untitled")

    @property
    def folder(self) -> Path:
        """Where dialogs should start."""
        return Path.home() if self.untitled else self.path.parent

    def edit(self, change: Callable[[Document], Document], undoable: bool = True) -> bool:
        """Whether it was done. A refusal is told in words."""
        try:
            document = edits.succeeding(self.document, change(self.document))
        except (InputError, ValidationError) as error:
            self.noticed.emit(Notice(explain(error), "advice"))
            return False
        if document != self.document:
            if undoable:
                self.past.append(self.document)
                self.future.clear()
            self._become(document)
        return True

    def remember(self, change: Callable[[Document], Document]) -> None:
        """Saved with the next edit or run, so that merely opening a project never writes to it."""
        if (document := change(self.document)) != self.document:
            self._remembered = True
            self._set(document)

    def undo(self) -> None:
        if self.past:
            self.future.append(self.document)
            self._become(self.past.pop())

    def redo(self) -> None:
        if self.future:
            self.past.append(self.document)
            self._become(self.future.pop())

    def start(self, document: Document, name: str = "Untitled") -> None:
        """It is written to the user's data folder once it is edited or trained."""
        self.close()
        self._settle(self.untitled_place(name), None)
        self._begin(with_new_id(document))

    def open(self, path: Path) -> None:
        path = path.resolve()
        if path == self.path:
            return
        document = open_project(path)
        if lock := _claim(path):
            self.close()
            self._settle(path, read_file(path), lock)
            self._begin(document)
            self._offer_edits_set_aside()
        else:
            self.start(document, f"{path.stem} copy")
            self.noticed.emit(
                Notice(
                    f"{path.name} is open in another window, so this is an untitled copy.", "advice"
                )
            )

    def save(self, can_wait: bool = True) -> None:
        self._timer.stop()
        try:
            if (
                self._on_disk is not None
                and self.path.exists()
                and read_file(self.path) != self._on_disk
            ):
                self._take_outside_change()
            elif self.unsaved:
                self._write(self.path)
        except (InputError, OSError) as error:
            if isinstance(error, HeldError) and can_wait:
                self._save_later()
            else:
                self._save_aside(explain(error))
        else:
            self._held = False
        if self.path.exists() and not self._watcher.files():
            self._watcher.addPath(str(self.path))  # replacing a file ends the watch on it
        self.saved.emit()

    def keep(self) -> None:
        """Makes sure that the file exists, as before a run."""
        self.unsaved |= self._remembered or not self.path.exists()
        self._remembered = False
        self.save()

    def save_as(self, path: Path) -> None:
        path = path if path.suffix.lower() == file.SUFFIX else Path(f"{path}{file.SUFFIX}")
        if (path := path.resolve()) == self.path:
            return self.keep()
        lock = _claim(path)
        if not lock:
            raise InputError(
                f"{path.name} is open in another window. Close it there, or choose another name."
            )
        old, was_untitled = self.path, self.untitled
        try:
            self.save()
            moved, set_aside = projects.save_as(self.document, old, path)
        except BaseException:
            lock.release()
            raise
        self.past, self.future = [*map(moved, self.past)], [*map(moved, self.future)]
        self._set(moved(self.document))
        self._settle(path, read_file(path), lock)
        self.unsaved = False
        self.replaced.emit()
        self.changed.emit()
        if was_untitled:
            discard_untitled(old)
        if set_aside:
            self.noticed.emit(Notice(projects.aside_in_words(set_aside)))
        return self.save()

    def close(self) -> None:
        if self._lock:
            self.save(can_wait=False)
            self._lock.release()
            self._lock = None
            if self.untitled:
                with suppress(OSError):
                    self.path.parent.rmdir()  # only if nothing was ever written

    def _begin(self, document: Document) -> None:
        self.past, self.future = [], []
        self._set(document)
        self.unsaved = False
        self.replaced.emit()
        self.changed.emit()
        self.save()

    def _become(self, document: Document) -> None:
        self._set(edits.succeeding(self.document, document))
        self.unsaved = True
        self._timer.start()
        self.changed.emit()

    def _set(self, document: Document) -> None:
        self.document = document
        for derived in ("graph", "problems"):
            vars(self).pop(derived, None)

    def _settle(self, path: Path, content: bytes | None, lock: FileLock | None = None) -> None:
        if self._lock:
            self._lock.release()
        if watched := self._watcher.files():
            self._watcher.removePaths(watched)
        self.path, self._on_disk, self._lock = path, content, lock or _claim(path)

    def _write(self, path: Path) -> None:
        file.save(self.document, path)
        self._on_disk, self.unsaved = read_file(path), False

    def _take_outside_change(self) -> None:
        content, theirs = read_file(self.path), open_project(self.path)
        self._on_disk = content
        if theirs.id != self.document.id:
            self._begin(theirs)
            self.noticed.emit(
                Notice(f"{self.path.name} was replaced by another project.", "advice")
            )
        elif theirs != self.document:
            self.edit(lambda _: theirs)
            text = f"{self.path.name} was changed by another program, and that version is shown."
            self.noticed.emit(Notice(text, "advice", {"Keep mine": self.undo}))
        self.unsaved = False

    def _save_later(self) -> None:
        if not self._held:
            text = f"{self.path.name} is in use by another program. Your edits are saved once it is free."
            self.noticed.emit(Notice(text, "advice"))
        self._held = True
        QTimer.singleShot(RETRY_MS, self, self._timer.start)

    def _offer_edits_set_aside(self) -> None:
        """Those of a window that closed while the file could not be written."""
        place = Path(str(preferences().value(key := _aside_key(self.path), "")))
        preferences().remove(key)
        if not place.is_file():
            return
        try:
            edited, own_id = file.load(place), self.document.id
        except (InputError, OSError) as error:
            if isinstance(error, HeldError):  # it may be free the next time
                preferences().setValue(key, str(place))
            text = f"Your last edits could not be saved, and their copy cannot be read. {explain(error)}"
            self.noticed.emit(Notice(text, "advice"))
            return
        back = partial(self.edit, lambda _: edited.changed(id=own_id))
        text = f"Your last edits could not be saved, and are in “{place.stem}” under File ▸ Recent."
        self.noticed.emit(Notice(text, "advice", {"Bring them back": back}))

    def _save_aside(self, reason: str) -> None:
        """The file cannot or must not be written, so the edits go on in an untitled copy."""
        try:
            place = self.untitled_place(f"{self.path.stem} copy")
            self._write(place)
        except (InputError, OSError):
            self.noticed.emit(Notice(f"Your edits are not saved. {reason}", "error"))
            return
        preferences().setValue(_aside_key(self.path), str(place))
        self._settle(place, self._on_disk)
        self.replaced.emit()
        self.noticed.emit(Notice(f"{reason} Your edits are safe in this untitled copy.", "advice"))

    @staticmethod
    def untitled_place(name: str) -> Path:
        folder = tempfile.mkdtemp(
            prefix=f"{datetime.now():%Y-%m-%d %H.%M} ", dir=user_folder("untitled")
        )
        return Path(folder, f"{name}{file.SUFFIX}")


def is_open_elsewhere(path: Path) -> bool:
    if lock := _claim(path):
        lock.release()
    return lock is None


def _claim(path: Path) -> FileLock | None:
    name = hashlib.sha256(bytes(path.resolve())).hexdigest()[:24]
    lock = FileLock(user_folder("locks") / name, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        return None
    return lock


def _aside_key(path: Path) -> str:
    return f"set_aside/{hashlib.sha256(bytes(path)).hexdigest()[:16]}"
