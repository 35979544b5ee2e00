"""Partial dependence: the mean answer if every row had one value in a column."""

from typing import cast

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding.columns import Column, show
from engine.data.interface import Port
from engine.inference.model import Model
from engine.onnx_tools.runner import Feed
from engine.project.schema import ColumnType
from engine.runs.records import Dependence

POINTS, MOST_CATEGORIES, MOST_CURVES = 15, 8, 6
TAIL = 0.02
"""The share of values that is left out at either end, where few rows bear the curve out."""


def dependence(model: Model, rows: Feed, port: Port, values: np.ndarray) -> Dependence | None:
    """At some of the column's `values`. None if all of them are missing."""
    written = model.interface.source_schema.format_of(port.name)
    column = Column(port.name, cast(ColumnType, port.type), values, {}, format=written)
    if column.missing.all():
        return None
    grid, size = _grid(column).astype(port.dtype), len(rows[port.input])
    feed = {name: np.tile(each, len(grid)) for name, each in rows.items()}
    measured = model.measure(feed | {port.input: np.repeat(grid, size)})
    means = np.ma.masked_invalid(measured).reshape(len(grid), size, -1).mean(1).filled(0).T
    names, liveliest = model.task.quantities(), np.argsort(-np.ptp(means, axis=1), kind="stable")
    exact = [
        float(str(each)) if column.numeric else each for each in grid
    ]  # 0.1, not 0.10000000149
    return Dependence(
        values=exact if port.type == "number" else [show(column, each) for each in exact],
        ordered=column.numeric,
        curves={names[each]: means[each].tolist() for each in liveliest[:MOST_CURVES]},
    )


def _grid(column: Column) -> np.ndarray:
    if not column.numeric:
        counts = pd.Series(np.where(column.missing, "", column.values), dtype=object).value_counts()
        return np.array(counts.index[:MOST_CATEGORIES], object)
    known = column.values[~column.missing]
    if len(distinct := np.unique(known)) <= POINTS:
        return distinct
    grid = np.unique(np.quantile(known, np.linspace(TAIL, 1 - TAIL, POINTS), method="nearest"))
    if len(grid) < POINTS / 3:  # most rows have one value, so the curve follows the others
        grid = np.unique(np.quantile(distinct, np.linspace(0, 1 - TAIL, POINTS), method="nearest"))
    if column.type == "number":
        return grid
    # Evenly spaced. Whole weeks or days keep a date's cycles from passing for a trend.
    step = (grid[-1] - grid[0]) / (POINTS - 1)
    unit = 7 if step > 3.5 else 1 if step > 0.5 or not (known % 1).any() else step
    return np.arange(grid[0], grid[-1] + step / 2, np.ceil(step / unit) * unit)
