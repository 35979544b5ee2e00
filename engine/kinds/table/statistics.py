"""What the training rows tell about each column, and so how many features it becomes."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding import cells
from engine.data.interface import Port
from engine.project.schema import ColumnFormat

MOST_CATEGORIES = 100
"""For one-hot. Rarer ones, like those never seen, become a row of zeros."""
MOST_EMBEDDED = 20_000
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
    sample: np.ndarray
    """Up to 100,000 of its values."""

    @property
    def width(self) -> int:
        return 1 + len(self.flags)

    @property
    def flags(self) -> list[str]:
        """What goes in beside the number itself."""
        waves = [f"{wave} {period}" for period in self.periods for wave in ("sin", "cos")]
        return ["missing", *waves] if self.has_missing else waves


@dataclass(frozen=True)
class CategoryStatistics:
    counts: Counter[str]
    """Of each category, in its plain spelling."""
    meanings: dict[str, str]
    """The category that each spelling stands for."""

    @cached_property
    def values(self) -> list[str]:
        """Those that become one-hot."""
        return sorted(text for text, _ in self.counts.most_common(MOST_CATEGORIES))

    @cached_property
    def embedded(self) -> list[str]:
        """A value seen once would only be learned by heart. Those teach the vector for unknowns."""
        return sorted(text for text, times in self.counts.most_common(MOST_EMBEDDED) if times > 1)

    def index(self, values: list[str]) -> dict[str, int]:
        """The place among those values of each spelling, and of its likely other ones."""
        kept = {text: place for place, text in enumerate(values)}
        index = {text: kept[meant] for text, meant in self.meanings.items() if meant in kept}
        for text in [text for text in index if len(text) > 1]:
            for other in (text.lower(), text.upper(), text.title(), text.capitalize(), f"{text}."):
                index.setdefault(other, index[text])
        return index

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
    few = known[:: len(known) // 100_000 + 1]
    periods = {"date": (YEAR, WEEK, DAY)[: 2 + bool((known % 1).any())], "time": (24.0,)}
    return NumberStatistics(
        marked,
        exact(np.median(few)),
        exact(known.mean()),
        exact(known.std() or 1),
        has_missing,
        periods.get(column.type, ()),
        few,
    )


def _category(values: np.ndarray, written: ColumnFormat) -> CategoryStatistics:
    marks, plain = written.missing, str if written.verbatim else cells.spelling
    seen = pd.Series(values, dtype=object).value_counts().sort_index()
    meaning = {text: "" if text in marks else plain(text) for text in [*seen.index, *marks]}
    counts: Counter[str] = Counter()
    for text, times in seen.items():
        counts[meaning[text]] += times
    return CategoryStatistics(counts, meaning)
