"""What the training rows tell about each column, and so how many features it becomes."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding import cells
from engine.data.interface import Port
from engine.project.schema import ColumnFormat

MOST_CATEGORIES = 100
"""Rarer ones, like those never seen, become a row of zeros."""
YEAR, WEEK, DAY = 365.2425, 7.0, 1.0


@dataclass(frozen=True)
class NumberStatistics:
    """Each value is of the column's own precision."""

    marks: list[np.floating]
    median: np.floating
    mean: np.floating
    deviation: np.floating
    has_missing: bool
    periods: tuple[float, ...]
    """The cycles in which a date or a time has a place, in its own unit."""

    @property
    def width(self) -> int:
        return 1 + self.has_missing + 2 * len(self.periods)


@dataclass(frozen=True)
class CategoryStatistics:
    index: dict[str, int]
    """Of each spelling's category."""
    values: list[str]

    @property
    def width(self) -> int:
        return len(self.values)


ColumnStatistics = NumberStatistics | CategoryStatistics


def learn(column: Port, values: np.ndarray, written: ColumnFormat) -> ColumnStatistics:
    if column.type == "category":
        return _category(values, written)
    exact = values.dtype.type
    marked = [exact(cells.typed_number(mark)) for mark in written.missing]
    known = values[np.isfinite(values) & ~np.isin(values, marked)].astype(float)
    has_missing = len(known) < len(values)
    known = known if len(known) else np.zeros(1)
    periods = {"date": (YEAR, WEEK, DAY)[: 2 + bool((known % 1).any())], "time": (24.0,)}
    return NumberStatistics(
        marked,
        exact(np.median(known[:: len(known) // 100_000 + 1])),
        exact(known.mean()),
        exact(known.std() or 1),
        has_missing,
        periods.get(column.type, ()),
    )


def _category(values: np.ndarray, written: ColumnFormat) -> CategoryStatistics:
    marks, plain = written.missing, str if written.verbatim else cells.spelling
    seen = pd.Series(values, dtype=object).value_counts().sort_index()
    meaning = {text: "" if text in marks else plain(text) for text in [*seen.index, *marks]}
    counts: Counter[str] = Counter()
    for text, times in seen.items():
        counts[meaning[text]] += times
    commonest = sorted(text for text, _ in counts.most_common(MOST_CATEGORIES))
    kept = {text: place for place, text in enumerate(commonest)}
    index = {text: kept[meant] for text, meant in meaning.items() if meant in kept}
    for text in [text for text in index if len(text) > 1]:
        for other in (text.lower(), text.upper(), text.title(), text.capitalize(), f"{text}."):
            index.setdefault(other, index[text])
    return CategoryStatistics(index, commonest)
