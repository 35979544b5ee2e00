"""What recurs beside a column's numbers, or in their place: 1.6 Turbo, 500+, <0.1, `on request`."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from engine.data.decoding import cells, quantities

FEWEST, MOST = 3, 10
"""How often a remark must occur, so that it is no typing error, and how many a column keeps."""
_REMARKED = re.compile(
    r"(?P<before>[<>≤≥~≈]=?) ?(?P<bound>.*\d.*)"
    r"|(?P<number>.*\d\w?) ?(?P<after>\+|\*+)"
    r"|(?P<bare>\S*\d) \(?(?P<words>[^\W\d_]{2}(?:[^\W\d_]|[ .]){0,30})\)?"
)


def guess_remarks(texts: Sequence[str], unit: str) -> tuple[str, ...]:
    """Words after a number count only among bare numbers. Beside a unit, they may be another."""
    found: Counter[str] = Counter()
    for text in (
        each for each in texts if not (cells.is_number(each) or cells.PERSONAL.search(each))
    ):
        number, remark = _parted(text)
        is_words = number and remark[:1].isalpha()
        if not (is_words and (unit or quantities.is_unit(remark) or not cells.is_number(number))):
            found[remark] += 1
    del found[""]
    return tuple(sorted(remark for remark, times in found.most_common(MOST) if times >= FEWEST))


def without(text: str, remarks: Collection[str]) -> str:
    """Empty where the remark is all that the cell holds."""
    number, remark = _parted(text)
    return number if remark in remarks else text


def _parted(text: str) -> tuple[str, str]:
    if not any(map(str.isdigit, text)):
        return "", text.casefold()
    if not (found := _REMARKED.fullmatch(text)):
        return text, ""
    remark = found["before"] or found["after"] or found["words"]
    return found["bound"] or found["number"] or found["bare"], remark.casefold()
