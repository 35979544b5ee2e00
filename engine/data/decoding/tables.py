"""A table's file as a frame of numbers and text, however it was saved."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import TextIO

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.data.decoding import cells
from engine.data.decoding.layout import LOOKED_AT, SAMPLE_CELLS, Layout, find_layout, plain_name
from engine.data.decoding.table_text import open_table
from engine.data.decoding.totals import without_closing_rows
from engine.data.decoding.unclear import UnclearError
from engine.project.schema import TableReading

SPARE_CELLS = 4
"""A row to predict may have so many too many, and gets a reason in place of its answer."""


@dataclass
class Table:
    frame: pd.DataFrame
    """Columns of plain numbers hold numbers. All others hold their text."""
    has_header: bool = True
    reading: TableReading = field(default_factory=TableReading)
    """As it was asked for, with the decimal mark that the file shows."""
    sheets: tuple[str, ...] = ()
    categories: frozenset[str] = frozenset()
    """The columns that the file declares as such."""
    notes: list[str] = field(default_factory=list)
    overlong: list[int] = field(default_factory=list)
    """In a file to predict, the rows with more cells than the header has names."""

    def find(self, name: str) -> str | None:
        """The column of that name, in whatever case or spacing."""
        return self.find_all([name])[name]

    def named(self, name: str) -> str:
        if not (found := self.find(name)):
            names = ", ".join(self.frame.columns[:30]) + (", …" if self.frame.shape[1] > 30 else "")
            raise InputError(f"There is no column {name}. The columns are {names}.")
        return found

    def find_all(self, names: Iterable[str]) -> dict[str, str | None]:
        alike = {plain_name(each): each for each in reversed(self.frame.columns)}
        return {name: name if name in self.frame else alike.get(plain_name(name)) for name in names}

    def texts(self) -> list[dict[str, str]]:
        """Each row's cells, by name."""
        names, cells = list(self.frame), self.frame.to_numpy(object, na_value="")
        return [dict(zip(names, row, strict=True)) for row in cells.tolist()]

    def name_like(self, names: Iterable[str]) -> None:
        """Spells its columns as these are spelled."""
        found = {own: name for name, own in self.find_all(names).items() if own and own != name}
        self.frame = self.frame.rename(columns=found) if found else self.frame

    def require(self, names: Iterable[str], file_name: str) -> None:
        if missing := [name for name in dict.fromkeys(names) if name not in self.frame]:
            listed = ", ".join(missing[:10]) + (", …" if len(missing) > 10 else "")
            raise InputError(f"{file_name} lacks the column{'s' if missing[1:] else ''} {listed}.")

    def name_by_position(self, file_name: str, *choices: Sequence[str]) -> None:
        """Gives a table without a header the first choice of names that is of its width."""
        if self.has_header:
            return
        width = self.frame.shape[1]
        names = next((each for each in choices if len(each) == width), None)
        if names is None:
            widths = " or ".join(map(str, sorted({*map(len, choices)})))
            raise InputError(
                f"{file_name} has no header, so its columns are matched by position, "
                f"but it has {width} in place of {widths}."
            )
        self.frame.columns = list(names)


def read_table(
    path: Path,
    reading: TableReading,
    known: Collection[str] = (),
    most_rows: int | None = None,
    literal: Collection[str] = (),
) -> Table:
    """`known` names columns that are expected, and `literal` those to keep as they are spelled."""
    with closing(
        read_in_pieces(path, reading, known, most_rows or sys.maxsize, literal=literal)
    ) as pieces:
        return next(pieces)


def read_in_pieces(
    path: Path,
    reading: TableReading,
    known: Collection[str],
    rows: int,
    to_predict: bool = False,
    every_row: bool = False,
    literal: Collection[str] = (),
) -> Generator[Table, None, None]:
    """A file to predict keeps its cells as text, and `reading` is then that of the training data.

    With `every_row`, not even a last row that looks like a total is left out.
    """
    with open_table(path, reading, known) as (file, sheets, declared, categories):
        top = file.read(LOOKED_AT + 1)
        header = "declared" if declared else reading.header
        layout = find_layout(top, header, {plain_name(name) for name in known})
        if not layout.sample:
            raise InputError(f"{path.name} has a header but no rows.")
        if reading.decimal == "auto" or to_predict:
            mark = _decimal_mark(layout, reading.decimal, bool(sheets) or declared, path.name)
            reading = reading.changed(decimal=mark)
        # A few rows may leave a column empty that still has its place.
        keeps_empty = not layout.names and len(known) - len(layout.sample) in (0, 1)
        file.seek(0)
        lines_above = len(file.read(layout.start).splitlines())
        spare = SPARE_CELLS if every_row and layout.names else 0
        names, spelled = None, {*map(plain_name, literal)}
        as_text = [
            to_predict or plain_name(name or f"column_{index + 1}") in spelled
            for index, (name, _) in enumerate(zip_longest(layout.names or (), layout.sample))
        ]
        try:
            for frame in _parse(file, layout, reading.decimal, rows, as_text, spare):
                is_last, frame = len(frame) < rows, frame.dropna(how="all")
                frame = _without_repeated_header(frame, layout.names or [])
                overlong = []
                if spare and layout.names:
                    beyond = frame.iloc[:, len(layout.names) :].notna().any(axis=1).to_numpy()
                    overlong, frame = (
                        np.flatnonzero(beyond).tolist(),
                        frame.iloc[:, : len(layout.names)],
                    )
                names = names or _column_names(frame, layout.names, keeps_empty)
                frame = frame[list(names)].rename(columns=names).reset_index(drop=True)
                table = Table(
                    frame, layout.names is not None, reading, sheets, categories, overlong=overlong
                )
                if is_last and not (every_row or declared):
                    table.frame, table.notes = without_closing_rows(frame, footnotes=not to_predict)
                yield table
        except pd.errors.ParserError as error:
            reason = "a quotation mark is opened and never closed"
            if found := re.search(r"(\d+) fields in line (\d+), saw (\d+)", str(error)):
                width, line, seen = map(int, found.groups())
                reason = f"line {line + lines_above} has {seen} cells, but the table has {width}"
            raise InputError(f"In {path.name}, {reason}.") from error


