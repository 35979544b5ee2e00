"""A table's columns: what each holds, and the user's say in its type, role and format."""

from collections.abc import Sequence
from functools import partial
from typing import Any, get_args

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QLineEdit, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from engine.base.settings import label_of
from engine.data.summary import ColumnSummary, Summary
from engine.project import edits
from engine.project.data import ColumnChoice, Split
from engine.project.schema import ColumnFormat, ColumnType
from gui.state.notice import Notice
from gui.state.project import Project
from gui.theme import theme
from gui.widgets.basics import Choice, column, label, row
from gui.widgets.form import Form
from gui.widgets.table import Index, TableView

DISTRIBUTION = 4
_FORMAT_FIELDS = {"number": ["unit"], "category": ["verbatim"], "date": ["last_year", "local"]}


class Histograms(QStyledItemDelegate):
    columns: Sequence[ColumnSummary] = ()
    target: str | None = None

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        described, area = self.columns[index.row()], QRectF(option.rect).adjusted(8, 5, -8, -5)
        colour = QColor(theme.colours.accent if described.used else theme.colours.faint)
        colour = QColor(theme.colours.second) if described.name == self.target else colour
        for place, times in enumerate(described.histogram):
            height = max(area.height() * times / max(described.histogram), bool(times))
            painter.fillRect(
                QRectF(area.left() + 5 * place, area.bottom() - height, 4, height), colour
            )


class Columns(QWidget):
    def __init__(self, project: Project) -> None:
        super().__init__()
        self.project = project
        self.target: str | None = None
        self.table, self.histograms = TableView("Columns"), Histograms(self)
        self.table.setItemDelegateForColumn(DISTRIBUTION, self.histograms)
        self.table.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.table.fill_width()
        self.table.selectionModel().currentRowChanged.connect(self._show_column)
        self.name, self.type, self.role, self.missing = (
            label(role="heading"),
            Choice("Type"),
            Choice("Role"),
            QLineEdit(),
        )
        self.name.setMaximumWidth(160)
        self.missing.setPlaceholderText("Values that mean missing, such as 0; -999")
        self.missing.setAccessibleName("Values that mean missing")
        self.type.chosen.connect(lambda kind: self._choose(type=kind))
        self.role.chosen.connect(self._choose_role)
        self.missing.editingFinished.connect(self._mark_missing)
        for choice in (self.type, self.role):
            choice.setMinimumWidth(104)
        self.format = Form(ColumnFormat)
        self.format.edited.connect(self._choose_format)
        self.format.setMaximumWidth(360)
        editors = row(self.name, self.type, self.role, self.missing)
        self.setLayout(column(self.table, editors, self.format))

    @property
    def current(self) -> ColumnSummary:
        return self.histograms.columns[max(self.table.currentIndex().row(), 0)]

    def show_columns(self, summary: Summary) -> None:
        chosen = self.table.currentIndex().row()
        self.target, self.histograms.columns = summary.target, summary.columns
        self.histograms.target = summary.target
        rows = [
            (
                c.name,
                label_of(c.type),
                c.role.capitalize(),
                c.missing,
                "",
                " · ".join(filter(None, [c.read_as, c.spread])),
            )
            for c in summary.columns
        ]
        self.table.show_table(
            [("Column", "Type", "Role", "Missing", "Distribution", "Values"), *rows]
        )
        target = next((at for at, each in enumerate(rows) if each[0] == self.target), 0)
        self.table.selectRow(chosen if 0 <= chosen < len(rows) else target)

    def _show_column(self) -> None:
        described = self.current
        self.name.setText(described.name)
        self.type.offer([(label_of(each), each) for each in get_args(ColumnType)], described.type)
        role = described.role.capitalize()
        roles = dict.fromkeys(["Input", "Target", "Groups", "Left out", role])
        self.role.offer([(each, each) for each in roles], role)
        self.missing.setText("; ".join(described.marks))
        shown = _FORMAT_FIELDS.get(described.type, [])
        self.format.show_values(described.format, self.format.fields.keys() - shown)

    def _choice(self) -> ColumnChoice:
        return self.project.document.data.choice(self.current.name)

    def _choose(self, split: Split | None = None, **values: Any) -> None:
        data = self.project.document.data
        columns = data.columns | {self.current.name: self._choice().changed(**values)}
        self.project.edit(partial(edits.set_data, columns=columns, split=split or data.split))

    def _choose_role(self, role: str) -> None:
        name, split = self.current.name, self.project.document.data.split
        if role == "Target":
            self.project.edit(partial(edits.choose_for_data, target=name))
        elif name == self.target:
            self.project.noticed.emit(Notice("Make another column the target first.", "advice"))
            self._show_column()
        elif role == "Groups":
            self._choose(split.changed(group=name), used=None)
        elif role in ("Input", "Left out"):
            ungrouped = split.changed(group=None if role == "Input" else "")
            self._choose(ungrouped if self.current.role == "groups" else None, used=role == "Input")

    def _choose_format(self, edited: ColumnFormat) -> None:
        self._choose(
            **{n: value for n, value in edited if value != getattr(self.current.format, n)}
        )

    def _mark_missing(self) -> None:
        """What is taken off the list is a value from then on."""
        if self.missing.isModified():
            self.missing.setModified(False)
            listed, choice = (
                [*filter(None, map(str.strip, self.missing.text().split(";")))],
                self._choice(),
            )
            guessed = [each for each in self.current.marks if each not in choice.missing]
            self._choose(
                missing=[each for each in listed if each not in guessed],
                kept=[each for each in (*choice.kept, *guessed) if each not in listed],
            )
