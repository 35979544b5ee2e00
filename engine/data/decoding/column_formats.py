"""The guess at how a column's cells are written: their unit, their century, what means missing."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding import cells, dates, quantities, remarks, times
from engine.data.decoding.column_types import filled_cells
from engine.project.schema import ColumnFormat, ColumnType

_NINES = re.compile(r"-9+(\.9+|\.25)?|99+(\.9+)?|-[1-9]00+")
_SHORT_LIMITS = {2**15 - 1, -(2**15), 2**16 - 1}
_LONG_LIMITS = {2**31 - 1, 1 - 2**31, -(2**31), 2**32 - 1, 2**63, -(2**63)}
"""Of a program's whole numbers. Nothing measures just that, however large the other values are."""
_ANSWERS = {"NO", "SI", "JA", "OK", "ON"}
_REGIONS = {"emea", "apac", "apj", "latam", "mena", "anz", "eu", "europe", "asia"}
_NORTH_AMERICA = {"northamerica", "americas", "amer", "noram", "nam", "us", "usa"}


def guess_format(series: pd.Series, kind: ColumnType) -> ColumnFormat:
    """All but its missing-value codes, which show only once the numbers are read."""
    if kind == "time":
        most = pd.to_numeric(series, errors="coerce").max()
        return ColumnFormat(unit=times.DIGITS if most > 24 else times.HOURS if most > 1 else "")
    if series.dtype.kind in "ifM":
        return ColumnFormat()
    if kind == "number":
        few = filled_cells(series)
        signs = Counter(filter(None, map(cells.currency, few)))
        unit, currency = quantities.guess_unit(few), max(signs, key=signs.__getitem__, default="")
        return ColumnFormat(unit=unit, currency=currency, remarks=remarks.guess_remarks(few, unit))
    if kind == "date":
        return _of_dates(filled_cells(series), str(series.name))
    if kind != "category":
        return ColumnFormat()
    texts = {*map(cells.tidy, series.dropna().unique())}
    return ColumnFormat(
        verbatim=cells.has_twin_codes(texts) or cells.has_twin_words(texts),
        kept=_like_the_others(texts),
        masked=any(map(cells.PERSONAL.search, texts)),
    )


def missing_codes(values: np.ndarray) -> tuple[str, ...]:
    """Such as -999: written as a code is, and far from all other values."""
    codes: list[str] = []
    values = values[~np.isnan(values)]
    while len(values) and (code := _missing_code(values)) is not None:
        codes.append(cells.category(code) if abs(code) < 1e15 else f"{code:.0f}")
        values = values[values != code]
    return tuple(codes)


def _missing_code(values: np.ndarray) -> float | None:
    for end in (values.min(), values.max()):
        if end in _LONG_LIMITS:
            return float(end)
        if not (end in _SHORT_LIMITS or _NINES.fullmatch(cells.category(end))):
            continue
        rest = np.unique(values[values != end])
        if len(rest) < 2 or (abs(end) < 999 and np.count_nonzero(values == end) < 2):
            continue
        gap, spread = np.abs(rest - end).min(), np.ptp(rest)
        lone_negative = end < 0 <= rest[0] and len(rest) >= 10
        are_prices = (
            end > 0 and np.mean(np.ceil(rest[rest > 10]) % 10 == 9 if rest[-1] > 10 else 0) > 0.3
        )
        if lone_negative or (gap > (1 if end < 0 else 2) * spread and not are_prices):
            return float(end)
    return None


def _of_dates(texts: list[str], name: str) -> ColumnFormat:
    offsets = Counter(dates.offsets(texts))
    return ColumnFormat(
        last_year=dates.last_year(texts, name),
        local=any(offsets),
        offset=offsets.most_common(1)[0][0] if offsets and 0 not in offsets else 0,
    )


def _like_the_others(texts: set[str]) -> tuple[str, ...]:
    """NA beside EU or EMEA is North America, and a minus beside a plus is a grade."""
    others = {text for text in texts if text.lower() not in cells.MISSING}
    kept = {"-", "--"} if any(not text.strip("+") for text in others) else set()
    abbreviated = all(re.fullmatch(r"[A-Z]{2,5}", text) for text in others)
    spelled = {text.lower().replace(" ", "") for text in others}
    is_a_region = spelled & _REGIONS and not spelled & _NORTH_AMERICA
    if is_a_region or (abbreviated and any(len(text) == 2 for text in others - _ANSWERS)):
        kept.add("NA")
    return tuple(sorted(kept & texts))
