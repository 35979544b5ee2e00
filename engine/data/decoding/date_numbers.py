"""Dates that are written as plain numbers, and telling them from amounts."""

import numpy as np

from engine.data.decoding.names import words_of

SPREADSHEET_EPOCH = -25_569
"""The day before a spreadsheet's day 1, in days since 1970."""
_SAYS_DATE = {"date", "datetime", "timestamp", "datum", "fecha"}
_HINTS_AT_DATE = {
    "day", "week", "month", "period", "dt", "ds", "dob", "birthday", "birthdate", "born", "created",
    "updated", "joined", "hired", "tag", "monat", "jour", "mois", "mes", "yyyymm", "yyyymmdd",
}  # fmt: skip
"""Said by a name's last word, since `cost per day` and `day_count` are amounts."""


def as_days(values: np.ndarray) -> np.ndarray:
    """Years, spreadsheet day numbers, 202401, 20240131, or seconds or milliseconds since 1970."""
    known = values[~np.isnan(values)]
    typical = np.median(known) if len(known) else 0
    if 1800 <= typical <= 2200 and np.ptp(known) <= 400 and not (known % 1).any():
        return from_digits(values * 10_000 + 101)
    if typical < 100_000:
        return np.where(values < 100_000, values + SPREADSHEET_EPOCH, np.nan)
    if typical < 30_000_000:
        return from_digits(values * 100 + 1 if typical < 1_000_000 else values)
    seconds = values / 1000 if typical > 1e11 else values
    return np.where(seconds < 1e10, seconds / 86_400, np.nan)


def are_dates(name: str, values: np.ndarray) -> bool:
    """By the column's name, or by a pattern that amounts do not have. No value may be missing."""
    words = words_of(name) or [""]
    if words in (["year"], ["jahr"], ["année"], ["año"]) and 1800 <= values.min() <= 2200:
        return len(values) >= 20 and bool((np.diff(np.sort(values)) == 1).all())  # a row a year
    if values.min() <= 10_000 or np.isnan(as_days(values[:100])).any():
        return False
    days = np.unique(as_days(values))
    if np.isnan(days).any():
        return False
    if _SAYS_DATE.intersection(words):
        return True
    hinted = words[-1] in {*_HINTS_AT_DATE, "at", "on"} and "per" not in words
    if values.min() >= 100_000:  # by chance, one number in eight ends in a month
        spelled = values.max() < 30_000_000
        return (hinted or _span_years(days)) if spelled else hinted and values.min() > 9e8
    return may_be_day_numbers(values) and (hinted or _follow_the_calendar(days))


def may_be_day_numbers(values: np.ndarray) -> bool:
    """From 1941 to 2040."""
    return bool(len(values) and values.min() >= 14_977 and values.max() < 51_502)


def _span_years(days: np.ndarray) -> bool:
    return len(days) >= 12 and days[-1] - days[0] >= 365


def _follow_the_calendar(days: np.ndarray) -> bool:
    """The starts or ends of months, week after week, or working days alone."""
    if len(days) < 12 or (days % 1).any():
        return False
    dates = days.astype(int).astype("datetime64[D]")
    monthly = any((each == each.astype("datetime64[M]")).all() for each in (dates, dates + 1))
    weekly = np.median(np.diff(days)) == 7 and not (np.diff(days) % 7).any()
    return bool(monthly or weekly or (len(days) >= 40 and np.is_busday(dates).all()))


def from_digits(values: np.ndarray) -> np.ndarray:
    """20240131 as days since 1970, or NaN."""
    plausible = (values >= 18_000_101) & (values <= 22_001_231) & (values % 1 == 0)
    digits = np.where(plausible, values, 19_700_101).astype(int)
    year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    real = plausible & (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    return np.where(real, dates.astype(int), np.nan)
