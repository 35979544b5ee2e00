"""The guess at what a column holds, from its name and its cells alone."""

from __future__ import annotations

import re

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding import cells, date_numbers, quantities, remarks, times
from engine.data.decoding.names import words_of
from engine.project.schema import ColumnType

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|index|unnamed: 0):?$)|[a-z]I[dD]:?$")
FEW_VALUES, MOST_REMARKS = 20, 3


def filled_cells(series: pd.Series) -> list[str]:
    """About a thousand, spread over the column."""
    filled = series.dropna()
    texts = [
        text for cell in filled.iloc[:: len(filled) // 1000 + 1] if (text := cells.clean(cell))
    ]
    return [*filter(cells.is_filled, texts)] or texts


def guess_type(series: pd.Series) -> ColumnType:
    name, filled = str(series.name), series.dropna()
    if series.dtype.kind in "if":
        return _of_numbers(name, filled.to_numpy(float))
    texts = filled_cells(series)
    kind = _of_texts(name, filled, texts)
    if kind in ("category", "text", "id") and filled.nunique() > FEW_VALUES:
        bare = _without_remarks(texts)
        if bare != texts and len({*bare}) >= FEW_VALUES / 2:
            return "number" if _of_texts(name, filled, bare) == "number" else kind
    return kind


def _without_remarks(texts: list[str]) -> list[str]:
    """As they are, if they hold so many different words that those are categories."""
    found = remarks.guess_remarks(texts, quantities.guess_unit(texts))
    if len(found) > MOST_REMARKS:
        return texts
    return [bare for text in texts if (bare := remarks.without(text, found))]


def _of_texts(name: str, filled: pd.Series, texts: list[str]) -> ColumnType:
    enough = 0.8 * len(texts)
    if texts and times.are_times(name, texts):
        return "time"
    if texts and sum(map(cells.is_date, texts)) >= enough:
        return "date"
    coded = any(re.fullmatch(r"0\d+", text) for text in texts)
    enough = max(enough, 0.9 * len(texts) - 1)
    if sum(map(cells.is_number, texts)) >= enough and not _mix_letters_in(texts):
        mark = cells.decimal_mark(texts) or "point"
        whole = np.array([cells.number(text, mark) for text in texts])
        kind = _of_numbers(name, whole[~np.isnan(whole)])
        if sum(bool(cells.PERSONAL.fullmatch(text)) for text in texts) > len(texts) / 2:
            return "id"
        if kind == "time" or not coded:
            return kind
    distinct = filled.nunique()
    if not _says_id(name) and (unit := quantities.guess_unit(texts)):
        mark = cells.decimal_mark(quantities.numerals(texts)) or "point"
        read = np.isfinite([quantities.quantity(text, unit, mark) for text in texts]).sum()
        # Among a few values, one such as "non-stop" is a category of its own.
        if read >= (enough if distinct > FEW_VALUES else len(texts)):
            return "number"
    if distinct > FEW_VALUES and (distinct > len(filled) / 2 or np.mean([*map(len, texts)]) > 50):
        wordy = any(" " in text for text in texts)
        return "id" if distinct > 0.95 * len(filled) and not wordy else "text"
    return "id" if _says_id(name) and distinct == len(filled) else "category"


def _says_id(name: str) -> bool:
    return bool(_ID_NAME.search(name)) or (name.isalpha() and words_of(name)[-1:] == ["id"])


def _mix_letters_in(texts: list[str]) -> bool:
    """A typing error is rare. Codes such as V45 or 2B among the numbers are not."""
    return len({text for text in texts if re.fullmatch(r"[A-Z]\d[\d.]*|\d+[A-J]", text)}) > 2


def _of_numbers(name: str, values: np.ndarray) -> ColumnType:
    if not len(values):
        return "number"
    if date_numbers.are_dates(name, values) and not _says_id(name):
        return "date"
    if (values[:1000] % 1).any():
        return "number"
    if times.are_digits(name, values):
        return "time"
    row_numbers = len(values) >= 20 and values[0] in (0, 1) and (np.diff(values) == 1).all()
    named = _says_id(name) and len(pd.unique(values)) > min(20, 0.9 * len(values))
    counted = (
        re.search("(?i)[a-z]{4}(?<!pa)id$", name)
        and len(values) >= 20
        and (np.diff(values) > 0).all()
    )
    return "id" if row_numbers or named or counted or _are_serials(name, values) else "number"


def _are_serials(name: str, values: np.ndarray) -> bool:
    """Card numbers, or ones of ten digits or more that are all as long and none round."""
    few = np.unique(values[:1000])
    if len(few) < 10 or few[0] < 1e9 or re.search("(?i)time|date|epoch|^ts$", name):
        return False
    digits = [f"{each:.0f}" for each in few]
    alike = len({*map(len, digits)}) == 1 and np.mean(few % 100 == 0) < 0.1
    return bool(alike or np.mean([*map(_passes_luhn, digits)]) > 0.5)


def _passes_luhn(digits: str) -> bool:
    weighted = (
        sum(divmod(int(each) * (1 + place % 2), 10)) for place, each in enumerate(digits[::-1])
    )
    return sum(weighted) % 10 == 0
