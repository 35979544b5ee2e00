from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPoint, Qt
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from engine.base.spreadsheet import as_csv
from engine.base.storage import write_file
from engine.results.tables import Grid, shown
from gui.widgets.basics import ask_to_save, tooltip

Index = QModelIndex | QPersistentModelIndex
TOP = QModelIndex()
ROW_HEIGHT = 28
_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter
    for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)


def _text(cell: object) -> str:
    """Scores all get four decimals, so that a column of them lines up."""
    is_score = isinstance(cell, float) and (cell == 0 or 0.01 <= abs(cell) <= 1)
    return f"{cell:.4f}" if is_score else shown(cell)


class GridModel(QAbstractTableModel):
    table: Grid = [()]

    def rowCount(self, parent: Index = TOP) -> int:
        return len(self.table) - 1

    def columnCount(self, parent: Index = TOP) -> int:
        return len(self.table[0])

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return _text(self.table[index.row() + 1][index.column()])
        if role == Qt.ItemDataRole.ToolTipRole:  # a long cell may have been shortened
            text = _text(self.table[index.row() + 1][index.column()])
            return tooltip(text) if len(text) > 20 else None
        return self._side(index.column()) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.table[0]):
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return str(self.table[0][section])
        return self._side(section) if role == Qt.ItemDataRole.TextAlignmentRole else None

    def _side(self, column: int) -> Qt.AlignmentFlag:
        return (
            _RIGHT
            if any(isinstance(row[column], int | float) for row in self.table[1:4])
            else _LEFT
        )


class TableView(QTableView):
    """Shows a table whose first row is its header, and saves it as CSV from its menu."""

    def __init__(self, name: str, fitted: bool = False) -> None:
        """A fitted table is as tall as its rows."""
        super().__init__()
        self.rows, self.fitted = GridModel(self), fitted
        self.filling: int | None = None
        self.setModel(self.rows)
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.horizontalHeader().setHighlightSections(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._menu)

    def fill_width(self, column: int = -1) -> None:
        """That column takes the room that is left, and shortens its text to fit."""
        self.filling = column

    def show_table(self, table: Grid) -> None:
        self.rows.beginResetModel()
        self.rows.table = table
        self.rows.endResetModel()
        header, measure = self.horizontalHeader(), self.fontMetrics().horizontalAdvance
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        # Measured here, because Qt's own fitting asks Python about every cell many times.
        for index, cells in enumerate(zip(*table[:20], *table[-1:], strict=True)):
            self.setColumnWidth(index, min(max(measure(_text(c)) for c in cells) + 22, 420))
        if self.filling is not None and table[0]:
            header.setSectionResizeMode(
                self.filling % len(table[0]), QHeaderView.ResizeMode.Stretch
            )
        if self.fitted:
            self.setFixedHeight(ROW_HEIGHT * len(table) + 14)

    def _menu(self, place: QPoint) -> None:
        menu = QMenu(self)
        menu.addAction("Save as CSV…", self._save)
        menu.popup(self.viewport().mapToGlobal(place))

    def _save(self) -> None:
        if path := ask_to_save(
            self, "Save the table", Path(f"{self.accessibleName()}.csv"), "CSV (*.csv)"
        ):
            write_file(path, as_csv(self.rows.table))
