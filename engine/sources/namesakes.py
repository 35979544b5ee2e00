"""Names that no header gives away, such as an app's: the rows that share one are much the same."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding.columns import Column
from engine.sources.codes import LOOKED_AT

LONGEST_NAME, FEWEST_PAIRS, MOST_COMPARED = 50, 10, 50


def names_near_copies(column: Column, columns: Sequence[Column], target: Column | None) -> bool:
    """Whether a model could recognise a held-out row by another of the same name."""
    names = column.values[:LOOKED_AT]
    if column.missing.mean() > 0.05 or np.mean([*map(len, names[:1000])]) > LONGEST_NAME:
        return False
    codes = np.where(names == "", -1, pd.factorize(names)[0])
    order = np.argsort(codes, kind="stable")
    same = (np.diff(codes[order]) == 0) & (codes[order][1:] >= 0)
    pairs = order[:-1][same], order[1:][same]
    inputs = [each for each in columns if each is not target and each.type not in ("id", "text")]
    found = [each for c in inputs[:MOST_COMPARED] if (each := _distances(c, *pairs)) is not None]
    # Exact copies stay in one set anyway.
    differ = np.any(found, axis=0)
    if len(found) < 2 or differ.sum() < max(FEWEST_PAIRS, 0.01 * len(names)):
        return False
    apart = np.mean(found, axis=0)[differ].mean()
    answers = _distances(target, *pairs) if target else None
    # A remark such as "very good" fixes a rating too, but it is common, and its rows are unlike.
    is_rare = np.bincount(codes[codes >= 0]).max() <= max(10, 0.01 * len(names))
    share_target = answers is not None and answers[differ].mean() < 0.1 and is_rare
    return bool(apart < (0.5 if share_target else 0.2))


def _distances(column: Column, first: np.ndarray, second: np.ndarray) -> np.ndarray | None:
    """Between those rows, where 1 is that of any two. None if all are the same."""
    values = pd.Series(column.values[:LOOKED_AT])
    if column.numeric:
        ranks = values.rank(na_option="top").to_numpy()
        weights = 2 * np.arange(len(ranks)) - len(ranks) + 1
        found, usual = np.abs(ranks[first] - ranks[second]), 2 * np.mean(np.sort(ranks) * weights)
        usual /= len(ranks)
    else:
        found = column.values[first] != column.values[second]
        usual = 1 - np.square(values.value_counts(normalize=True)).sum()
    return np.asarray(found / usual) if usual > 1e-9 else None
