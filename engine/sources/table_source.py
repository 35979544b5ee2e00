"""A table as a source: it is opened once, its schema inferred, and then read by that schema."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.base.progress import Progress
from engine.data.decoding.columns import Column, guess_type, read_column, show
from engine.data.decoding.images import is_image
from engine.data.decoding.layout import plain_name
from engine.data.decoding.tables import Table
from engine.data.samples import TEST, Samples
from engine.kinds import KINDS
from engine.kinds.base import Rows, is_input
from engine.project.data import ColumnChoice, Data
from engine.project.schema import INPUT, ColumnType, Schema
from engine.sources import guesses
from engine.sources.table_files import open_tables
from engine.sources.table_findings import findings, summarise
from engine.tasks import TASKS, Task

PREVIEW_ROWS, PREVIEW_COLUMNS = 100, 200
T = TypeVar("T")


class TableSource:
    def __init__(
        self, data: Data, progress: Progress, most_rows: int | None, like: Schema | None
    ) -> None:
        """With `like`, it is opened as a file to predict is."""
        self.paths = [Path(each) for each in (data.source, data.test_source) if each]
        if is_image(self.paths[0].name):
            raise InputError(
                "One image is too little to learn from. Choose a folder of class folders."
            )
        progress("Reading the table", 0)
        self.table, self.given, self.channels = open_tables(self.paths, data, most_rows, like)
        own_names = self.table.find_all(data.columns)  # next month's file may spell them otherwise
        choices = {own_names[name] or name: each for name, each in data.columns.items()}
        self.data, self.progress = data.changed(columns=choices), progress
        self._columns: dict[tuple[str, ColumnType], Column] = {}

    def infer(self) -> Schema:
        """The user's choices come first, then the stored guesses. Only what is new is guessed."""
        data, table, earlier = self.data, self.table, self._earlier()
        if earlier:
            table.reading = table.reading.changed(dates=earlier.reading.dates)
        columns = self._typed(earlier)
        target = self._target(columns, earlier)
        features = [
            each for each in columns.values() if each is not target and is_input(each, data)
        ]
        each_is, task_name = data.table.rows, data.task
        if earlier and target and _has_target(earlier, target):
            amounts = target.numeric and len(pd.unique(target.values)) > guesses.FEW_VALUES
            if not (amounts and TASKS[earlier.task_name].classifies):
                task_name = task_name or _guessed(earlier, "task", earlier.task_name)
            same_inputs = earlier.main.columns == tuple(each.name for each in features)
            each_is = earlier.reading.rows if same_inputs else each_is
        each_is = guesses.row_kind(features, each_is, self.channels)
        task = TASKS[task_name or guesses.task(target, features, each_is, len(columns) == 1)]
        rows = self._rows(columns, features, target, task)
        layout = next(filter(None, (kind.claim(rows, each_is) for kind in KINDS.values())))
        if not layout.columns:
            raise InputError(
                "No column is left to learn from: all others are ids, free text or unused."
            )
        dated = (columns[name].date_order for name in (*layout.columns, layout.time_column) if name)
        dates = next((each for each in dated if each != "auto"), table.reading.dates)
        chosen = [name for name in ("target", "task") if getattr(data, name)]
        return Schema(
            task_name=task.name,
            inputs={INPUT: layout},
            target=target and target.name,
            columns={name: each.type for name, each in columns.items()},
            reading=table.reading.changed(dates=dates, rows=each_is, sheet=None, header="auto"),
            file_name=self.paths[0].name,
            asked=data.table,
            chosen=(*chosen, *(f"column {n}" for n, each in data.columns.items() if each.type)),
        )

    def read(self, schema: Schema) -> Samples:
        table, data, task = self.table, self.data, TASKS[schema.task_name]
        table.name_like(schema.columns)
        labelled = [schema.target] if schema.target and not task.reconstructs else []
        table.require([*schema.needed(), *labelled], self.paths[0].name)
        if table.reading.dates == "auto":
            table.reading = table.reading.changed(dates=schema.reading.dates)
        types = {name: kind for name, kind in schema.columns.items() if name in table.frame}
        columns = {name: self._column(name, kind) for name, kind in types.items()}
        target = columns.get(schema.target or "")
        features = [columns[name] for name in schema.needed() if name != schema.target]
        rows = self._rows(columns, features, target and self._as_target(target, task), task)
        found = list(findings(rows))
        if data.split.group and not task.in_time:
            groups = self._named(columns, data.split.group).values[rows.known]
            rows = replace(rows, groups=pd.factorize(groups, use_na_sentinel=False)[0])
        samples = KINDS[schema.main.kind].read_rows(rows, schema, self.progress)
        if samples.groups is None:
            samples.groups = rows.groups
        if target and rows.target and not target.numeric:
            columns = columns | {target.name: rows.target}
        shown, used = [*columns.values()], {each.name for each in features}
        samples.findings, samples.sheets = found + samples.findings, table.sheets
        samples.columns = [summarise(c, rows.missing(c), c.name in used) for c in shown]
        samples.preview = [
            [show(column, column.values[row]) for column in shown[:PREVIEW_COLUMNS]]
            for row in range(min(PREVIEW_ROWS, len(table.frame)))
        ]
        return samples

    def labelled(self, schema: Schema) -> Schema:
        """For a model that was imported without data: the target is guessed, the rest go by place."""
        own, wanted = self.infer(), schema.main.columns
        others = [name for name in own.columns if name != own.target]
        others = others if len(others) == len(wanted) else [*own.main.columns]
        if len(others) != len(wanted) or not own.target:
            raise InputError(
                f"The model takes {len(wanted):,} columns and needs a target beside them, "
                f"but {self.paths[0].name} has {len(own.columns):,} in all."
            )
        self.table.frame = self.table.frame[[*others, own.target]].set_axis(
            [*wanted, "target"], axis=1
        )
        self._columns.clear()
        return schema.changed(
            target="target", columns=schema.columns | {"target": own.columns[own.target]}
        )

    def _earlier(self) -> Schema | None:
        """The stored schema, if it is about this table or more of the same."""
        earlier, table = self.data.source_schema, self.table
        if not earlier or not earlier.columns or earlier.asked != self.data.table:
            return None
        shared = sum(map(bool, table.find_all(earlier.columns).values()))
        named = table.has_header and self.paths[0].suffix.lower() != ".npz"
        same_file = earlier.file_name == self.paths[0].name and shared == table.frame.shape[1]
        return earlier if 2 * shared > len(earlier.columns) and (named or same_file) else None

    def _typed(self, earlier: Schema | None) -> dict[str, Column]:
        """Types are guessed without a test file's rows, so that it cannot change them."""
        table, own, columns = self.table, self.given != TEST, {}
        found = table.find_all(earlier.columns).items() if earlier else ()
        known = {
            n: _guessed(earlier, f"column {old}", earlier.columns[old])
            for old, n in found
            if earlier
        }
        for number, name in enumerate(table.frame):
            self.progress("Reading the table", 0.5 + number / table.frame.shape[1] / 2)
            chosen = self.data.columns.get(name, ColumnChoice()).type
            column = self._column(name, kind) if (kind := chosen or known.get(name)) else None
            if not column or (not chosen and _has_outgrown(column, table.frame[name])):
                series = table.frame[name] if own.all() else table.frame[name][own]
                column = self._column(name, "id" if _is_index(table, name) else guess_type(series))
            columns[name] = column
        return columns

    def _target(self, columns: dict[str, Column], earlier: Schema | None) -> Column | None:
        data, every = self.data, [*columns.values()]
        if data.target:
            return self._named(columns, data.target)
        if data.task and TASKS[data.task].reconstructs:
            return guesses.optional_target(every, data.table.rows)
        stored = earlier and _guessed(earlier, "target", earlier.target)
        name = self.table.find(stored) if stored else None
        return columns[name] if name else guesses.target(every, needed=True)

    def _as_target(self, target: Column, task: type[Task]) -> Column:
        """As classes or as numbers."""
        if task.classifies and target.type == "id" and len({*target.values}) == len(target.values):
            raise InputError(
                f"{target.name} is different in every row, so it has no classes to learn."
            )
        if task.target_type == "category" and target.numeric:
            return self._column(target.name, "category")
        if task.target_type == "number" and target.type != "number":
            raise InputError(
                f"For {task.name} the target must hold numbers, and {target.name} does not."
            )
        if not target.numeric and "+" in target.values:  # then a minus is no missing value
            minus = self.table.frame[target.name].str.strip() == "-"
            return replace(target, values=np.where(minus, "-", target.values))
        return target

    def _rows(
        self,
        columns: dict[str, Column],
        features: list[Column],
        target: Column | None,
        task: type[Task],
    ) -> Rows:
        source = (self.given, self.data, self.paths, self.channels)
        return Rows(self.table, columns, features, target, task, *source)

    def _column(self, name: str, kind: ColumnType) -> Column:
        if (name, kind) not in self._columns:
            self._columns[name, kind] = read_column(
                self.table.frame[name], kind, self.table.reading
            )
        return self._columns[name, kind]

    def _named(self, columns: dict[str, Column], name: str) -> Column:
        if (found := self.table.find(name)) not in columns:
            names = ", ".join(list(columns)[:30]) + (", …" if len(columns) > 30 else "")
            raise InputError(f"There is no column {name}. The columns are {names}.")
        return columns[str(found)]


def _guessed(schema: Schema, what: str, value: T) -> T | None:
    """A choice that the user has since taken back is no guess to keep."""
    return None if what in schema.chosen else value


def _has_outgrown(column: Column, cells: pd.Series) -> bool:
    """Whether its stored type cannot be meant any more. Whole numbers may still be codes."""
    if column.numeric:
        return 2 * len(column.unreadable) > len(cells)
    are_numbers = cells.dtype.kind in "if" and cells.notna().any()
    return bool(are_numbers and (column.type == "text" or (cells.dropna() % 1).any()))


def _has_target(schema: Schema, target: Column) -> bool:
    name = schema.target or ""
    return plain_name(name) == plain_name(target.name) and schema.columns[name] == target.type


def _is_index(table: Table, name: str) -> bool:
    """Row numbers under no name, as pandas and R write them, also when sorted or filtered."""
    column = table.frame[name]
    unnamed = name == "column_1" and "column_2" not in table.frame and table.frame.shape[1] > 1
    return unnamed and column.dtype.kind == "i" and column.is_unique
