"""Rows that sum others up, and so are no samples."""

from __future__ import annotations

import re

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding import cells

_TOTAL = "(grand |sub|sous-)?totals?|sum|(zwischen)?summe|(ins)?gesamt|average|mean|totale?|合计|合計|итого"
_CLOSING = re.compile(rf"({_TOTAL}):?|```", re.IGNORECASE)
_AMONG_WORDS = re.compile(rf"\b(?:{_TOTAL})\b", re.IGNORECASE)
MOST_CLOSING_ROWS = 40
LONGEST_REPORT = 50_000
"""A longer table comes from a database, which writes no subtotals."""


def without_closing_rows(frame: pd.DataFrame, footnotes: bool) -> tuple[pd.DataFrame, list[str]]:
    """Totals below the data and, with `footnotes`, rows of one text. The notes say which."""
    notes = []
    for _ in range(min(MOST_CLOSING_ROWS, len(frame) - 1)):
        last = frame.iloc[-1].dropna()
        first = last.iloc[0]
        if not isinstance(first, str) or (frame[last.index[0]] == first).sum() > 1:
            break
        few = frame.shape[1] > 2 and len(last) <= max(1, frame.shape[1] // 4)
        alone = footnotes and few and not any(cells.is_number(str(each)) for each in last)
        alone = alone and (len(last) == 1 or len(first) > 30)
        if not (alone or _CLOSING.fullmatch(first.strip())):
            break
        frame = frame.iloc[:-1]
        notes.append(f"The closing row “{first.strip()[:40]}” is no sample, and was left out.")
    if len(frame) > 10 and _ends_in_sums(frame):
        frame = frame.iloc[:-1]
        notes.append("The closing row holds the sums of the others, and was left out.")
    return frame, notes


def subtotals(frame: pd.DataFrame, numbers: list[np.ndarray]) -> np.ndarray:
    """The rows that are called a total, if most of them do hold the sum of the rows above."""
    texts = [name for name, kind in frame.dtypes.items() if kind.kind not in "ifM"]
    for name in texts[:5] if numbers and len(frame) <= LONGEST_REPORT else ():
        said = [text for text in frame[name].dropna().unique() if _AMONG_WORDS.search(text)]
        named = frame[name].isin(said).to_numpy()
        if 0 < named.mean() < 0.4 and _add_up(named, numbers):
            return np.asarray(named)
    return np.zeros(len(frame), bool)


def _add_up(named: np.ndarray, numbers: list[np.ndarray]) -> bool:
    values, ends = np.nan_to_num(np.column_stack(numbers[:100])), np.flatnonzero(named)
    running = np.cumsum(values * ~named[:, None], axis=0)[ends]
    sums = np.diff(running, axis=0, prepend=0)
    several = np.diff(ends, prepend=-1) > 2
    right = (np.isclose(values[ends], sums, rtol=1e-3) & (sums != 0))[several]
    return bool(right.size and right.mean(axis=0).max() > 0.7)


def _ends_in_sums(frame: pd.DataFrame) -> bool:
    filled = frame.loc[:, frame.iloc[-1].notna()]
    if any(each.kind not in "if" for each in filled.dtypes):
        return False
    last, others = filled.iloc[-1], filled.iloc[:-1]
    return bool(np.allclose(last, others.sum()) and (last > others.max()).any())
