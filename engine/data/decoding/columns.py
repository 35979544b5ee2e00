"""A table's column as values of one type."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding import cells, date_numbers, dates, quantities, remarks, times
from engine.data.decoding.images import is_image
from engine.data.decoding.unclear import UnclearError
from engine.project.schema import ColumnFormat, ColumnType, TableReading

MASK = "(personal)"
_FLAGS = {"true": 1.0, "yes": 1.0, "1": 1.0, "false": 0.0, "no": 0.0, "0": 0.0, "": np.nan}
"""As a spreadsheet may write a column of 0 and 1."""


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    values: np.ndarray
    """Numbers, days and hours as floats with NaN for missing; all else as text with "" for missing."""
    unreadable: dict[int, str]
    """The rows whose text is not of the column's type. They count as missing."""
    date_order: str = "auto"
    percent: bool = False
    """The numbers have percent signs. 5% is read as 5."""
    format: ColumnFormat = field(default_factory=ColumnFormat)

    @property
    def numeric(self) -> bool:
        return self.type in ("number", "date", "time")

    @property
    def noun(self) -> str:
        """For one of its values."""
        unit = quantities.unit_in_words(self.format.unit) or self.format.currency
        return "time of day" if self.type == "time" else f"number of {unit}" if unit else self.type

    @cached_property
    def missing(self) -> np.ndarray:
        """With the format's codes. Those stay among the values, as an exported model gets them."""
        empty, codes = (
            np.isnan(self.values) if self.numeric else self.values == "",
            self.format.missing,
        )
        if not codes:
            return empty
        return empty | np.isin(
            self.values, [*map(cells.typed_number, codes)] if self.numeric else codes
        )

    @property
    def numbers(self) -> np.ndarray:
        """With NaN for all that are missing."""
        return np.where(self.missing, np.nan, self.values) if self.format.missing else self.values

    def rows(self, kept: np.ndarray) -> Column:
        return replace(self, values=self.values[kept])


def read_column(
    series: pd.Series, kind: ColumnType, reading: TableReading, written: ColumnFormat | None = None
) -> Column:
    empty = Column(str(series.name), kind, np.zeros(0), {}, format=written or ColumnFormat())
    if series.dtype.kind == "M":
        days = (series - pd.Timestamp(0)) / pd.Timedelta(days=1)
        if empty.numeric:
            return replace(empty, values=days.to_numpy(float))
        series = series.astype("str")
    if kind == "number" and reading.decimal != "comma":
        with suppress(ValueError):  # plain numbers need no look at each cell
            series = pd.to_numeric(series)
    if series.dtype.kind in "if":
        return replace(empty, values=_from_numbers(series, empty))
    codes, distinct = pd.factorize(series)
    if not empty.numeric:
        texts = [_category(text, empty.format) for text in distinct]
        return replace(empty, values=np.array([*texts, ""], object)[codes])
    texts = [*map(cells.clean, distinct), ""]  # the code of a missing value is -1
    if kind == "number" and empty.format.remarks:
        texts = [remarks.without(text, empty.format.remarks) for text in texts]
    parsed, order = _from_texts(texts, empty, reading)
    failed = np.isnan(parsed) & np.array([*map(cells.is_filled, texts)])
    return replace(
        empty,
        values=parsed[codes],
        unreadable={int(row): texts[codes[row]] for row in np.flatnonzero(failed[codes])},
        date_order=order,
        percent=any("%" in text for text in texts[:100]),
    )


def _from_numbers(series: pd.Series, column: Column) -> np.ndarray:
    if not column.numeric:
        codes, distinct = pd.factorize(series, use_na_sentinel=False)
        texts = [
            str(each) if isinstance(each, int) else cells.category(each)
            for each in distinct.tolist()
        ]
        return np.asarray(np.array(texts, object)[codes])
    values = series.to_numpy(float)
    values = np.where(np.isfinite(values), values, np.nan)
    if column.type == "time":
        return times.from_numbers(values, column.format.unit)
    return date_numbers.as_days(values) if column.type == "date" else values


def _category(text: str, written: ColumnFormat) -> str:
    text = cells.tidy(text)
    if text.lower() in cells.MISSING and text not in written.kept:
        return ""
    if written.masked and cells.PERSONAL.search(text):
        return MASK
    return text if written.verbatim else cells.category(text)


def _from_texts(texts: list[str], column: Column, reading: TableReading) -> tuple[np.ndarray, str]:
    """The values, and whether their days come before their months."""
    unit = column.format.unit
    if column.type == "time":
        return np.array([times.hours(text, unit) for text in texts]), "auto"
    if column.type == "date" and any(map(cells.is_date, texts)):
        order = dates.date_order(texts, column.name, reading.dates)
        parsed = dates.from_texts(texts, order, column.format)
        for index in np.flatnonzero(np.isnan(parsed)):  # a spreadsheet cell that lost its format
            if re.fullmatch(r"[2-4]\d{4}([.,]\d+)?", texts[index]):
                parsed[index] = (
                    float(texts[index].replace(",", ".")) + date_numbers.SPREADSHEET_EPOCH
                )
        return parsed, order
    mark = _decimal_mark(quantities.numerals(texts) if unit else texts, column.name, reading)
    parsed = np.array([quantities.quantity(text, unit, mark) for text in texts])
    parsed[np.isinf(parsed)] = np.nan
    if own := column.format.currency:
        parsed[[cells.currency(text) not in ("", own) for text in texts]] = np.nan
    if all(text.lower() in _FLAGS for text in texts):
        parsed = np.array([_FLAGS[text.lower()] for text in texts])
    return date_numbers.as_days(parsed) if column.type == "date" else parsed, "auto"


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
    if column.type == "time":
        return times.show(float(value))
    return (
        str(np.datetime64(round(float(value) * 86_400), "s"))
        .replace("T", " ")
        .removesuffix(" 00:00:00")
    )
