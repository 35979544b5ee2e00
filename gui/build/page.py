from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QSplitter, QWidget

from engine.export.code import IMPORTS, model_lines
from engine.results.tables import layer_table
from gui.build.inspector import Inspector
from gui.build.training_panel import TrainingPanel
from gui.canvas.palette import Palette
from gui.canvas.view import Canvas
from gui.state.data import DataState
from gui.state.notice import Notice
from gui.state.selection import Selection
from gui.state.training import TrainingState
from gui.theme import font
from gui.trying.panel import TryPanel
from gui.widgets.basics import STRETCH, Tabs, button, column, holder, row, rule, scrolled
from gui.widgets.callout import Callout
from gui.widgets.code import CodeView
from gui.widgets.table import TableView


class BuildPage(QSplitter):
    def __init__(self, selection: Selection, training: TrainingState, data: DataState) -> None:
        super().__init__()
        self.selection, self.project = selection, selection.project
        self.layers, self.canvas = Palette(), Canvas(selection, training)
        self.inspector, self.training_panel = Inspector(selection), TrainingPanel(training)
        self.trying = TryPanel(training, data)
        self.code, self.summary = CodeView("Keras code", wrap=True), TableView("Layers")
        self.summary.fill_width(0)
        self.summary.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # names end in their number
        self.summary.setFont(font(12))
        self.no_maps = Callout()
        self.no_maps.setStyleSheet("Callout { border-radius: 0 }")
        self.views = Tabs(["Diagram", "Summary", "Code"])
        self.copy = button(
            "Copy", lambda: QGuiApplication.clipboard().setText(self.code.toPlainText()), "tab"
        )
        middle = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self.views.switched.connect(lambda: middle.setSizes([400, 600, 600]))
        for each in (self.canvas, self.summary, self.code):
            middle.addWidget(each)
        bar = row(
            self.views,
            STRETCH,
            self.copy,
            button("Fit", self.canvas.fit, "tab", "Show the whole network"),
            margin=4,
            spacing=0,
        )
        settings = column(self.inspector, rule(), self.training_panel, spacing=0)
        settings.setStretch(2, 1)
        side = scrolled(settings, 310)
        centre = column(middle, self.no_maps, rule(), bar, spacing=0)
        centre.setStretch(0, 1)
        self.layers.setMinimumWidth(170)
        panes: list[QWidget] = [
            self.layers,
            holder(centre),
            side,
            scrolled(column(self.trying), 250),
        ]
        for index, pane in enumerate(panes):
            self.addWidget(pane)
            self.setStretchFactor(index, index == 1)
        self.setHandleWidth(1)
        self.setChildrenCollapsible(False)
        self.setSizes([204, 464, 334, 275])
        self.layers.picked.connect(selection.add)
        selection.changed.connect(lambda: side.ensureVisible(0, 0) if selection.layers else None)
        scrolled_to = (
            self.canvas.verticalScrollBar().valueChanged
        )  # maps are made for what is in view
        for signal in (self.trying.answered, self.project.changed, scrolled_to):
            signal.connect(self._show_maps)
        for signal in (self.views.switched, self.project.changed, selection.changed):
            signal.connect(self._show_view)

    def _show_maps(self) -> None:
        """Where there is something to try but no map of it, the canvas says how to get them."""
        trial, tried = self.trying.trial, self.trying.tried
        maps = trial.drawn_maps() if trial else {}
        self.canvas.show_maps(maps)
        if maps or not (trial and trial.maps and self.project.document.signature.main.pixels):
            self.no_maps.say(None)
            return
        has_run = tried and not tried.graph and self.project.runs.latest_model()
        remedy = "Choose one of your runs under Try it" if has_run else "Train this network"
        self.no_maps.say(Notice(f"{remedy} to see what each layer makes of the picture."))

    def _show_view(self) -> None:
        view, graph = self.views.current, self.project.graph
        self.summary.setVisible(view == "Summary")
        self.code.setVisible(view == "Code")
        self.copy.setVisible(view == "Code")
        if view == "Summary":
            # Without the type, which is in the name or on the card, it fits a small window.
            self.summary.show_table([(name, *rest) for name, _, *rest in layer_table(graph)])
        elif view == "Code" and graph.misfits.keys() & graph.used:
            self.code.show_code("  # Fix the error on the canvas, and the code appears here.")
        elif view == "Code":
            lines = model_lines(graph)
            marked = [
                number for number, line in enumerate(lines, 3) if line.node in self.selection.ids
            ]
            self.code.show_code("\n".join([IMPORTS, "", *(line.text for line in lines)]), marked)
