"""Dates, in any common spelling, as days since 1970."""

import re
import warnings
from collections.abc import Callable
from datetime import date

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding.cells import is_date
from engine.data.decoding.names import words_of
from engine.data.decoding.unclear import UnclearError
from engine.project.schema import ColumnFormat

_SHORT_YEAR = r"^((?:\d\d?[-/. ]+\w+\.?|[A-Za-z]+)[-/. ]|\d\d[A-Za-z]{3})(\d\d)(?=$|[ T,]+\d\d?:)"
_RESPELLINGS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ": "",
    r"(?<=[\dM]) (?![AP]M)[A-Z]{3,4}$": "",  # a zone's short name can mean several zones
    r"^(Q\d)[- ](\d{4})$": r"\2\1",
    r"^(\d{4})[- ](Q\d)$": r"\1\2",
    r"(?i)^(\d{4})-?M(\d\d)$": r"\1-\2",
    r"(?i)^(\d{4})-?W(\d\d)$": lambda m: _monday(int(m[1]), int(m[2])),
}
_OFFSET = r"(:\d\d(?:[.,]\d+)?(?: ?[AP]M)?) ?(?:UTC|GMT)?(Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)(?: [A-Z]{3,4})?$"
_BIRTH = {
    "birth",
    "born",
    "dob",
    "birthday",
    "birthdate",
    "geburtsdatum",
    "nacimiento",
    "naissance",
}
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b")


def _monday(year: int, week: int) -> str:
    """Of an ISO week. The fourth of January always lies in the first."""
    first = np.busday_offset(f"{year:04}-01-04", 0, "backward", weekmask="Mon")
    return str(first + 7 * (week - 1))


def date_order(texts: list[str], column: str, otherwise: str) -> str:
    """Whether the day or the month comes first, from the dates that can only be read one way."""
    matches = [match for text in texts if (match := _DAY_AND_MONTH.match(text))]
    votes = sum((int(match[1]) > 12) - (int(match[3]) > 12) for match in matches)
    unclear = [match for match in matches if int(match[1]) != int(match[3])]
    if votes:
        return "day_first" if votes > 0 else "month_first"
    if otherwise != "auto" or not unclear:
        return otherwise
    if unclear[0][2] == ".":
        return "day_first"
    firsts, seconds, years = ({int(match[part]) for match in matches} for part in (1, 3, 4))
    if len(years) > 1 and {1} in (firsts, seconds):  # the first of each month
        return "day_first" if firsts == {1} else "month_first"
    raise UnclearError(
        f"In the column {column}, {unclear[0].string} could have its day or its month first.",
        "dates",
    )


def last_year(texts: list[str], column: str) -> int:
    """For years of two digits. The century turns where the column has the longest gap."""
    years = np.unique([int(m[2]) for text in texts if (m := re.match(_SHORT_YEAR, text))])
    usual = ColumnFormat().last_year
    if not len(years):
        return usual
    gaps = np.diff(years, append=years[0] + 100)
    first = 2000 + int(np.roll(years, -1)[gaps.argmax()])
    last = first + 100 - int(gaps.max())
    if _BIRTH.intersection(words_of(column)):
        today = date.today().year
        return min(today, first - 1) if first <= today < last and gaps.max() > 3 else today
    if first > usual or last > usual + 25:
        first, last = first - 100, last - 100
    return int(np.clip(usual, last, first + 99))


def offsets(texts: list[str]) -> list[int]:
    """From UTC in minutes, of the times that state one."""
    found = (match for text in texts if (match := re.search(_OFFSET, text)))
    return [int(f"{m[3] or '+'}1") * (60 * int(m[4] or 0) + int(m[5] or 0)) for m in found]


def from_texts(texts: list[str], order: str, written: ColumnFormat) -> np.ndarray:
    """Days since 1970, or NaN."""
    last, shifts = written.last_year, np.zeros(len(texts))
    if written.local:
        if written.offset:
            shifts[[offsets([text]) == [0] for text in texts]] = written.offset / 1440
        texts = [re.sub(_OFFSET, r"\1", text) for text in texts]
    whole_years = {_SHORT_YEAR: lambda m: f"{m[1]}{last - (last - int(m[2])) % 100}"}
    series = pd.Series([text if is_date(text) else None for text in texts], dtype=object)
    parsed = pd.Series(pd.NaT, series.index, "datetime64[us, UTC]")
    if series.isna().all():
        return np.full(len(texts), np.nan)
    few = series.dropna().iloc[:: len(series) // 1000 + 1]
    for pattern, plain in (_RESPELLINGS | whole_years).items():
        if any(re.search(pattern, text) for text in few):
            series = series.str.replace(pattern, plain, regex=True)
    # pandas would read 2024/01/02 as the first of February if told that days come first.
    day_first = series.str.match(_DAY_AND_MONTH, na=False) & (order == "day_first")
    with warnings.catch_warnings(action="ignore"):
        for first, group in series.dropna().groupby(day_first):
            # One known format is read a hundred times faster than mixed ones.
            for layout in (
                pd.tseries.api.guess_datetime_format(group.iloc[0], first) or "mixed",
                "mixed",
            ):
                left = group[parsed[group.index].isna()]
                parsed[left.index] = pd.to_datetime(
                    left, format=layout, dayfirst=first, errors="coerce", utc=True
                ).dt.as_unit("us")
    days = (parsed - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return np.asarray(np.array(days, float) + shifts)
