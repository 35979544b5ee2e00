"""Holding a column to predict against the one that the model was trained on."""

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.data.decoding.cells import spelling
from engine.data.decoding.columns import Column
from engine.data.interface import Port

FRACTIONS_REACH = 3
"""That of a column which runs from 0 to 1, or from -1 to 1."""


def as_in_training(column: Column, trained: Port) -> np.ndarray:
    """The column's values, spelled and scaled as the model knows them."""
    if trained.type == "category":
        return _respelled(column.values, trained.choices)
    if trained.reach is None or column.percent == trained.percent:
        return column.values
    if column.percent:
        return column.values / 100 if trained.reach[1] <= FRACTIONS_REACH else column.values
    largest = np.abs(column.values[~column.missing]).max(initial=0)
    if 0 < largest <= 1:
        raise InputError(
            f"{trained.name} held percentages in training, and {largest:g} could mean "
            f"{largest:g}% or {100 * largest:g}%. Write its values with a percent sign."
        )
    return column.values


def doubts(values: np.ndarray, missing: np.ndarray, trained: Port) -> dict[int, str]:
    """By row, for values that still get an answer."""
    if trained.type == "category":
        rows = np.flatnonzero(~pd.Index(values, dtype=object).isin(trained.choices) & ~missing)
        return {
            row: f"{trained.name} holds “{values[row][:40]}”, which the model does not know."
            for row in rows.tolist()
        }
    low, high = trained.reach or (-np.inf, np.inf)
    rows = np.flatnonzero(((values < low) | (values > high)) & ~missing)
    gaps = np.flatnonzero(missing & trained.complete).tolist()
    notes = dict.fromkeys(gaps, f"{trained.name} is missing, which it never was in training.")
    return notes | dict.fromkeys(
        rows.tolist(), f"{trained.name} lies far outside the training data."
    )


def _respelled(values: np.ndarray, choices: tuple[str, ...]) -> np.ndarray:
    """Whatever the letter case, and where a spreadsheet has made 007 into 7."""
    codes, texts = pd.factorize(values)
    known = {each.lstrip("0"): each for each in choices if each.isdecimal() and each.strip("0")}
    known |= {spelling(each): each for each in choices}
    return np.array(
        [text if text in choices else known.get(spelling(text), text) for text in texts], object
    )[codes]
