"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Sequence
from math import inf

_FORMULA = re.compile(r"(?!\s*[-+][\d.,]*([eE][-+]?\d+)?%?\s*\Z)([\t\r]|\s*[-=+@])")
"""A number with a sign is none."""


def as_csv(table: Sequence[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([map(as_cell, row) for row in table])
    return text.getvalue().encode("utf-8-sig")


def as_cell(value: object) -> str:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    if isinstance(value, float) and value != -inf:
        return f"{value:.7g}"
    text = "" if value is None else str(value)
    return f"'{text}" if _FORMULA.match(text) else text
