"""A CSV, text or Excel file as a frame of numbers and text, however it was saved."""

import csv
import io
import re
import sys
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

import chardet
import numpy as np
import pandas as pd
import python_calamine

from engine.data.decoding import cells
from engine.data.decoding.layout import LOOKED_AT, Layout, find_layout, plain_name
from engine.errors import InputError
from engine.project.data import TableReading

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
LARGEST_FILE = 4_000_000_000
_SUMMARY_ROW = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|average|mean|totale?|合计|合計|итого):?|```",
    re.IGNORECASE,
)


@dataclass
class Table:
    frame: pd.DataFrame
    """Columns of plain numbers hold numbers. All others hold their text."""
    has_header: bool = True
    reading: TableReading = field(default_factory=TableReading)
    """As it was asked for, with the decimal mark that the file shows."""
    sheets: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)

    def find(self, name: str) -> str | None:
        """The column of that name, in whatever case or spacing."""
        alike = (each for each in self.frame if plain_name(each) == plain_name(name))
        return name if name in self.frame else next(alike, None)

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
    path: Path, reading: TableReading, known: Collection[str] = (), most_rows: int | None = None
) -> Table:
    """`known` names columns that are expected."""
    with closing(read_in_pieces(path, reading, known, most_rows or sys.maxsize)) as pieces:
        return next(pieces)


def read_in_pieces(
    path: Path, reading: TableReading, known: Collection[str], rows: int, as_text: bool = False
) -> Generator[Table, None, None]:
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path.name} is larger than the limit of 4 GB for a table.")
    is_workbook = path.suffix.lower() in WORKBOOKS
    file, sheets = _open_sheet(path, reading.sheet) if is_workbook else (_open_text(path), ())
    with file:
        top = file.read(LOOKED_AT + 1)
        layout = find_layout(top, reading.header, {plain_name(name) for name in known})
        if not layout.sample:
            raise InputError(f"{path.name} has a header but no rows.")
        if reading.decimal == "auto":
            mark = cells.decimal_mark(cell for column in layout.sample for cell in column[:100])
            usual = "point" if layout.separator == "," or is_workbook else "auto"
            reading = reading.changed(decimal=mark or usual)
            if not mark and layout.separator == ";" and not as_text:
                _refuse_unclear_points(layout, path.name)
        # A few rows may leave a column empty that still has its place.
        keeps_empty = not layout.names and len(known) - len(layout.sample) in (0, 1)
        file.seek(0)
        lines_above = len(file.read(layout.start).splitlines())
        names = None
        try:
            for frame in _parse(file, layout, reading.decimal, rows, as_text):
                is_last, frame = len(frame) < rows, frame.dropna(how="all")
                frame = _without_repeated_header(frame, layout.names or [])
                names = names or _column_names(frame, layout.names, keeps_empty)
                frame = frame[list(names)].rename(columns=names).reset_index(drop=True)
                table = Table(frame, layout.names is not None, reading, sheets)
                yield _without_closing_rows(table, footnotes=not as_text) if is_last else table
        except pd.errors.ParserError as error:
            reason = "a quotation mark is opened and never closed"
            if found := re.search(r"(\d+) fields in line (\d+), saw (\d+)", str(error)):
                width, line, seen = map(int, found.groups())
                reason = f"line {line + lines_above} has {seen} cells, but the table has {width}"
            raise InputError(f"In {path.name}, {reason}.") from error


def _refuse_unclear_points(layout: Layout, file_name: str) -> None:
    """Semicolons mostly come from countries that write a thousand as 1.000."""
    dotted = (cell for column in layout.sample for cell in column[:100] if "." in cell)
    if unclear := next(filter(cells.is_number, dotted), None):
        raise InputError(
            f"In {file_name}, the point in {unclear} could mark decimals or thousands. "
            "Choose under Decimal mark, or pass --set data.table.decimal=point or comma."
        )


def _open_text(path: Path) -> TextIO:
    with path.open("rb") as file:
        start = file.read(32_000_000)
    encoding = chardet.detect(start, max_bytes=len(start) + 1)["encoding"]
    if encoding is None:
        raise InputError(f"{path.name} is no table, image set or other data that Convas reads.")
    return path.open(encoding=encoding.replace("ascii", "utf-8"), errors="replace")


def _open_sheet(path: Path, sheet: str | None) -> tuple[TextIO, tuple[str, ...]]:
    """Through text, so that a sheet's titles and totals are handled like a CSV file's."""
    try:
        with python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes())) as book:
            names = tuple(book.sheet_names)
            if sheet and sheet not in names:
                raise InputError(f"{path.name} has no sheet {sheet}, only {', '.join(names)}.")
            sheets = (
                book.get_sheet_by_name(name, load_merged_cells=False)
                for name in ([sheet] if sheet else names)
            )
            rows = next((each.to_python() for each in sheets if sheet or each.height > 2), None)
            rows = (
                book.get_sheet_by_index(0, load_merged_cells=False).to_python()
                if rows is None
                else rows
            )
    except python_calamine.CalamineError as error:
        raise InputError(f"{path.name} cannot be read as a workbook ({error}).") from error
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [f"{cell:.15g}" if isinstance(cell, float) else cell for cell in row] for row in rows
    )
    text.seek(0)
    return text, names


def _parse(
    file: TextIO, layout: Layout, decimal: str, rows: int, as_text: bool
) -> Iterator[pd.DataFrame]:
    mark, other = (",", ".") if decimal == "comma" else (".", ",")

    def is_plain(cell: str) -> bool:
        return not cell or (
            other not in cell and bool(cells.PLAIN_NUMBER.fullmatch(cell.replace(mark, ".")))
        )

    width = max(len(layout.sample), len(layout.names or ()))
    numeric = {
        i for i, column in enumerate(layout.sample) if not as_text and all(map(is_plain, column))
    }
    gaps = [spelt(each) for each in cells.MISSING for spelt in (str.lower, str.upper)] + ["NaN"]
    frames = pd.read_csv(
        file,
        sep=layout.separator,
        header=None,
        names=range(width),
        decimal=mark,
        skipinitialspace=True,
        dtype={index: object for index in range(width) if index not in numeric},
        keep_default_na=False,
        na_values={index: gaps if index in numeric else [""] for index in range(width)},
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
        alike = alike[alike[index] == name]
    return frame.drop(alike.index) if len(alike) < len(frame) else frame


def _column_names(
    frame: pd.DataFrame, header: list[str] | None, keeps_empty: bool
) -> dict[int, str]:
    """By position. Columns without a name and without values are left out."""
    names: dict[int, str] = {}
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
        name = name or f"column_{len(names) + 1}"
        while name in names.values():
            name += "_"
        names[index] = name
    return names


def _without_closing_rows(table: Table, footnotes: bool) -> Table:
    """Totals below the data and, unless every row must get an answer, rows of one text."""
    frame = table.frame
    for _ in range(min(10, len(frame) - 1)):
        last = frame.iloc[-1].dropna()
        first = last.iloc[0]
        if not isinstance(first, str) or (frame[last.index[0]] == first).sum() > 1:
            break
        alone = footnotes and len(last) == 1 and frame.shape[1] > 2 and not cells.is_number(first)
        if not (alone or _SUMMARY_ROW.fullmatch(first.strip())):
            break
        frame = frame.iloc[:-1]
        table.notes.append(
            f"The closing row “{first.strip()[:40]}” is no sample, and was left out."
        )
    if len(frame) > 10 and _ends_in_sums(frame):
        frame = frame.iloc[:-1]
        table.notes.append("The closing row holds the sums of the others, and was left out.")
    table.frame = frame
    return table


def _ends_in_sums(frame: pd.DataFrame) -> bool:
    filled = frame.loc[:, frame.iloc[-1].notna()]
    if any(each.kind not in "if" for each in filled.dtypes):
        return False
    last, others = filled.iloc[-1], filled.iloc[:-1]
    return bool(np.allclose(last, others.sum()) and (last > others.max()).any())
