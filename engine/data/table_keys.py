"""The keys of a table's rows. Runs store them, so the way they are made must never change."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding.cells import spelling
from engine.data.decoding.column_formats import guess_format
from engine.data.decoding.columns import Column, read_column
from engine.data.decoding.layout import plain_name
from engine.data.decoding.tables import Table
from engine.data.keys import KeyColumns, mixed
from engine.project.schema import ColumnFormat, ColumnType

ROW_NUMBER: tuple[str, ColumnType] = ("", "number")
"""Stands in for the date of a series that has none."""
LOOKED_AT = 5000
MOST_DETAILS = 15


@dataclass
class TableKeys:
    table: Table
    read: dict[str, Column]
    """The columns that have been read already."""
    rows: np.ndarray
    """Each sample's row in the table."""
    columns: KeyColumns
    target: KeyColumns = ()
    _made: dict[KeyColumns, np.ndarray] = field(default_factory=dict, init=False)

    @cached_property
    def telling(self) -> bool:
        """Whether a new row, its cells drawn independently, is unlikely to equal an old one."""
        coincidences = float(len(self.rows))
        for column in self.columns:
            if (coincidences := coincidences * self._chance_of_equals(column)) < 1:
                return True
        return False

    @cached_property
    def identifier(self) -> KeyColumns:
        others = [(c.name, c.type) for c in self.read.values() if c.type in ("id", "text")]
        unique = (each for each in others if self._chance_of_equals(each) * len(self._few) < 0.05)
        return tuple(islice(unique, 1))

    @cached_property
    def details(self) -> KeyColumns:
        named = [each for each in self.columns if each != ROW_NUMBER][:200]
        return (*sorted(named, key=self._chance_of_equals)[:MOST_DETAILS], *self.target)

    def by(self, columns: KeyColumns) -> np.ndarray | None:
        if columns not in self._made:
            found = self.table.find_all(name for name, _ in columns if name)
            if not columns or None in found.values():
                return None
            keys = np.zeros(len(self.rows), np.uint64)
            for name, kind in sorted(columns, key=lambda column: plain_name(column[0])):
                cells = self._cells(found.get(name) or "", kind, self.rows)
                keys = mixed(keys, cells ^ _hashed([plain_name(name)]))
            self._made[columns] = keys
        return self._made[columns]

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, rows=self.rows[rows])

    def column(self, name: str, kind: ColumnType) -> Column:
        """In no format but its units, so that a key outlasts a change of the format."""
        series, column = self.table.frame[name], self.read.get(name)
        if not column or column.type != kind:
            return read_column(
                series, kind, self.table.reading, ColumnFormat(unit=guess_format(series, kind).unit)
            )
        plain = ColumnFormat(**column.format.model_dump(include={"unit", "currency", "missing"}))
        return (
            column
            if column.format == plain
            else read_column(series, kind, self.table.reading, plain)
        )

    @property
    def _few(self) -> np.ndarray:
        return self.rows[:: len(self.rows) // LOOKED_AT + 1]

    def _chance_of_equals(self, column: tuple[str, ColumnType]) -> float:
        counts, size = (
            np.unique(self._cells(*column, self._few), return_counts=True)[1],
            len(self._few),
        )
        return float((counts * (counts - 1)).sum() / max(size * (size - 1), 1))

    def _cells(self, name: str, kind: ColumnType, rows: np.ndarray) -> np.ndarray:
        """Without what a spreadsheet changes: last digits, seconds, letter case, leading zeros."""
        values = self.column(name, kind).values[rows] if name else rows.astype(float)
        if values.dtype == object:
            codes, texts = pd.factorize(values)
            plain = (
                text.lstrip("0") or "0" if text.isdecimal() else spelling(text) for text in texts
            )
            return np.asarray(_hashed([*plain])[codes])
        values = np.rint(values * 86_400) // 60 if kind == "date" else values
        with np.errstate(over="ignore"):
            values = np.where(values == np.floor(values), values, values.astype(np.float32)) + 0.0
        bits = np.where(np.isnan(values), np.inf, values).view(np.uint64)
        return np.asarray(bits ^ (bits >> np.uint64(29)))


def _hashed(texts: list[str]) -> np.ndarray:
    return np.asarray(pd.util.hash_array(np.array(texts, object), categorize=False))
