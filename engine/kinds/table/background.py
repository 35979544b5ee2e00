"""A column's distribution in a few values, which an exported model may hold where rows may not."""

from collections.abc import Collection
from math import floor, log10

import numpy as np

from engine.base.lazy import pd
from engine.data.interface import BACKGROUND_SIZE, midpoints

OTHER = "(other)"
"""Stands for the categories that the model does not know, and so must not name."""
FOR_MANY_CATEGORIES, FEWEST_ROWS_EACH, MOST_ROWS = 255, 5, 50_000


def category_shares(values: np.ndarray, choices: Collection[str]) -> list[str]:
    """Each about as often as in the data, the commonest first."""
    counts = pd.Series(_thinned(values), dtype=object).value_counts()
    size = BACKGROUND_SIZE if len(counts) <= BACKGROUND_SIZE else FOR_MANY_CATEGORIES
    places = counts.cumsum().searchsorted(midpoints(size, counts.sum()), side="right")
    return [each if not each or each in choices else OTHER for each in counts.index[places]]


def rounded_quantiles(numbers: np.ndarray, are_dates: bool) -> list[float | None]:
    """In rising order, and then None for the share that is missing."""
    ordered = np.sort(_thinned(numbers)).astype(float)
    size = min(BACKGROUND_SIZE, len(ordered) // FEWEST_ROWS_EACH | 1)
    quantiles = ordered[midpoints(size, len(ordered))]
    distinct = np.unique(quantiles[np.isfinite(quantiles)])
    gaps = np.diff(distinct, prepend=-np.inf, append=np.inf)
    pairs = zip(distinct.tolist(), np.minimum(gaps[:-1], gaps[1:]).tolist(), strict=True)
    rounded = {value: _rounded(value, gap, are_dates) for value, gap in pairs}
    return [*map(rounded.get, quantiles.tolist())]


def _thinned(values: np.ndarray) -> np.ndarray:
    """At random, since every n-th row of a log could all be of one hour or one machine."""
    return (
        values if len(values) <= MOST_ROWS else np.random.default_rng(0).choice(values, MOST_ROWS)
    )


def _rounded(value: float, gap: float, is_date: bool) -> float:
    """To the digits that tell it from its nearest neighbour, however skewed the column is."""
    if gap == np.inf:  # a lone value is the median, which the model holds anyway
        return value
    coarse = round(value, -floor(log10(gap) - log10(4)))
    # A date moves by whole weeks, since its weekday and hour are inputs too.
    return coarse + round((value - coarse + 3.5) % 7 - 3.5, 2) if is_date else coarse
