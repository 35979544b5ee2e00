"""Numbers with units: 102 km, 1.2 Cr, 1h 17m, 3:45."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from engine.data.decoding import cells

COUNT, CLOCK = "1", "h:m"
"""The units of a column of abbreviated amounts such as 5k, and of one of durations such as 1:17."""
_FAMILIES = [
    {name: size for names, size in family.items() for name in names.split("|")}
    for family in (
        {COUNT: 1, "k|thousand": 1e3, "l|lac|lakh": 1e5, "m|mn|mio|million": 1e6, "cr|crore": 1e7,
         "b|bn|billion": 1e9},
        {"ms": 1e-3, "s|sec|second": 1, "m|min|minute": 60, "h|hr|hour": 3600, "d|day": 86_400,
         "w|wk|week": 604_800, "mo|month": 2_629_746, "y|yr|year": 31_556_952},
        {"mm": 1e-3, "cm": 1e-2, "m|meter|metre": 1, "km": 1e3, 'in|inch|inche|"|″|\'\'': 0.0254,
         "ft|feet|'|′|’": 0.3048, "yd|yard": 0.9144, "mi|mile": 1609.344},
        {"mg": 1e-3, "g|gm|gram": 1, "kg": 1e3, "t|tonne": 1e6, "oz": 28.349523, "lb|pound": 453.59237},
        {"ml|cc|cm3|cm³": 1, "cl": 10, "l|ltr|liter|litre": 1e3},
        {"m2|m²|sqm|sqmeter|sqmetre": 1, "sqft|ft2|ft²": 0.09290304, "sqyd|sqyrd|sqyard": 0.83612736,
         "acre": 4046.8564, "ha": 1e4},
        {"kb": 2**-20, "mb": 2**-10, "gb": 1, "tb": 2**10},
        {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    )
]  # fmt: skip
"""Units that convert into each other, each with its size."""
_NUMBER = r"[-+−]?(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[.,]?\d(?:[\d.,]*\d)?)"
_WHOLE = re.compile(rf"({_NUMBER}) ?((?:[^\W\d_²³]|[°'\"′″’/]).{{0,15}})")
_TERM = re.compile(rf"({_NUMBER}) ?([^\d,]+),? ?")
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d(?:[.,]\d+)?)(?::([0-5]\d(?:[.,]\d+)?))?")


def quantity(text: str, unit: str, decimal: str) -> float:
    """In that unit, or NaN. A bare number is taken to be in it."""
    if not unit:
        return cells.number(text, decimal)
    if clock := _CLOCK.fullmatch(text):
        return _on_the_clock(clock, unit)
    if not (terms := _terms(text)):
        return cells.number(text, decimal)
    sizes = _sizes(plain_unit(unit), tuple(name for _, name in terms))
    values = [cells.number(number, decimal) for number, _ in terms]
    return float(np.dot(values, sizes)) if sizes else np.nan


def numerals(texts: Iterable[str]) -> list[str]:
    """The numbers alone, which show the decimal mark."""
    return [(_terms(text) or [(text, "")])[0][0] for text in texts]


def guess_unit(texts: Sequence[str]) -> str:
    """The one in which most of these cells can be read, or none if they are bare numbers."""
    found = [terms for text in texts if not cells.is_number(text) and (terms := _terms(text))]
    if sum(bool(_CLOCK.fullmatch(text)) for text in texts) > len(texts) / 2:
        return CLOCK
    written = Counter(tuple(name for _, name in terms) for terms in found)
    in_time = any(_sizes("h", names) for names in written if names != ("m",))
    candidates = [names[-1] for names, _ in written.most_common(5)]
    candidates = ["min" if each == "m" and in_time else each for each in candidates]
    covered = {
        unit: sum(times for names, times in written.items() if _sizes(unit, names))
        for unit in [*candidates, COUNT]
    }
    # 5k beside 900 or $5M is an amount. 5 m alone is in metres.
    amounts = len(found) < 0.9 * len(texts) or any(map(cells.CURRENCY.search, texts))
    others = sum(not cells.is_number(text) for text in texts)
    if covered[COUNT] == max(covered.values()) > others / 2 and (amounts or len(written) > 1):
        return COUNT
    unit = max(covered, key=covered.__getitem__)
    return unit if found and covered[unit] >= 0.3 * len(texts) else ""


def unit_in_words(unit: str) -> str:
    return "" if unit in (COUNT, CLOCK) else unit


def is_unit(text: str) -> bool:
    """One that can be converted."""
    return bool(_family(plain_unit(text)))


def plain_unit(unit: str) -> str:
    """Kms, km. and KM are one unit."""
    unit = re.sub(r"[\s.]", "", unit.lower())
    return unit.removesuffix("s") if len(unit) > 2 and unit.isalpha() else unit


def _terms(text: str) -> list[tuple[str, str]]:
    """Each number with its unit. There are several in 1h 17m, and one in 5 L/100km."""
    text = cells.CURRENCY.sub("", text).strip()
    if not (whole := _WHOLE.fullmatch(text)):
        return []
    terms = [(number, plain_unit(unit)) for number, unit in _TERM.findall(text)]
    if len(terms) > 1 and not _TERM.sub("", text) and _family(*(unit for _, unit in terms)):
        return terms
    return [(whole[1], plain_unit(whole[2]))]


def _family(*units: str) -> dict[str, float] | None:
    return next((each for each in _FAMILIES if each.keys() >= {*units}), None)


@lru_cache(1000)
def _sizes(unit: str, written: tuple[str, ...]) -> tuple[float, ...] | None:
    if written == (unit,):
        return (1,)
    # A bare m is a million only in a column of amounts.
    family = _family(unit, *written) if unit != "m" else _family("km", *written)
    return tuple(family[each] / family[unit] for each in written) if family else None


def _on_the_clock(clock: re.Match[str], unit: str) -> float:
    """1:17 is 1 + 17/60, be they hours or minutes. 1:17:30 is in minutes, like 59:30 beside it."""
    parts = [float(each.replace(",", ".")) for each in clock.groups("0")]
    minutes = 1440 * parts[0] + 60 * parts[1] + parts[2] + parts[3] / 60
    if unit == CLOCK:
        return minutes if clock[4] else minutes / 60
    return minutes * (_sizes(plain_unit(unit), ("min",)) or (np.nan,))[0]
