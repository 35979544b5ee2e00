"""A table's rows as samples."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import floor, log10

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding.cells import spelling
from engine.data.decoding.columns import Column, show
from engine.data.interface import Port
from engine.data.preparation import Preparation
from engine.data.samples import Inputs, in_chunks, pack
from engine.kinds.table.preparation import prepare_columns
from engine.kinds.table.statistics import MOST_CATEGORIES, ColumnStatistics, learn
from engine.onnx_tools.runner import Feed
from engine.project.data import ColumnChoice, Data

_OUTPUT_NAMES = {"probabilities", "familiar", "prediction", "score", "anomalous", "threshold"}
_INNER_NAMES = ("prepare", "network", "keras", "answer", "familiar", "view", "verdict")


@dataclass
class RecordInputs(Inputs):
    ports: list[Port]
    values: Feed
    data: Data

    @classmethod
    def of(cls, columns: list[Column], data: Data) -> RecordInputs:
        taken = {column.name for column in columns} | _OUTPUT_NAMES
        inputs = [_port(column, taken) for column in columns]
        pairs = zip(inputs, columns, strict=True)
        return cls(inputs, {i.input: c.values.astype(i.dtype, copy=False) for i, c in pairs}, data)

    def raw(self, rows: np.ndarray) -> Iterator[Feed]:
        for chunk in in_chunks(rows, len(self.ports)):
            yield {name: values[chunk] for name, values in self.values.items()}

    def shape(self, rows: np.ndarray) -> tuple[int, ...]:
        return (sum(statistics.width for statistics in self._statistics(rows).values()),)

    def fit(self, rows: np.ndarray) -> Preparation:
        return prepare_columns(self._statistics(rows), self.data.scale)

    def packed(self, preparation: Preparation) -> np.ndarray:
        return pack(preparation, self.raw(np.arange(len(self.values[self.ports[0].input]))))

    def take(self, rows: np.ndarray) -> RecordInputs:
        return RecordInputs(self.ports, {n: v[rows] for n, v in self.values.items()}, self.data)

    def fingerprints(self) -> np.ndarray:
        frame = pd.DataFrame({name: _comparable(v) for name, v in self.values.items()})
        return np.asarray(pd.util.hash_pandas_object(frame, index=False))

    def _statistics(self, rows: np.ndarray) -> dict[Port, ColumnStatistics]:
        chosen, plain = self.data.columns, ColumnChoice()
        return {
            each: learn(each, self.values[each.input][rows], chosen.get(each.name, plain).missing)
            for each in self.ports
        }


def _comparable(values: np.ndarray) -> pd.Series:
    if values.dtype == object:
        codes, texts = pd.factorize(values)
        values = np.array([*map(spelling, texts)], object)[codes]
    return pd.Series(values, dtype=values.dtype)


def _port(column: Column, taken: set[str]) -> Port:
    name = column.name
    if name in _OUTPUT_NAMES or ("/" in name and name.startswith(_INNER_NAMES)):
        while name in taken:
            name = f"input_{name}"
        taken.add(name)
    if not column.numeric:
        counts = pd.Series(column.values, dtype=object).value_counts().drop("", errors="ignore")
        choices = tuple(counts.index[:MOST_CATEGORIES])
        example = choices[0] if choices else ""
        return Port(
            name=column.name, input=name, type="category", dtype="object", example=example,
            choices=tuple(sorted(choices)),
        )  # fmt: skip
    few = column.values[:5000][~column.missing[:5000]]
    # float32 keeps seven digits, too few where values differ only beyond those.
    spread = float(np.ptp(few)) if len(few) else 0
    fine = column.type == "number" and np.abs(few).max(initial=0) <= min(
        2**24, 1e4 * spread or np.inf
    )
    return Port(
        name=column.name,
        input=name,
        type="date" if column.type == "date" else "number",
        dtype="float32" if fine else "float64",
        example=show(column, np.sort(few)[len(few) // 2]) + ("%" if column.percent else "")
        if len(few)
        else "",
        percent=column.percent,
        reach=_reach(column) if len(few) else None,
    )


def _reach(column: Column) -> tuple[float, float]:
    """The range, and as much again on either side. Dates may lie ten years further."""
    low, high = float(np.nanmin(column.values)), float(np.nanmax(column.values))
    width = min(high - low + 3650 * (column.type == "date") or abs(high) or 1, 1e300)
    digits = 1 - floor(log10(width))
    return round(max(low - width, -1e300), digits), round(min(high + width, 1e300), digits)
