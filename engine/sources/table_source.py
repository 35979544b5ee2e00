"""A table as a source: it is opened once, its schema inferred, and then read by that schema."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.base.progress import Progress
from engine.data.dataset import divide
from engine.data.decoding.columns import Column, read_column, show
from engine.data.decoding.date_parts import read_named
from engine.data.decoding.images import is_image
from engine.data.decoding.totals import subtotals
from engine.data.samples import TEST, Samples
from engine.data.subjects import subject_keys
from engine.data.summary import Finding
from engine.kinds import KINDS
from engine.kinds.base import Rows
from engine.project.data import Data
from engine.project.schema import INPUT, Schema
from engine.sources import guesses, renaming
from engine.sources.identifiers import has_repeats, names_subjects
from engine.sources.table_files import open_tables
from engine.sources.table_findings import findings, summarise
from engine.sources.table_schema import Inference
from engine.tasks import TASKS, Task

PREVIEW_ROWS, PREVIEW_COLUMNS = 100, 200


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
        self.inferred: tuple[Schema, dict[str, Column]] | None = None
        """With its columns, so that they are read only once."""
        self.former_names: dict[str, tuple[str, ...]] = {}
        self.changes: list[Finding] = []
        """Since the stored schema."""

    def infer(self) -> Schema:
        data, table, earlier = self.data, self.table, self._earlier()
        renamed = dict[str, str]()
        if earlier:
            table.reading = table.reading.changed(dates=earlier.reading.dates)
            renamed = renaming.renamed(table, earlier)
            self.former_names = renaming.former_names(table, earlier, renamed)
            self.data = data = renaming.following(data, self.former_names)
        stored = data.source_schema
        is_own = stored and (stored.file_name, stored.asked) == (self.paths[0].name, data.table)
        if stored and stored.columns and (earlier or is_own):
            self.changes = renaming.changes(table, stored, renamed)
        found = Inference(table, self.given != TEST, data, earlier, renamed, self.progress)
        schema = self._schema(found)
        if schema.main.form == "records" and found.code_candidates():
            with suppress(InputError):  # data that cannot be split is refused when it is read
                found.find_codes(self._training_rows(schema, found.columns))
                schema = self._schema(found)
        self.inferred = schema, found.columns
        return schema

    def read(self, schema: Schema) -> Samples:
        table, columns = self.table, self._columns(schema)
        target, rows = columns.get(schema.target or ""), self._rows_by(schema, columns)
        found = [*self.changes, *findings(rows, schema)]
        rows = replace(rows, groups=self._groups(rows, schema))
        samples = KINDS[schema.main.kind].read_rows(rows, schema, self.progress)
        if samples.groups is None:
            samples.groups = rows.groups
        if target and rows.target and not target.numeric:
            columns = columns | {target.name: rows.target}
        shown, used = [*columns.values()], {each.name for each in rows.features}
        samples.findings, samples.sheets = found + samples.findings, table.sheets
        samples.columns = [summarise(c, table.frame[c.name], schema, c.name in used) for c in shown]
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
        self.inferred = None
        return schema.changed(
            target="target", columns=schema.columns | {"target": own.columns[own.target]}
        )

    def _schema(self, found: Inference) -> Schema:
        data, table, earlier = self.data, self.table, found.earlier
        columns, target, features = found.columns, found.target, found.features()
        each_is = data.table.rows
        if (
            earlier
            and found.has_earlier_target
            and earlier.main.columns == tuple(each.name for each in features)
        ):
            each_is = earlier.reading.rows
        each_is = guesses.row_kind(features, each_is, self.channels)
        task = TASKS[found.task() or guesses.task(target, features, each_is, len(columns) == 1)]
        rows = self._rows(columns, features, target, task)
        layout = next(filter(None, (kind.claim(rows, each_is) for kind in KINDS.values())))
        if not layout.columns:
            raise InputError(
                "No column is left to learn from: all others are ids, free text or unused."
            )
        used = [*layout.columns, layout.time_column]
        used += [part for each in found.date_parts.values() for part in each.values()]
        dated = (columns[name].date_order for name in used if name)
        dates = next((each for each in dated if each != "auto"), table.reading.dates)
        subjects = [c.name for c in columns.values() if c is not target and names_subjects(c)]
        group = None if task.in_time else found.group
        if layout.form == "files" and data.split.group is None:  # beside a photo, none is an input
            group = group or next((n for n in subjects if has_repeats(columns[n])), None)
        return Schema(
            task_name=task.name,
            inputs={INPUT: layout},
            target=target and target.name,
            columns={name: each.type for name, each in columns.items()},
            formats=found.formats(task.target_type == "category"),
            date_parts=found.date_parts,
            former_names=self.former_names,
            has_subtotals=self._subtotals(columns).any(),
            group=group,
            subjects=subjects if layout.form == "records" else (),
            reading=table.reading.changed(dates=dates, rows=each_is, sheet=None, header="auto"),
            file_name=self.paths[0].name,
            asked=data.table,
            chosen=found.chosen(),
        )

    def _training_rows(self, schema: Schema, columns: dict[str, Column]) -> np.ndarray:
        rows = self._rows_by(schema, columns)
        samples = KINDS[schema.main.kind].read_rows(rows, schema, self.progress)
        return np.asarray(np.flatnonzero(rows.known)[divide(samples, self.data).sets.training])

    def _rows_by(self, schema: Schema, columns: dict[str, Column]) -> Rows:
        target, task = columns.get(schema.target or ""), TASKS[schema.task_name]
        features = [columns[name] for name in schema.needed() if name != schema.target]
        rows = self._rows(columns, features, target and self._as_target(target, schema), task)
        return replace(rows, totals=self._subtotals(columns)) if schema.has_subtotals else rows

    def _earlier(self) -> Schema | None:
        """The stored schema, if it is about this table or more of the same."""
        earlier, table = self.data.source_schema, self.table
        if not earlier or not earlier.columns or earlier.asked != self.data.table:
            return None
        shared = sum(map(bool, table.find_all(earlier.columns).values()))
        named = table.has_header and self.paths[0].suffix.lower() != ".npz"
        same_file = earlier.file_name == self.paths[0].name and shared == table.frame.shape[1]
        return earlier if 2 * shared > len(earlier.columns) and (named or same_file) else None

    def _columns(self, schema: Schema) -> dict[str, Column]:
        """Those of the schema that the table has, which must be all that are needed."""
        if self.inferred and self.inferred[0] is schema:
            return self.inferred[1]
        table, labelled = self.table, schema.target and not TASKS[schema.task_name].reconstructs
        table.name_like(schema.columns)
        needed = schema.written(
            [*schema.needed(), *([schema.target] if schema.target and labelled else [])]
        )
        table.require(needed, self.paths[0].name)
        if table.reading.dates == "auto":
            table.reading = table.reading.changed(dates=schema.reading.dates)
        chosen = {
            name: each.over(schema.format_of(name)) for name, each in self.data.columns.items()
        }
        schema = schema.changed(formats=schema.formats | chosen)
        there = (
            n for n in schema.columns if all(part in table.frame for part in schema.written([n]))
        )
        return {name: read_named(table, schema, name) for name in there}

    def _subtotals(self, columns: dict[str, Column]) -> np.ndarray:
        return subtotals(
            self.table.frame, [c.values for c in columns.values() if c.type == "number"]
        )

    def _groups(self, rows: Rows, schema: Schema) -> np.ndarray | None:
        wanted = schema.group or self.data.split.group
        name = self.table.find(wanted) if wanted else None
        if rows.task.in_time or name not in rows.columns:
            return None
        names = rows.columns[name].values[rows.known]
        if not schema.group:  # as format 1 told them apart
            return np.asarray(pd.factorize(names, use_na_sentinel=False)[0])
        return subject_keys(names)

    def _as_target(self, target: Column, schema: Schema) -> Column:
        """As classes or as numbers."""
        task = TASKS[schema.task_name]
        if task.classifies and target.type == "id" and len({*target.values}) == len(target.values):
            raise InputError(
                f"{target.name} is different in every row, so it has no classes to learn."
            )
        if task.target_type == "category" and target.numeric:
            written = self.data.choice(target.name).over(schema.format_of(target.name))
            return read_column(
                self.table.frame[target.name], "category", self.table.reading, written
            )
        if task.target_type == "number" and target.type not in ("number", "time"):
            raise InputError(
                f"For {task.name} the target must hold numbers, and {target.name} does not."
            )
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
