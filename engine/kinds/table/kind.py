from typing import Any, cast

import numpy as np

from engine.base.progress import Progress
from engine.data.decoding import times
from engine.data.decoding.cells import typed_number
from engine.data.decoding.columns import Column
from engine.data.interface import Interface, Port
from engine.data.samples import FREE, Inputs, Samples
from engine.data.table_keys import TableKeys
from engine.kinds.base import GONE, Fed, Kind, Rows
from engine.kinds.table.audit import audit_columns
from engine.kinds.table.matching import as_in_training, doubts
from engine.kinds.table.samples import RecordInputs
from engine.kinds.table.suggest import suggested
from engine.project.data import Data
from engine.project.document import Document
from engine.project.schema import InputSchema, Schema

ALL_MISSING = "Every input is missing, so this answer is a guess."
MOST_SHOWN = 30


class Records(Kind):
    name, noun, imported_rank = "table", "row", 1
    tasks = ("classification", "regression", "anomaly")
    has_columns = True

    def claim(self, rows: Rows, each_is: str) -> InputSchema | None:
        names = tuple(each.name for each in rows.features)
        return InputSchema(kind=self.name, form="records", columns=names)

    def read_rows(self, rows: Rows, schema: Schema, progress: Progress) -> Samples:
        known, target = rows.known, rows.target
        kept = rows.features if known.all() else [each.rows(known) for each in rows.features]
        samples = _samples(kept, schema, rows.data, rows.given[known]).label(rows.answers)
        label = ((target.name, target.type),) if target else ()
        named = tuple(schema.needed().items())
        samples.known_by = TableKeys(rows.table, rows.columns, np.flatnonzero(known), named, label)
        samples.findings += audit_columns(
            [c for c in rows.features if c.name not in schema.subjects], target, known
        )
        return samples

    def like(self, samples: Samples, model: Interface, data: Data) -> Inputs | None:
        read = cast(TableKeys, samples.keys)
        feed = self.feed([read.read[each.name] for each in model.ports], model).feed
        formats = {each.name: read.read[each.name].format for each in model.ports}
        return RecordInputs(
            [*model.ports], {n: v[read.rows] for n, v in feed.items()}, formats, data.scale
        )

    def takes(self, model: Interface) -> str:
        return "a table"

    def generate(self, schema: Schema, data: Data, size: int) -> Samples:
        values = np.random.default_rng(0).standard_normal((size, *schema.main.shape), np.float32)
        columns = [
            Column(n, "number", v, {}) for n, v in zip(schema.columns, values.T, strict=True)
        ]
        return _samples(columns, schema, data, np.full(size, FREE))

    def feed(self, columns: list[Column], model: Interface) -> Fed:
        feed, notes = {}, dict[int, str]()
        for port, column in zip(model.ports, columns, strict=True):
            values = as_in_training(column, port)
            notes |= doubts(values, column.missing, port)
            with np.errstate(over="ignore"):
                feed[port.input] = values.astype(port.dtype)
        empty = np.flatnonzero(np.all([each.missing for each in columns], axis=0))
        return Fed(feed, notes | dict.fromkeys(empty.tolist(), ALL_MISSING))

    def illustrate(self, samples: Samples, rows: np.ndarray) -> list[str]:
        inputs = cast(RecordInputs, samples.inputs)
        return [
            ", ".join(
                _shown(each, inputs.values[each.input][row]) for each in inputs.ports[:MOST_SHOWN]
            )
            if row >= 0
            else GONE
            for row in rows
        ]

    def suggest(self, empty: Document, samples: int) -> Document:
        return suggested(empty, samples)

    def port(self, model: Interface) -> tuple[str, str]:
        return "one for each column", "As in the table. NaN or empty text is missing"

    def snippet(self, model: Interface) -> tuple[list[str], list[str]]:
        lines = [f"    {each.input!r}: {_value(each)},{_remark(each)}" for each in model.ports]
        return [], ["inputs = {", *lines, "}"]


def _samples(columns: list[Column], schema: Schema, data: Data, given: np.ndarray) -> Samples:
    """How many features they become is known only once the training set is."""
    records = RecordInputs.of(columns, data.scale)
    return Samples(records, Interface.of(schema, (len(columns),), records.ports), given)


def _shown(port: Port, value: Any) -> str:
    if value == "" or value != value:
        return f"{port.name} missing"
    if port.type == "date":
        return f"{port.name} {np.datetime64(int(value), 'D')}"
    if port.type == "time":
        return f"{port.name} {times.show(float(value))}"
    return f"{port.name} {value}" if port.type == "category" else f"{port.name} {value:g}"


def _value(column: Port) -> str:
    if column.type == "category":
        return f"np.array([{column.example!r}], object)"
    if column.type == "date":
        moment = f'np.array([{column.example or "NaT"!r}], "datetime64[s]")'
        return f'({moment} - np.datetime64(0, "s")) / np.timedelta64(1, "D")'
    read = times.hours if column.type == "time" else typed_number
    number = f"{read(column.example):.15g}" if column.example else "np.nan"
    return f'np.array([{number}], "{column.dtype}")'


def _remark(column: Port) -> str:
    if column.type == "time":
        return "  # hours since midnight"
    return (
        "  # 5 stands for 5%"
        if column.percent
        else f"  # in {column.unit!r}"
        if column.unit
        else ""
    )
