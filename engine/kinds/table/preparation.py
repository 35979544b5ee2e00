"""From a table's raw columns to numbers."""

from collections.abc import Mapping

import numpy as np

from engine.data.interface import Port
from engine.data.preparation import Feature, Preparation, one_hot
from engine.kinds.table.statistics import CategoryStatistics, ColumnStatistics, NumberStatistics
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.tensor_names import FEATURES, PACKED


def prepare_columns(columns: Mapping[Port, ColumnStatistics], scale: bool) -> Preparation:
    g = Builder("prepare")
    numbers, indices, sizes = [], [], []
    first, last = list[Feature](), list[Feature]()
    for column, statistics in columns.items():
        raw = g.input(column.input, column.dtype, ["batch"])
        if isinstance(statistics, CategoryStatistics):
            indices.append(_category(g, raw, statistics))
            sizes.append(statistics.width)
            last += [(f"{column.name}={value}", 0, 1) for value in statistics.values]
        else:
            scaled = scale or column.type != "number"
            numbers += _number(g, raw, statistics, scaled)
            mean, deviation = (
                (float(statistics.mean), float(statistics.deviation)) if scaled else (0, 1)
            )
            more = ["missing"] if statistics.has_missing else []
            more += [f"{wave} {period}" for period in statistics.periods for wave in ("sin", "cos")]
            first.append((column.name, mean, deviation))
            first += [(f"{column.name}: {each}", 0, 1) for each in more]
    packed = g.Concat(
        *(g.Unsqueeze(each, [1]) for each in [*numbers, *map(g.cast, indices)]), axis=1
    )
    length, width = len(numbers) + len(sizes), len(numbers) + sum(sizes)
    g.output(PACKED, packed, np.float32, ["batch", length])
    g.output(FEATURES, one_hot(g, packed, length, sizes), np.float32, ["batch", width])
    return Preparation(g.model(), (width,), categories=tuple(sizes), features=(*first, *last))


def _number(g: Builder, raw: str, statistics: NumberStatistics, scale: bool) -> list[str]:
    exact = type(statistics.mean)
    present = g.Less(g.Abs(raw), exact(np.inf))
    for mark in statistics.marks:
        present = g.And(present, g.Not(g.Equal(raw, mark)))
    filled = g.Where(present, raw, statistics.median)  # median imputation
    features = [
        g.cast(g.Div(g.Sub(filled, statistics.mean), statistics.deviation) if scale else filled)
    ]
    if statistics.has_missing:  # that a value is missing often tells something
        features.append(g.cast(g.Not(present)))
    for period in statistics.periods:
        turns = g.Div(filled, exact(period))
        angle = g.Mul(g.cast(g.Sub(turns, g.Floor(turns))), 2 * np.pi)
        features += [g.Sin(angle), g.Cos(angle)]
    return features


def _category(g: Builder, raw: str, statistics: CategoryStatistics) -> str:
    return g.LabelEncoder(
        raw,
        domain="ai.onnx.ml",
        keys_strings=list(statistics.index),
        values_int64s=list(statistics.index.values()),
        default_int64=-1,
    )
