"""Starting the window."""

import gc
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from engine.base import storage
from engine.base.errors import InputError, explain
from engine.system.processes import log_file
from gui.state.notice import Notice
from gui.state.preferences import preferences
from gui.theme import theme
from gui.window import Window
from resources import RESOURCES


class App(QApplication):
    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and Window.open_windows:  # how macOS opens a file
            Window.open_windows[-1].files.take(Path(event.file()))
        return super().event(event)


def start(path: Path | None = None) -> Window:
    """Shows a window on that project, or on that data."""
    app = QApplication.instance() or App(sys.argv[:1])
    assert isinstance(app, QApplication)
    if app.applicationName() != "Convas":
        app.setApplicationName("Convas")
        app.setDesktopFileName("convas")
        app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "convas.svg")))
        theme.choice = str(preferences().value("theme", "system"))
        theme.install(app)
    window = Window()
    is_project = path is None or path.suffix.lower() == ".convas"
    window.files.begin(path) if is_project else window.files.new("digits")
    window.show()
    if path and not is_project:
        window.files.take(path.resolve())
    # What is loaded by now stays, so the collector need not stall the window by going through it.
    gc.freeze()
    return window


def run(path: Path | None) -> int:
    storage.patience = 1  # the window must not stall, and saves its project again later
    start(path)
    sys.excepthook = _tell_instead_of_crashing
    signal.signal(signal.SIGINT, lambda *_: QApplication.closeAllWindows())
    heartbeat = QTimer(interval=300)  # Python notices a signal only while it runs
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    return QApplication.exec()


def _tell_instead_of_crashing(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    if not isinstance(error, InputError):
        with log_file().open("a", encoding="utf-8") as log:
            traceback.print_exception(error, file=log)
    active = [each for each in Window.open_windows if each.isActiveWindow()]
    for window in active or Window.open_windows[-1:]:
        window.workspace.tell(Notice(explain(error), "error"))
