"""What is wrong with a table's columns."""

from collections.abc import Iterator

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding.columns import Column
from engine.data.summary import Finding, in_a_list

LOOKED_AT = 20_000
MOST_TERMS, MOST_CANDIDATES, ROWS_FITTED = 6, 200, 2000
"""In the search for a few columns that add up to the target."""


def audit_columns(
    columns: list[Column], target: Column | None, known: np.ndarray
) -> Iterator[Finding]:
    rows = np.flatnonzero(known)[:: len(known) // LOOKED_AT + 1]
    innocent = []
    for column in columns:
        if len(pd.unique(column.values[rows])) == 1 and len(pd.unique(column.values)) == 1:
            message = f"{column.name} is the same in every row, so it tells nothing."
            yield Finding(kind="constant", message=message)
        elif target and _gives_away(column.rows(rows), target.rows(rows)):
            message = (
                f"{column.name} alone gives {target.name} away. If it is not known "
                "at the time of a prediction, leave it out."
            )
            yield Finding(kind="leak", message=message)
        elif target and (label := _marked_class(column.rows(rows), target.rows(rows))):
            message = (
                f"{column.name} tells exactly which rows are of the class {label}. If it is not "
                "known at the time of a prediction, leave it out."
            )
            yield Finding(kind="leak", message=message)
        else:
            innocent.append(column)
    if target and target.type == "number" and (terms := _terms_of(target, innocent, rows)):
        message = (
            f"{target.name} can be calculated from {in_a_list(terms)}. "
            "Leave out what is not known at the time of a prediction."
        )
        yield Finding(kind="leak", message=message)


def _gives_away(column: Column, target: Column) -> bool:
    """Whether looking up the most similar row of one half predicts the other half."""
    present = ~column.missing if column.numeric else np.ones(len(column.values), bool)
    if present.sum() < 20:
        return False
    x = column.values[present] if column.numeric else pd.factorize(column.values)[0]
    y = target.values[present] if target.numeric else pd.factorize(target.values[present])[0]
    order = np.argsort(x[::2], kind="stable")
    nearest = np.minimum(np.searchsorted(x[::2][order], x[1::2]), len(order) - 1)
    guessed, true = y[::2][order][nearest], y[1::2]
    if target.numeric:
        return bool(np.abs(guessed - true).mean() < 0.1 * np.abs(true - np.median(true)).mean())
    return bool(np.mean(guessed != true) < 0.1 * (1 - np.bincount(true).max() / len(true)))


def _marked_class(column: Column, target: Column) -> str:
    """The class, if any, whose rows are just those in which a cell is blank or a flag is set."""
    if target.numeric:
        return ""
    marks, codes = [column.missing], pd.factorize(column.values)[0]
    marks += [codes == 0] if codes.max() == 1 else []
    for marked in (*marks, *(~each for each in marks)):
        if marked.sum() >= 10 <= (~marked).sum():
            members = target.values == target.values[marked][marked.sum() // 2]
            if (members & marked).sum() > 0.98 * (members | marked).sum():
                return str(target.values[members][0])
    return ""


def _terms_of(target: Column, columns: list[Column], rows: np.ndarray) -> list[str]:
    """The few columns, if there are any, of which the target is a weighted sum."""
    rows = rows[:: len(rows) // ROWS_FITTED + 1]
    columns = [each for each in columns if each.type == "number"]
    if len(rows) < 20 or not 2 <= len(columns) <= MOST_CANDIDATES:
        return []
    # On a bill, an empty cell adds nothing.
    x = np.nan_to_num(np.column_stack([each.values[rows] for each in columns]))
    x, y = x / np.abs(x).max(axis=0).clip(1e-300), target.values[rows]
    x = (x - x.mean(axis=0)) / x.std(axis=0).clip(1e-12)

    def fit(chosen: np.ndarray) -> tuple[np.ndarray, float]:
        """The weights from one half, and their error on the other."""
        terms = np.column_stack([x[:, chosen], np.ones(len(x))])
        weights = np.linalg.lstsq(terms[::2], y[::2], rcond=None)[0]
        return weights[:-1], np.abs(terms[1::2] @ weights - y[1::2]).mean()

    strongest = np.argsort(-np.abs(fit(np.arange(len(columns)))[0]))
    rounding = 0.01 * np.abs(y - np.median(y)).mean()
    for size in range(1, min(MOST_TERMS, len(columns)) + 1):
        if fit(strongest[:size])[1] < rounding:
            return [columns[index].name for index in sorted(strongest[:size])]
    return []
