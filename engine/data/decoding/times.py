"""Times of day, as hours since midnight."""

import re

import numpy as np

from engine.data.decoding import cells
from engine.data.decoding.names import words_of

DIGITS, HOURS = "hhmm", "h"
"""The units of columns that write half past one as 1330, and as 13.5."""
_TIME = re.compile(
    r"(\d\d?)(?:(?::|h|\.(?=\d\d\.\d\d))([0-5]\d)(?:[:.]([0-5]\d(?:[.,]\d+)?))?|(?= ?[ap]))"
    r" ?(?:([ap])\.?m\.?|h|uhr)?(?: \d\d? [a-z]{3})?",  # timetables add the day
    re.IGNORECASE,
)
_SAYS_DURATION = {
    "duration", "length", "elapsed", "took", "pace", "lap", "runtime", "split", "spent", "dauer",
    "durée", "duración", "total",
}  # fmt: skip
_SAYS_TIME = {"time", "hour", "hora", "heure", "uhrzeit", "zeit"}


def hours(text: str, unit: str = "") -> float:
    """NaN if the text is no time of day."""
    if not (match := _TIME.fullmatch(text)):
        return float(from_numbers(np.array(cells.typed_number(text)), unit))
    hour, minute, second = (float((each or "0").replace(",", ".")) for each in match.groups()[:3])
    if match[4]:
        hour = hour % 12 + 12 * (match[4].lower() == "p") if hour <= 12 else np.nan
    value = hour + minute / 60 + second / 3600
    return value if value <= 24 else np.nan


def from_numbers(values: np.ndarray, unit: str) -> np.ndarray:
    """Hours, 1330, or the share of a day that a spreadsheet's cell shows without its format."""
    digits = np.where(
        (values % 100 < 60) & (values % 1 == 0), values // 100 + values % 100 / 60, np.nan
    )
    if unit == DIGITS:
        values = digits
    elif unit != HOURS:  # 13.08 could be 13:08 or 13:05
        whole = np.where(values > 24, digits, np.where(values % 1, np.nan, values))
        values = np.where(values < 1, 24 * values, whole)
    return np.where((values >= 0) & (values <= 24), values, np.nan)


def are_times(name: str, texts: list[str]) -> bool:
    """Not durations, which may be written alike."""
    words, clocks = {*words_of(name)}, [text for text in texts if _TIME.fullmatch(text)]
    dotted = any(map(cells.is_date, clocks)) and not words & _SAYS_TIME
    if len(clocks) < 0.8 * len(texts) or dotted or words & _SAYS_DURATION:
        return False
    return bool(np.isnan([*map(hours, clocks)]).mean() < 0.01)


def are_digits(name: str, values: np.ndarray) -> bool:
    """Of whole numbers. By chance, six in ten end in a minute."""
    if not _SAYS_TIME.intersection(words_of(name)) or not 1200 < values.max() <= 2400:
        return False
    return len(np.unique(values)) >= 20 and not np.isnan(from_numbers(values, DIGITS)).any()


def show(value: float) -> str:
    minutes, seconds = divmod(round(value * 3600), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
