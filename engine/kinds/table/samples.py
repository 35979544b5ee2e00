"""A table's rows as samples."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import floor, log10
from typing import cast

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding.cells import spelling
from engine.data.decoding.columns import Column, show
from engine.data.decoding.quantities import unit_in_words
from engine.data.interface import Interface, Port
from engine.data.preparation import Preparation
from engine.data.samples import Inputs, in_chunks, pack
from engine.kinds.table.background import category_shares, rounded_quantiles
from engine.kinds.table.preparation import embedded_columns, prepare_columns
from engine.kinds.table.statistics import CategoryStatistics, ColumnStatistics, learn
from engine.onnx_tools.runner import Feed
from engine.project.schema import ColumnFormat, ColumnType
from engine.tasks.intervals import HIGH, LOW

_OUTPUT_NAMES = {"probabilities", "familiar", "prediction", "score", "anomalous", "threshold"}
_OUTPUT_NAMES |= {LOW, HIGH}
_INNER_NAMES = ("prepare", "network", "keras", "answer", "familiar", "view", "verdict")


@dataclass
class RecordInputs(Inputs):
    ports: list[Port]
    values: Feed
    formats: dict[str, ColumnFormat]
    scale: bool
    embedded: bool = False

    @classmethod
    def of(cls, columns: list[Column], scale: bool) -> RecordInputs:
        taken = {column.name for column in columns} | _OUTPUT_NAMES
        ports = [_port(column, taken) for column in columns]
        pairs = zip(ports, columns, strict=True)
        values = {p.input: c.values.astype(p.dtype, copy=False) for p, c in pairs}
        return cls(ports, values, {each.name: each.format for each in columns}, scale)

    def described(self, interface: Interface, rows: np.ndarray) -> Interface:
        learned = self._statistics(rows)
        ports = [
            _with_values(p, self.values[p.input][rows], self.formats[p.name], self._known(each))
            for p, each in learned.items()
        ]
        width = sum(each.width for each in learned.values())
        sized = interface.with_main(shape=(width,), columns=embedded_columns(learned))
        return sized.changed(ports=ports)

    def for_embedding(self) -> RecordInputs:
        return self if self.embedded else replace(self, embedded=True)

    def raw(self, rows: np.ndarray) -> Iterator[Feed]:
        for chunk in in_chunks(rows, len(self.ports)):
            yield {name: values[chunk] for name, values in self.values.items()}

    def shape(self, rows: np.ndarray) -> tuple[int, ...]:
        return (sum(statistics.width for statistics in self._statistics(rows).values()),)

    def fit(self, rows: np.ndarray) -> Preparation:
        return prepare_columns(self._statistics(rows), self.scale, self.embedded)

    def packed(self, preparation: Preparation) -> np.ndarray:
        return pack(preparation, self.raw(np.arange(len(self.values[self.ports[0].input]))))

    def take(self, rows: np.ndarray) -> RecordInputs:
        return replace(self, values={n: v[rows] for n, v in self.values.items()})

    def fingerprints(self) -> np.ndarray:
        frame = pd.DataFrame({name: _comparable(v) for name, v in self.values.items()})
        return np.asarray(pd.util.hash_pandas_object(frame, index=False))

    def _known(self, learned: ColumnStatistics) -> set[str]:
        """The spellings of a category that the model tells apart."""
        if not isinstance(learned, CategoryStatistics):
            return set()
        return {*learned.index(learned.embedded if self.embedded else learned.values)}

    def _statistics(self, rows: np.ndarray) -> dict[Port, ColumnStatistics]:
        return {
            each: learn(each, self.values[each.input][rows], self.formats[each.name])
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
        return Port(name=column.name, input=name, type="category", dtype="object")
    few = column.values[:5000][~np.isnan(column.values[:5000])]
    # float32 keeps seven digits, too few where values differ only beyond those.
    spread = float(np.ptp(few)) if len(few) else 0
    fine = column.type != "date" and np.abs(few).max(initial=0) <= min(
        2**24, 1e4 * spread or np.inf
    )
    return Port(
        name=column.name,
        input=name,
        type=column.type,
        dtype="float32" if fine else "float64",
        percent=column.percent,
        unit=unit_in_words(column.format.unit) if column.type == "number" else "",
    )


def _with_values(port: Port, values: np.ndarray, written: ColumnFormat, known: set[str]) -> Port:
    """With what the training rows show of it. Nothing of the others may reach a model."""
    if port.type == "category":
        counts = pd.Series(values, dtype=object).value_counts().drop("", errors="ignore")
        choices = [text for text in counts.index if text in known]
        port = port.changed(background=category_shares(values, {*choices}))
        return port.changed(example=next(iter(choices), ""), choices=sorted(choices))
    kind = cast(ColumnType, port.type)
    column = Column(port.name, kind, values, {}, format=written)
    if not len(present := values[~column.missing]):
        return port
    few = np.sort(present[:5000])
    example = show(column, float(str(few[len(few) // 2]))) + ("%" if port.percent else "")
    reach = _reach(present, port.type == "date")
    port = port.changed(background=rounded_quantiles(column.numbers, port.type == "date"))
    return port.changed(example=example, reach=reach, complete=len(present) == len(values))


def _reach(values: np.ndarray, are_dates: bool) -> tuple[float, float]:
    """The range, and as much again on either side. Dates may lie ten years further."""
    low, high = float(values.min()), float(values.max())
    width = min(high - low + 3650 * are_dates or abs(high) or 1, 1e300)
    digits = 1 - floor(log10(width))
    return round(max(low - width, -1e300), digits), round(min(high + width, 1e300), digits)
