"""A table's column as values of one type, and the guess at that type."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding import cells, date_numbers, dates
from engine.data.decoding.images import is_image
from engine.data.decoding.unclear import UnclearError
from engine.project.schema import ColumnType, TableReading

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|index|unnamed: 0):?$)|[a-z]I[dD]:?$")


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    values: np.ndarray
    """Numbers and days as floats with NaN for missing; anything else as text with "" for missing."""
    unreadable: dict[int, str]
    """The rows whose text is not of the column's type. They count as missing."""
    date_order: str = "auto"
    percent: bool = False
    """The numbers have percent signs. 5% is read as 5."""

    @property
    def numeric(self) -> bool:
        return self.type in ("number", "date")

    @cached_property
    def missing(self) -> np.ndarray:
        return np.isnan(self.values) if self.numeric else self.values == ""

    def holds(self, texts: tuple[str, ...]) -> np.ndarray:
        """The rows that have one of these values."""
        if not texts:
            return np.zeros(len(self.values), bool)
        return np.isin(self.values, [*map(cells.typed_number, texts)] if self.numeric else texts)

    def rows(self, kept: np.ndarray) -> Column:
        return replace(self, values=self.values[kept])


def read_column(series: pd.Series, kind: ColumnType, reading: TableReading) -> Column:
    name = str(series.name)
    if kind == "number" and reading.decimal != "comma":
        with suppress(ValueError):  # plain numbers need no look at each cell
            series = pd.to_numeric(series)
    if series.dtype.kind in "if":
        values = series.to_numpy(float)
        values = np.where(np.isfinite(values), values, np.nan)
        if kind in ("number", "date"):
            values = date_numbers.as_days(values) if kind == "date" else values
            return Column(name, kind, values, {})
        codes, distinct = pd.factorize(series, use_na_sentinel=False)
        texts = [
            str(each) if isinstance(each, int) else cells.category(each)
            for each in distinct.tolist()
        ]
        return Column(name, kind, np.array(texts, object)[codes], {})
    codes, distinct = pd.factorize(series)
    texts = [*map(cells.clean, distinct), ""]  # the code of a missing value is -1
    order = "auto"
    if kind == "date" and any(map(cells.is_date, texts)):
        order = dates.date_order(texts, name, reading.dates)
        parsed = dates.from_texts(texts, order)
        for index in np.flatnonzero(np.isnan(parsed)):  # a spreadsheet cell that lost its format
            if re.fullmatch(r"[2-4]\d{4}([.,]\d+)?", texts[index]):
                parsed[index] = (
                    float(texts[index].replace(",", ".")) + date_numbers.SPREADSHEET_EPOCH
                )
    elif kind in ("number", "date"):
        mark = _decimal_mark(texts, name, reading)
        parsed = np.array([cells.number(text, mark) for text in texts])
        parsed[np.isinf(parsed)] = np.nan
        parsed = date_numbers.as_days(parsed) if kind == "date" else parsed
    else:
        return Column(name, kind, np.array([*map(cells.category, texts)], object)[codes], {})
    failed = np.isnan(parsed) & np.array([*map(_is_filled, texts)])
    unreadable = {int(row): texts[codes[row]] for row in np.flatnonzero(failed[codes])}
    return Column(
        name, kind, parsed[codes], unreadable, order, any("%" in text for text in texts[:100])
    )


def _is_filled(text: str) -> bool:
    return bool(text) and text.lower() not in cells.NO_NUMBER


def guess_type(series: pd.Series) -> ColumnType:
    name, filled = str(series.name), series.dropna()
    if series.dtype.kind in "if":
        return _guess_number_type(name, filled.to_numpy(float))
    spread = filled.iloc[:: len(filled) // 1000 + 1]
    texts = [text for text in map(cells.clean, spread) if text]
    texts = [*filter(_is_filled, texts)] or texts
    enough = 0.8 * len(texts)
    if texts and sum(map(cells.is_date, texts)) >= enough:
        return "date"
    coded = any(re.fullmatch(r"0\d+", text) for text in texts)
    if sum(map(cells.is_number, texts)) >= max(enough, 0.9 * len(texts) - 1) and not coded:
        mark = cells.decimal_mark(texts) or "point"
        whole = np.array([cells.number(text, mark) for text in texts])
        return _guess_number_type(name, whole[~np.isnan(whole)])
    distinct = filled.nunique()
    if distinct > 20 and (distinct > len(filled) / 2 or np.mean([*map(len, texts)]) > 50):
        wordy = any(" " in text for text in texts)
        return "id" if distinct > 0.95 * len(filled) and not wordy else "text"
    return "id" if _ID_NAME.search(name) and distinct == len(filled) else "category"


def _guess_number_type(name: str, values: np.ndarray) -> ColumnType:
    if not len(values):
        return "number"
    if date_numbers.are_dates(name, values) and not _ID_NAME.search(name):
        return "date"
    if (values[:1000] % 1).any():
        return "number"
    row_numbers = len(values) >= 20 and values[0] in (0, 1) and (np.diff(values) == 1).all()
    named = _ID_NAME.search(name) and len(pd.unique(values)) > min(20, 0.9 * len(values))
    return "id" if row_numbers or named else "number"


def _decimal_mark(texts: list[str], column: str, reading: TableReading) -> str:
    if mark := cells.decimal_mark(texts[:2000]):
        return mark
    unclear = next((text for text in texts if "," in text and cells.is_number(text)), None)
    if reading.decimal == "auto" and unclear:
        raise UnclearError(
            f"In the column {column}, the comma in {unclear} could mark decimals or thousands.",
            "decimal",
        )
    return "comma" if reading.decimal == "comma" else "point"


def file_column(columns: Iterable[Column]) -> Column | None:
    """The column that names an image file in each row."""
    for column in columns:
        few = column.values[: 0 if column.numeric else 50]
        if len(few) and np.mean([*map(is_image, few)]) > 0.8:
            return column
    return None


def show(column: Column, value: float | str) -> str:
    if not column.numeric:
        return str(value)
    if np.isnan(value):
        return ""
    if column.type == "number":
        return f"{value:.15g}"
    return (
        str(np.datetime64(round(float(value) * 86_400), "s"))
        .replace("T", " ")
        .removesuffix(" 00:00:00")
    )
