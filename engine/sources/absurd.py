"""Single values that cannot be meant, such as 600000000 in a rating or 1905 among this year's days."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from engine.data.decoding.columns import Column, show
from engine.data.summary import Finding
from engine.layers.base import count

FEWEST_ROWS, MOST_TOLD = 20, 5
_WIDTHS = {"number": 10, "date": 3}
"""How many times their range a value must lie from the usual ones. Amounts have long tails."""


def absurd_values(columns: Iterable[Column], known: np.ndarray) -> Iterator[Finding]:
    return islice(filter(None, (_absurd(each, known) for each in columns)), MOST_TOLD)


def _absurd(column: Column, known: np.ndarray) -> Finding | None:
    rows = np.flatnonzero(known & ~column.missing)
    if column.type not in _WIDTHS or len(rows) < FEWEST_ROWS:
        return None
    values, few = column.values[rows], max(3, len(rows) // 500)
    low, high = np.partition(values, [few, -few - 1])[[few, -few - 1]]
    distance = np.maximum(low / 2 - values / 2, values / 2 - high / 2)  # halved, not to overflow
    far = distance / _WIDTHS[column.type] > high / 2 - low / 2
    # Where nearly all rows hold one value, as with a rare flag, any other is far.
    if not far.any() or np.count_nonzero((values > low) & (values < high)) < len(rows) / 20:
        return None
    row, others = rows[distance.argmax()], int(far.sum()) - 1
    more = f", and {count(others, 'other value')} far out" if others else ""
    message = (
        f"{column.name} holds {show(column, column.values[row])} in row {row + 1}{more}, though "
        f"nearly all lie from {show(column, low)} to {show(column, high)}. "
        "If that is a mistake, correct it or empty its cell."
    )
    return Finding(kind="absurd", message=message)