def _decimal_mark(layout: Layout, in_training: str, is_workbook: bool, file_name: str) -> str:
    """What the cells show, or else the separator, unless the training data says otherwise."""
    rows = min(100, SAMPLE_CELLS // len(layout.sample) + 3)
    few = [cell for column in layout.sample for cell in column[:rows]]
    if mark := cells.decimal_mark(few):
        return mark
    if is_workbook or layout.separator == ",":
        return "auto" if in_training == "comma" else "point"
    if layout.separator != ";" or in_training == "comma":
        return in_training
    # Semicolons mostly come from countries that write a thousand as 1.000.
    if unclear := next((cell for cell in few if "." in cell and cells.is_number(cell)), None):
        if in_training == "point":
            return "point"
        raise UnclearError(
            f"In {file_name}, the point in {unclear} could mark decimals or thousands.", "decimal"
        )
    return "auto"


def _parse(
    file: TextIO, layout: Layout, decimal: str, rows: int, as_text: list[bool], spare: int
) -> Iterator[pd.DataFrame]:
    mark, other = (",", ".") if decimal == "comma" else (".", ",")

    def is_plain(cell: str) -> bool:
        return not cell or (
            other not in cell and bool(cells.PLAIN_NUMBER.fullmatch(cell.replace(mark, ".")))
        )

    width = max(len(layout.sample), len(layout.names or ())) + spare
    numeric = {
        i
        for i, column in enumerate(layout.sample)
        if not as_text[i] and all(map(is_plain, column)) and not cells.has_twin_codes(column)
    }
    missing = [spelt(each) for each in cells.MISSING for spelt in (str.lower, str.upper)] + ["NaN"]
    frames = pd.read_csv(
        file,
        sep=layout.separator,
        header=None,
        names=range(width),
        decimal=mark,
        skipinitialspace=True,
        dtype={index: object for index in range(width) if index not in numeric},
        keep_default_na=False,
        na_values={index: missing if index in numeric else [""] for index in range(width)},
        low_memory=False,
        chunksize=min(rows, 2**31 - 1),
    )
    for frame in frames:
        for index in numeric:
            if frame[index].dtype.kind not in "if":  # text turned up further down
                frame[index] = frame[index].astype("str")
        yield frame


def _without_repeated_header(frame: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """As files that were joined end to end have it."""
    named = [(index, name) for index, name in enumerate(header) if name]
    if len(named) < 2 or any(frame[index].dtype.kind in "if" for index, _ in named):
        return frame
    alike = frame
    for index, name in named:
        spellings = [each for each in alike[index].dropna().unique() if each.strip() == name]
        if not spellings:
            return frame
        alike = alike[alike[index].isin(spellings)]
    return frame.drop(alike.index) if len(alike) < len(frame) else frame


def _column_names(
    frame: pd.DataFrame, header: list[str] | None, keeps_empty: bool
) -> dict[int, str]:
    """By position. Columns without a name and without values are left out."""
    places: dict[str, int] = {}
    for index in frame:
        name = header[index] if header and index < len(header) else ""
        filled = frame[index].notna()
        if not name and not filled.any() and not keeps_empty:
            continue
        beyond = index >= len(header) if header else index > 0
        if beyond and index == frame.columns[-1] and filled.mean() < 0.1 and not keeps_empty:
            row = int(np.argmax(filled)) + 1
            raise InputError(
                f"Row {row} of the data has more cells than the others. "
                "A value that holds the separator needs quotation marks around it."
            )
        name = name or f"column_{len(places) + 1}"
        while name in places:
            name += "_"
        places[name] = index
    return {index: name for name, index in places.items()}
