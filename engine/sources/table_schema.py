"""Inferring a table's schema. The user's choices come first, then stored guesses, then new ones."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.base.progress import Progress
from engine.data.decoding.column_formats import guess_format, missing_codes
from engine.data.decoding.column_types import FEW_VALUES, guess_type
from engine.data.decoding.columns import Column, read_column
from engine.data.decoding.date_parts import Parts, add_date, find_parts
from engine.data.decoding.layout import plain_name
from engine.data.decoding.tables import Table
from engine.project.data import Data
from engine.project.schema import ColumnFormat, ColumnType, Schema
from engine.sources import codes, guesses, identifiers
from engine.tasks import TASKS

MOST_CODE_CANDIDATES = 150
"""Wider tables are pixels, spectra or word counts."""
T = TypeVar("T")


class Inference:
    """Each column's type, format and role."""

    def __init__(
        self,
        table: Table,
        own: np.ndarray,
        data: Data,
        earlier: Schema | None,
        renamed: dict[str, str],
        progress: Progress,
    ) -> None:
        """Types are guessed from the `own` rows, so that a test file cannot change them."""
        self.table, self.own, self.data, self.earlier = table, own, data, earlier
        found = table.find_all(earlier.columns) if earlier else {}
        self.before = {name: old for old, name in found.items() if name} | renamed
        """Each column's name in the earlier schema."""
        self.columns: dict[str, Column] = {}
        self.fresh: list[str] = []
        for number, name in enumerate(table.frame):
            progress("Reading the table", 0.5 + number / table.frame.shape[1] / 2)
            self.columns[name] = self._typed(name)
        self.target = self._target()
        self.date_parts = self._join_dates()
        self._find_identifiers()
        self.group = self._group()

    def code_candidates(self) -> list[str]:
        """The columns that only the target can show to be codes."""
        # Where subjects repeat, any number of theirs, such as their age, would pass for a code.
        if self.earlier or self.group or not self.target:
            return []
        return [n for n in self._unnamed_numbers() if len(codes.possible_codes(self.columns[n]))]

    def find_codes(self, training: np.ndarray) -> None:
        """By the target of the `training` rows alone, since a column's type shapes the model."""
        assert self.target
        target, numbers = self.target.rows(training), dict(self.columns)
        for name in self.code_candidates():
            if codes.has_no_order(self.columns[name].rows(training), target):
                self._retype(name, "category")
        self.group = self._group()
        if self.group:  # the rows are split anew, so no other finding stands
            self.columns |= {name: each for name, each in numbers.items() if name != self.group}

    def features(self) -> list[Column]:
        """As the user has chosen, or else those that a network can learn from."""
        joined = (n for n in self.date_parts if self.data.choice(n).used is not False)
        spoken_for = {self.group, *(part for n in joined for part in self.date_parts[n].values())}

        def is_input(column: Column) -> bool:
            if (used := self.data.choice(column.name).used) is not None:
                return used
            named = column.type in ("id", "text") or column.name in spoken_for
            return not (named or column.missing.all())

        found = [c for c in self.columns.values() if c is not self.target and is_input(c)]
        return [
            c for c in found if self.data.choice(c.name).used or not guesses.is_margin(c)
        ] or found

    def task(self) -> str | None:
        """The user's, or the stored guess while the target is the same."""
        earlier, target = self.earlier, self.target
        if self.data.task or not (earlier and target and self.has_earlier_target):
            return self.data.task
        amounts = target.numeric and len(pd.unique(target.values)) > FEW_VALUES
        if amounts and TASKS[earlier.task_name].classifies:
            return None
        return self._stored("task", earlier.task_name)

    @property
    def has_earlier_target(self) -> bool:
        if not (self.earlier and self.target):
            return False
        name = self.earlier.target or ""
        same = plain_name(name) == plain_name(self.target.name)
        return same and self.earlier.columns[name] == self.target.type

    def formats(self, target_has_classes: bool) -> dict[str, ColumnFormat]:
        found = {name: column.format for name, column in self.columns.items()}
        if target_has_classes and self.target and self.target.numeric:
            name = self.target.name
            verbatim = self._format(name, "category").verbatim
            found[name] = self.data.choice(name).over(found[name].changed(verbatim=verbatim))
        return {name: each for name, each in found.items() if each != _PLAIN}

    def chosen(self) -> tuple[str, ...]:
        data = self.data
        return (
            *(name for name in ("target", "task") if getattr(data, name)),
            *(["group"] if data.split.group else []),
            *(f"column {name}" for name, each in data.columns.items() if each.type),
            *(f"format {name}" for name, each in data.columns.items() if each.of_format),
        )

    def _stored(self, what: str, value: T) -> T | None:
        """A choice that the user has since taken back is no guess to keep."""
        return value if self.earlier and what not in self.earlier.chosen else None

    def _cells(self, name: str) -> pd.Series:
        series = self.table.frame[name]
        return series if self.own.all() else series[self.own]

    def _typed(self, name: str) -> Column:
        if chosen := self.data.choice(name).type:
            return self._read(name, chosen)
        old = self.before.get(name)
        if (
            self.earlier
            and old
            and (kind := self._stored(f"column {old}", self.earlier.columns[old]))
        ):
            column = self._read(name, kind)
            if not _has_outgrown(column, self.table.frame[name]):
                return column
        self.fresh.append(name)
        kind = "id" if _is_index(self.table, name) else guess_type(self._cells(name))
        if name in self.table.categories:  # files declare dates as categories too
            many_dates = kind == "date" and self._cells(name).nunique() > FEW_VALUES
            kind = "date" if many_dates else "category"
        return self._read(name, kind)

    def _read(self, name: str, kind: ColumnType) -> Column:
        choice, written = self.data.choice(name), self._format(name, kind)
        column = read_column(self.table.frame[name], kind, self.table.reading, choice.over(written))
        if kind == "number" and (marks := missing_codes(column.values[self.own])):
            written = written.changed(missing=[*dict.fromkeys([*written.missing, *marks])])
            column = replace(column, format=choice.over(written))
        return column

    def _format(self, name: str, kind: ColumnType) -> ColumnFormat:
        """What was guessed before stands. What the cells show only now is added."""
        now, old = guess_format(self._cells(name), kind), self.before.get(name)
        if not (self.earlier and old in self.earlier.formats and self.earlier.columns[old] == kind):
            return now
        stored = self._stored(f"format {old}", self.earlier.formats[old]) or _PLAIN
        return now.changed(**stored.model_dump(exclude_defaults=True, exclude={"last_year"}))

    def _target(self) -> Column | None:
        data, every = self.data, [*self.columns.values()]
        if data.target:
            return self.columns[self.table.named(data.target)]
        if data.task and TASKS[data.task].reconstructs:
            return guesses.optional_target(every, data.table.rows)
        stored = self.earlier and self._stored("target", self.earlier.target)
        name = self.table.find(stored) if stored else None
        return self.columns[name] if name else guesses.target(every, needed=True)

    def _join_dates(self) -> dict[str, Parts]:
        free = {
            name: column
            for name, column in self.columns.items()
            if column is not self.target and self.data.choice(name).used is not False
        }
        found = find_parts(self.table, free)
        for name, parts in self.earlier.date_parts.items() if self.earlier else ():
            own = {role: self.table.find(part) or "" for role, part in parts.items()}
            if free.keys() >= {*own.values()} and not self.table.find(name):
                found[name] = own
        for name, parts in found.items():
            written = {part: self.columns[part].format for part in parts.values()}
            self.columns[name] = add_date(self.table, name, parts, written)
        return found

    def _find_identifiers(self) -> None:
        parts = {part for each in self.date_parts.values() for part in each.values()}
        others = [
            name
            for name, column in self.columns.items()
            if column is not self.target and name not in parts and not self.data.choice(name).type
        ]
        for name in others:
            column = self.columns[name]
            if column.format.masked and identifiers.is_personal(self._read(name, "id")):
                self._retype(name, "id")
            elif name in self.fresh:
                self._retype(name, identifiers.by_name(self._own(column)))
        categories = [self.columns[name] for name in others]
        for name in self._unnamed_numbers():
            if codes.numbers_a_category(self._own(self.columns[name]), map(self._own, categories)):
                self._retype(name, "category")

    def _unnamed_numbers(self) -> list[str]:
        """Those whose type was guessed just now, and that nothing has shown to be codes."""
        parts = {part for each in self.date_parts.values() for part in each.values()}
        names = [n for n in self.fresh if n not in parts and self.columns[n] is not self.target]
        numbers = [name for name in names if self.columns[name].type == "number"]
        return numbers if len(self.columns) <= MOST_CODE_CANDIDATES else []

    def _retype(self, name: str, kind: ColumnType) -> None:
        if kind != self.columns[name].type:
            self.columns[name] = self._read(name, kind)

    def _own(self, column: Column) -> Column:
        return column if self.own.all() else column.rows(self.own)

    def _group(self) -> str | None:
        if (chosen := self.data.split.group) is not None:
            if chosen and not self.table.find(chosen):
                raise InputError(
                    f"There is no column {chosen} to group by. Choose another under Group by, "
                    "or set data.split.group=auto."
                )
            return self.table.find(chosen) if chosen else None

        def is_free(column: Column) -> bool:
            choice = self.data.choice(column.name)
            return column is not self.target and not choice.used and choice.type in (None, "id")

        free = [*filter(is_free, self.columns.values())]
        stored = self.earlier and self._stored("group", self.earlier.group)
        kept = (each for each in free if stored and self.before.get(each.name) == stored)
        found = next(kept, None) if self.has_earlier_target else None
        found = found or identifiers.grouping(free, self.target)
        others = (c for c in self.columns.values() if c is not found and c is not self.target)
        if all(each.type in ("id", "text") or guesses.is_margin(each) for each in others):
            return (
                found.name if found and found.type == "id" else None
            )  # or nothing is left to learn from
        return found.name if found else None


_PLAIN = ColumnFormat()


def _has_outgrown(column: Column, cells: pd.Series) -> bool:
    """Whether its stored type cannot be meant any more. Whole numbers may still be codes."""
    if column.numeric:
        return 2 * len(column.unreadable) > len(cells)
    are_numbers = cells.dtype.kind in "if" and cells.notna().any()
    return bool(are_numbers and (column.type == "text" or (cells.dropna() % 1).any()))


def _is_index(table: Table, name: str) -> bool:
    """Row numbers under no name, as pandas and R write them, also when sorted or filtered."""
    column = table.frame[name]
    unnamed = name == "column_1" and "column_2" not in table.frame and table.frame.shape[1] > 1
    return unnamed and column.dtype.kind == "i" and column.is_unique
