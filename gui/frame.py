"""What a window shows: the header, the banner, the pages and the status bar."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from engine.layers.base import count
from gui.build.page import BuildPage
from gui.data.page import DataPage
from gui.export.page import ExportPage
from gui.header import Header
from gui.results.page import ResultsPage
from gui.state.data import DataState
from gui.state.notice import Notice
from gui.state.preferences import preferences
from gui.state.selection import Selection
from gui.state.training import TrainingState
from gui.state.workspace import Workspace
from gui.widgets.basics import column, holder, label, rule
from gui.widgets.callout import Callout

SAVING_PATIENCE_MS = 6000


class Frame(QMainWindow):
    data_chosen = Signal(str)
    dropped = Signal(object, bool)
    """A path, and whether it was dropped on the Try panel."""

    def __init__(self) -> None:
        super().__init__()
        self.preferences = preferences()
        self.workspace = Workspace(self)
        self.project = self.workspace.project
        self.selection = Selection(self.project)
        self.training, self.data = TrainingState(self.workspace), DataState(self.workspace)
        self.header, self.banner = Header(self.training), Callout(banner=True)
        self.build = BuildPage(self.selection, self.training, self.data)
        self.pages: dict[str, QWidget] = {"Build": self.build}
        self.stack = QStackedWidget()
        self.stack.addWidget(self.build)
        self.banner.setStyleSheet("Callout { border-radius: 0 }")
        layout = column(self.header, rule(), self.banner, self.stack, spacing=0)
        layout.setStretch(3, 1)
        self.setCentralWidget(holder(layout))
        self.summary, self.state = label(role="note"), label(role="note")
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().setContentsMargins(12, 0, 12, 0)
        self.statusBar().addWidget(self.summary)
        self.statusBar().addPermanentWidget(self.state)
        self.setAcceptDrops(True)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        room = self.screen().availableSize() - QSize(16, 48)  # the title bar and the borders
        self.resize(room.boundedTo(QSize(1440, 900)))
        for key, restore in (
            ("geometry", self.restoreGeometry),
            ("panes", self.build.restoreState),
        ):
            if isinstance(saved := self.preferences.value(key), QByteArray):
                restore(saved)

        self.header.pages.switched.connect(self._show_page)
        self.workspace.noticed.connect(self.banner.say)
        self.workspace.row_opened.connect(lambda *_: self.go_to("Build"))
        self.build.canvas.opened.connect(self._open_card)
        self.build.trying.data_chosen.connect(self.data_chosen)
        for signal in (
            self.project.changed,
            self.project.saved,
            self.project.replaced,
            self.training.changed,
        ):
            signal.connect(self._show_status)
        self.go_to("Build")
        self.build.canvas.setFocus()
        QTimer.singleShot(0, self, self.training.warm_up)

    def go_to(self, name: str) -> QWidget:
        self.header.pages.switch(name)
        return self.pages[name]

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        trying = self.build.trying
        on_try_panel = trying.isVisible() and trying.rect().contains(
            trying.mapFrom(self, event.position().toPoint())
        )
        event.acceptProposedAction()
        QTimer.singleShot(
            0, self, partial(self.dropped.emit, path, on_try_panel)
        )  # frees the file manager first

    def closeEvent(self, event: QCloseEvent) -> None:
        """A run in progress stops and keeps its model, so there is nothing to ask."""
        if focused := self.focusWidget():
            focused.clearFocus()
        self.preferences.setValue("geometry", self.saveGeometry())
        self.preferences.setValue("panes", self.build.saveState())
        self.project.close()
        self.hide()
        self.workspace.helper.close()
        self.workspace.trainer.close(
            SAVING_PATIENCE_MS if self.training.phase not in ("idle", "starting") else 0
        )

    def _show_page(self, name: str) -> None:
        """A page is made when it is first opened, so that the window opens sooner."""
        if name not in self.pages:
            makers = {
                "Data": lambda: DataPage(self.data, self.data_chosen.emit),
                "Results": lambda: ResultsPage(self.training),
                "Export": lambda: ExportPage(self.workspace),
            }
            self.pages[name] = makers[name]()
            self.stack.addWidget(self.pages[name])
        self.stack.setCurrentWidget(self.pages[name])

    def _show_status(self) -> None:
        project, probe = self.project, self.training.probe
        errors = sum(each.severity == "error" for each in project.problems)
        advice = len(project.problems) - errors
        problems = ([count(errors, "error")] if errors else []) + (
            [f"{count(advice, 'piece')} of advice"] if advice else []
        )
        self.summary.setText(
            " · ".join(
                [count(project.graph.parameters, "parameter"), *(problems or ["no problems"])]
            )
        )
        device = self.training.device or (probe.devices[-1].label if probe else "Loading Keras…")
        kept = "kept as untitled" if project.untitled else "saved"
        self.state.setText(f"{device} · {'saving…' if project.unsaved else kept}")
        self.setWindowTitle(f"{project.path.stem} – Convas")

    def _open_card(self, name: str) -> None:
        trial, signature = self.build.trying.trial, self.project.document.signature
        if name in signature.inputs:
            self.go_to("Data")
        elif trial and name in trial.maps:
            trial.open_layer(name)
        elif signature.main.pixels and name in self.project.graph.steps:
            self.workspace.tell(
                Notice("To look inside a layer, train the network and give it something to try.")
            )
