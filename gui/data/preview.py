"""The samples themselves: as their kind shows them, and a table's columns and rows."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from engine.data.summary import Summary
from gui.data.columns import Columns
from gui.state.data import DataState
from gui.views.registry import VIEWS
from gui.widgets.basics import STRETCH, Tabs, column, row
from gui.widgets.table import TableView


class Preview(QWidget):
    def __init__(self, data: DataState) -> None:
        super().__init__()
        self.summary: Summary | None = None
        self.columns, self.rows = Columns(data.project), TableView("First rows")
        self.own = {name: each.preview(data) for name, each in VIEWS.items() if each.preview}
        self.views: dict[str, QWidget] = {each.title: each for each in self.own.values()}
        self.views |= {"Columns": self.columns, "Rows": self.rows}
        self.tabs, self.stack = Tabs(list(self.views)), QStackedWidget()
        for view in self.views.values():
            self.stack.addWidget(view)
        self.tabs.switched.connect(self._switch)
        self.setLayout(column(row(self.tabs, STRETCH), self.stack))

    def show_summary(self, summary: Summary) -> None:
        if own := self.own.get(summary.signature.main.kind):
            own.show_summary(summary)
        if summary is self.summary:
            return
        self.summary = summary
        names = [*([own.title] if own else []), *(["Columns", "Rows"] if summary.columns else [])]
        if not self.tabs.buttons[names[0]].isVisibleTo(self):
            self.tabs.current = names[0]
        self.tabs.offer(names)
        if summary.columns:
            self.columns.show_columns(summary)
            heading = [each.name for each in summary.columns[: len(summary.preview[0])]]
            self.rows.show_table([heading, *summary.preview])
        self._switch()

    def _switch(self) -> None:
        self.stack.setCurrentWidget(self.views[self.tabs.current])
