"""Whole numbers that are codes, though their column's name does not say so."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding.column_types import FEW_VALUES
from engine.data.decoding.columns import Column

MANY_ROWS, LOOKED_AT = 5, 200_000


def are_whole(values: np.ndarray) -> bool:
    return bool(
        len(values)
        and values.min() >= 0
        and not (values[:1000] % 1).any()
        and not (values % 1).any()
    )


def possible_codes(column: Column) -> np.ndarray:
    """Its different values, if they are whole numbers that repeat. Else none."""
    values = column.values[:LOOKED_AT][~column.missing[:LOOKED_AT]]
    if column.type != "number" or column.format.unit or not are_whole(values):
        return values[:0]
    distinct = pd.unique(values)
    return distinct if 8 <= len(distinct) <= len(values) / MANY_ROWS else values[:0]


def numbers_a_category(column: Column, others: Iterable[Column]) -> bool:
    """Whether another column spells it out. A few such numbers may be grades, sparse ones prices."""
    codes = possible_codes(column)
    if len(codes) <= FEW_VALUES or codes.max() > 2 * len(codes):
        return False
    for other in (each for each in others if each.type == "category"):
        rows = np.flatnonzero(~column.missing[:LOOKED_AT] & ~other.missing[:LOOKED_AT])
        names, spelled = pd.factorize(other.values[rows])
        pairs = len(pd.unique(column.values[rows] * len(spelled) + names))
        if 0.9 * len(codes) <= pairs <= 1.05 * min(len(codes), len(spelled)):
            return True
    return False


def has_no_order(column: Column, target: Column) -> bool:
    """Whether the target differs as much between 7 and 8 as between 7 and 30, and beyond chance."""
    codes = possible_codes(column)
    if not len(codes) or np.ptp(codes) > 3 * len(codes):
        return False
    found = _means(column, target)
    sizes = found.sizes
    # Among many values with many rows each, a small effect is beyond chance too.
    chance = np.sqrt(2 * len(sizes)) / max(sizes.sum(), 1)
    least = np.clip(20 * chance, 0.04, 0.3) if len(sizes) >= 100 else 0.3
    if found.explained < least or len(sizes) < 8:
        return False
    noise = found.squares / np.maximum(sizes - 1, 1) / sizes
    # Second differences, in which a trend cancels. Of unrelated values they hold six variances.
    bends = np.square(np.diff(found.means, 2, axis=0)).sum(axis=1) - np.convolve(
        noise, [1, 4, 1], "valid"
    )
    weights = np.min([sizes[:-2], sizes[1:-1], sizes[2:]], axis=0) - 1
    if np.count_nonzero(weights) < 6:
        return False
    return bool(np.average(bends, weights=weights) / 6 > 0.5 * found.explained * found.variance)


class _Means(NamedTuple):
    """Of the target, for each of a column's values in their order."""

    sizes: np.ndarray
    means: np.ndarray
    """[values, 1] of a number's ranks, or [values, classes]."""
    squares: np.ndarray
    """The sum of each value's squared deviations from its mean."""
    variance: float

    @property
    def explained(self) -> float:
        """The intraclass correlation: 0 by chance, and 1 if the value fixes the target."""
        within = self.squares.sum() / max(self.sizes.sum() - len(self.sizes), 1)
        return float(1 - within / self.variance) if self.variance else 0


def _means(column: Column, target: Column) -> _Means:
    rows = np.flatnonzero(~column.missing & ~target.missing)[:LOOKED_AT]
    codes = pd.factorize(column.values[rows], sort=True)[0]
    answers = pd.Series(target.values[rows])
    commonest = answers.value_counts().index
    if target.numeric and len(commonest) > 10:
        y = answers.rank().to_numpy()[:, None]
    else:
        y = (answers.to_numpy()[:, None] == commonest[:20].to_numpy()).astype(float)
    sizes = np.bincount(codes)
    if not y.size:
        return _Means(sizes, y, sizes, 0)
    means = np.column_stack([np.bincount(codes, each) for each in y.T]) / sizes[:, None]
    squares = np.bincount(codes, np.square(y - means[codes]).sum(axis=1))
    return _Means(sizes, means, squares, float(y.var(axis=0).sum()))


def explained(column: Column, target: Column) -> float:
    """0 for a column in which one value prevails, as no subject would."""
    found = _means(column, target)
    even = 2 * len(found.sizes) <= found.sizes.sum() >= 4 * found.sizes.max(initial=0)
    return found.explained if even else 0
