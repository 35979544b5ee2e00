"""From a table's raw columns to numbers."""

from collections.abc import Mapping

import numpy as np

from engine.data.interface import Port
from engine.data.preparation import Embedded, Feature, Preparation, one_hot
from engine.kinds.table.scaling import ranks, robust_deviation, softly_clipped
from engine.kinds.table.statistics import CategoryStatistics, ColumnStatistics, NumberStatistics
from engine.layers import Columns
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.tensor_names import FEATURES, PACKED

Numbers = dict[Port, NumberStatistics]
Categories = dict[Port, CategoryStatistics]


def prepare_columns(
    columns: Mapping[Port, ColumnStatistics], scale: bool, for_embedding: bool = False
) -> Preparation:
    g = Builder("prepare")
    raw = {each: g.input(each.input, each.dtype, ["batch"]) for each in columns}
    numbers, categories = by_type(columns)
    values, features = list[str](), list[Feature]()
    for column, number in numbers.items():
        filled, flags = _imputed(g, raw[column], number)
        scaled = scale or column.type != "number"
        mean, deviation = (number.mean, number.deviation) if scaled else (0, 1)
        values += [_scaled(g, filled, mean, deviation) if scaled else g.cast(filled), *flags]
        features.append((column.name, float(mean), float(deviation)))
        features += [(f"{column.name}: {each}", 0, 1) for each in number.flags]
    for column, category in categories.items():
        values.append(_index(g, raw[column], category.index(category.values), 0, -1))
        features += [(f"{column.name}={value}", 0, 1) for value in category.values]
    packed, sizes = _side_by_side(g, values), tuple(each.width for each in categories.values())
    spread = one_hot(g, packed, len(values), sizes)
    g.output(FEATURES, spread, np.float32, ["batch", len(features)])
    if not for_embedding:
        g.output(PACKED, packed, np.float32, ["batch", len(values)])
        return Preparation(g.model(), (len(features),), categories=sizes, features=(*features,))
    packed = g.Concat(*_for_embedding(g, raw, numbers, categories), axis=1)
    g.output(PACKED, packed, np.float32, ["batch", embedded_columns(columns).width])
    names = Embedded(
        numbers=[each.name for each in numbers],
        flags=[f"{each.name}: {flag}" for each in numbers for flag in numbers[each].flags],
        categories={each.name: categories[each].embedded for each in categories},
    )
    return Preparation(g.model(), (len(features),), embedded=names)


def by_type(columns: Mapping[Port, ColumnStatistics]) -> tuple[Numbers, Categories]:
    return (
        {port: each for port, each in columns.items() if isinstance(each, NumberStatistics)},
        {port: each for port, each in columns.items() if isinstance(each, CategoryStatistics)},
    )


def embedded_columns(columns: Mapping[Port, ColumnStatistics]) -> Columns:
    numbers, categories = by_type(columns)
    return Columns(
        numbers=len(numbers),
        flags=sum(len(each.flags) for each in numbers.values()),
        categories=[1 + len(each.embedded) for each in categories.values()],
    )


def _for_embedding(
    g: Builder, raw: Mapping[Port, str], numbers: Numbers, categories: Categories
) -> list[str]:
    scaled, samples, rest, first = list[str](), list[np.ndarray](), list[str](), 0
    for column, number in numbers.items():
        filled, flags = _imputed(g, raw[column], number)
        deviation = type(number.median)(robust_deviation(number.sample))
        scaled.append(_scaled(g, filled, number.median, deviation))
        samples.append((number.sample - number.median) / deviation)
        rest += flags
    for column, category in categories.items():
        rest.append(_index(g, raw[column], category.index(category.embedded), first + 1, first))
        first += 1 + len(category.embedded)
    parts = [_side_by_side(g, rest)] if rest else []
    if numbers:
        together = _side_by_side(g, scaled)
        parts[:0] = softly_clipped(g, together), ranks(g, together, samples)
    return parts


def _imputed(g: Builder, raw: str, statistics: NumberStatistics) -> tuple[str, list[str]]:
    """The number, with the median where it is missing, and its flags."""
    exact = type(statistics.mean)
    present = g.Less(g.Abs(raw), exact(np.inf))
    for mark in statistics.marks:
        present = g.And(present, g.Not(g.Equal(raw, mark)))
    filled, flags = g.Where(present, raw, statistics.median), []
    if statistics.has_missing:  # that a value is missing often tells something
        flags.append(g.cast(g.Not(present)))
    for period in statistics.periods:
        turns = g.Div(filled, exact(period))
        angle = g.Mul(g.cast(g.Sub(turns, g.Floor(turns))), 2 * np.pi)
        flags += [g.Sin(angle), g.Cos(angle)]
    return filled, flags


def _scaled(g: Builder, value: str, centre: object, deviation: object) -> str:
    return g.cast(g.Div(g.Sub(value, centre), deviation))


def _index(g: Builder, raw: str, index: dict[str, int], first: int, unknown: int) -> str:
    encoded = g.LabelEncoder(
        raw,
        domain="ai.onnx.ml",
        keys_strings=[*index] or [""],  # the operator needs a key
        values_int64s=[first + place for place in index.values()] or [unknown],
        default_int64=unknown,
    )
    return g.cast(encoded)


def _side_by_side(g: Builder, values: list[str]) -> str:
    return g.Concat(*(g.Unsqueeze(each, [1]) for each in values), axis=1)
