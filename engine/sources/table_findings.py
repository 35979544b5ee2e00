"""What the Data page shows and says of any table."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.data.decoding.columns import Column, show
from engine.data.decoding.date_numbers import as_days, may_be_day_numbers
from engine.data.summary import ColumnSummary, Finding
from engine.kinds.base import Rows
from engine.layers.base import count
from engine.project.data import ColumnChoice, Data
from engine.sources import guesses

BARS = 16
LOOKED_AT = 20_000


def summarise(column: Column, missing: np.ndarray, used: bool) -> ColumnSummary:
    every = len(missing) // LOOKED_AT + 1
    values = column.values[::every][~missing[::every]]
    histogram, spread = np.zeros(0, int), ""
    if len(values) and column.numeric:
        low, high = np.nanmin(column.values[~missing]), np.nanmax(column.values[~missing])
        bars = ((values / 2 - low / 2) / (high / 2 - low / 2 or 1) * BARS).astype(int)
        histogram = np.bincount(np.minimum(bars, BARS - 1), minlength=BARS)
        ends = [
            f"{end:.6g}" if column.type == "number" else show(column, end) for end in (low, high)
        ]
        spread = " to ".join(ends)
    elif len(values):
        counts = pd.Series(values, dtype=object).value_counts()
        histogram = counts.to_numpy()[:BARS]
        spread = ", ".join(text[:30] for text in counts.index[:3]) + (
            ", …" if len(counts) > 3 else ""
        )
    return ColumnSummary(
        name=column.name,
        type=column.type,
        missing=int(missing.sum()),
        used=used,
        histogram=tuple(histogram.tolist()),
        spread=spread,
    )


def unreadable_cells(columns: list[Column]) -> Iterator[Finding]:
    for column in [each for each in columns if each.unreadable][:20]:
        row, text = next(iter(column.unreadable.items()))
        message = (
            f"{column.name} has {count(len(column.unreadable), 'cell')} with no {column.type}, "
            f"such as “{text[:40]}” in row {row + 1}. These count as missing."
        )
        yield Finding(kind="unreadable", message=message)


def findings(rows: Rows) -> Iterator[Finding]:
    table, target, known, features = rows.table, rows.target, rows.known, rows.features
    yield from (Finding(kind="left_out", message=note) for note in table.notes)
    if target and not known.any():
        raise InputError(f"The target {target.name} has no values.")
    if target and not known.all():
        marks = table.frame[target.name][~known].dropna()
        such = f", such as “{str(marks.iloc[0]).strip()[:40]}”" if len(marks) else ""
        message = f"Dropped {count(int((~known).sum()), 'row')} without a target{such}."
        yield Finding(kind="no_target", message=message)
    if (
        rows.task.target_type == "number"
        and not rows.task.in_time
        and guesses.steps_in_time(features, 24)
    ):
        message = (
            "The rows follow each other in time, but are split at random. To predict "
            "what comes next, and be scored on that, choose the task forecast."
        )
        yield Finding(kind="in_time", message=message)
    for column in (each for each in features if each.type == "category"):
        cells, chosen = table.frame[column.name], rows.data.columns.get(column.name, ColumnChoice())
        if cells.dtype.kind in "if" and not chosen.type and cells.nunique() > guesses.FEW_VALUES:
            message = (
                f"{column.name} holds only numbers now, but is still read as categories. "
                "If they are amounts, make its type number, or guess the columns again."
            )
            yield Finding(kind="stale_guess", message=message)
    yield from _day_numbers(features, rows.data)
    yield from unreadable_cells([*{c.name: c for c in [*features, target] if c}.values()])


def _day_numbers(features: list[Column], data: Data) -> Iterator[Finding]:
    """Nothing tells these from amounts, so they stay numbers until the user says."""
    for column in features:
        if column.type != "number" or data.columns.get(column.name, ColumnChoice()).type:
            continue
        values = column.values[~column.missing]
        if may_be_day_numbers(values) and not (values % 1).any() and np.ptp(values) >= 12:
            first, last = (
                show(replace(column, type="date"), day)
                for day in as_days(np.array([values.min(), values.max()]))
            )
            message = (
                f"{column.name} is read as numbers, but may be a spreadsheet's dates from {first} "
                f"to {last}. If so, make its type date, or pass "
                f'--column "{column.name}=date".'
            )
            yield Finding(kind="day_numbers", message=message)
