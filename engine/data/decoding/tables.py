"""A CSV, text or Excel file as a frame of numbers and text, however it was saved."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import chardet
import numpy as np
import pandas as pd
import python_calamine

from engine.data.decoding import cells
from engine.data.decoding.layout import Layout, find_layout, plain_name
from engine.errors import InputError
from engine.project.data import TableReading

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
LARGEST_FILE = 4_000_000_000
_SUMMARY_ROW = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|average|mean|totale?|合计|合計|итого):?|```", re.IGNORECASE
)


@dataclass
class Table:
    frame: pd.DataFrame
    """Columns of plain numbers hold numbers. All others hold their text, as categories."""
    has_header: bool = True
    reading: TableReading = field(default_factory=TableReading)
    """As it was asked for, with the decimal mark that the file shows."""
    sheets: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)

    def find(self, name: str) -> str | None:
        """The column of that name, in whatever case or spacing."""
        alike = (each for each in self.frame if plain_name(each) == plain_name(name))
        return name if name in self.frame else next(alike, None)


def read_table(
    path: Path,
    reading: TableReading,
    known: Collection[str] = (),
    first_bytes: int = -1,
    as_text: bool = False,
) -> Table:
    """`known` names columns that are expected. `first_bytes` reads only a preview."""
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path.name} is larger than the limit of 4 GB for a table.")
    if path.suffix.lower() in WORKBOOKS:
        text, sheets = _sheet_as_text(path, reading.sheet)
    else:
        text, sheets = _read_text(path, first_bytes), ()
    layout = find_layout(text, reading.header, {plain_name(name) for name in known})
    if not layout.sample:
        raise InputError(f"{path.name} has a header but no rows.")
    if reading.decimal == "auto":
        mark = cells.decimal_mark(cell for column in layout.sample for cell in column[:100])
        american = layout.separator == "," or sheets
        reading = reading.changed(decimal=mark or ("point" if american else "auto"))
    frame = _parse(text, layout, reading.decimal, as_text, path.name)
    table = Table(frame, layout.names is not None, reading, sheets)
    _name_columns(table, layout.names)
    _drop_closing_rows(table)
    if table.frame.empty:
        raise InputError(f"{path.name} has no rows of data.")
    return table


def _read_text(path: Path, first_bytes: int) -> str:
    with path.open("rb") as file:
        content = file.read(first_bytes) + (file.readline() if first_bytes > 0 else b"")
    encoding = chardet.detect(content, max_bytes=max(len(content), 1))["encoding"]
    if encoding is None:
        raise InputError(f"{path.name} is no table, image set or other data that Convas reads.")
    return content.decode(encoding, errors="replace")


def _sheet_as_text(path: Path, sheet: str | None) -> tuple[str, tuple[str, ...]]:
    """Through text, so that a sheet's titles and totals are handled like a CSV file's."""
    try:
        with python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes())) as book:
            names = tuple(book.sheet_names)
            if sheet and sheet not in names:
                raise InputError(f"{path.name} has no sheet {sheet}, only {', '.join(names)}.")
            sheets = (book.get_sheet_by_name(name) for name in ([sheet] if sheet else names))
            rows = next((each.to_python() for each in sheets if sheet or each.height > 2), None)
            rows = book.get_sheet_by_index(0).to_python() if rows is None else rows
    except python_calamine.CalamineError as error:
        raise InputError(f"{path.name} cannot be read as a workbook ({error}).") from error
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(
        [f"{cell:.15g}" if isinstance(cell, float) else cell for cell in row] for row in rows
    )
    return text.getvalue(), names


def _parse(text: str, layout: Layout, decimal: str, as_text: bool, name: str) -> pd.DataFrame:
    mark, other = (",", ".") if decimal == "comma" else (".", ",")

    def is_plain(cell: str) -> bool:
        return not cell or (other not in cell and bool(cells.PLAIN_NUMBER.fullmatch(cell.replace(mark, "."))))

    width = max(len(layout.sample), len(layout.names or ()))
    numeric = {i for i, column in enumerate(layout.sample) if not as_text and all(map(is_plain, column))}
    gaps = [spelt(each) for each in cells.MISSING for spelt in (str.lower, str.upper)] + ["NaN"]
    body = text[layout.start :].replace("\0", "").encode()
    options = {
        "sep": layout.separator, "header": None, "names": range(width), "decimal": mark,
        "skipinitialspace": True, "keep_default_na": False, "low_memory": False,
        "na_values": {index: gaps if index in numeric else [""] for index in range(width)},
    }  # fmt: skip
    try:
        kinds = {index: "category" for index in range(width) if index not in numeric}
        frame = pd.read_csv(io.BytesIO(body), dtype=kinds, **options)
    except pd.errors.ParserError as error:
        above = len(text[: layout.start].splitlines())
        if line := re.search(r"in line (\d+), saw (\d+)", str(error)):
            reason = f"line {int(line[1]) + above} has {line[2]} cells, but the table has {width}"
        else:
            reason = "a quotation mark is opened and never closed"
        raise InputError(f"In {name}, {reason}.") from error
    for index in numeric:
        if frame[index].dtype.kind not in "if":  # text turned up further down
            frame[index] = frame[index].astype("str").astype("category")
    return frame.dropna(how="all")


def _name_columns(table: Table, header: list[str] | None) -> None:
    frame, names = table.frame, {}
    for index in frame:
        name = header[index] if header and index < len(header) else ""
        filled = frame[index].notna()
        if not name and not filled.any():
            continue
        beyond = index >= len(header) if header else index > 0
        if beyond and index == frame.columns[-1] and filled.mean() < 0.1:
            row = int(np.argmax(filled)) + 1
            raise InputError(
                f"Row {row} of the data has more cells than the others. "
                "A value that holds the separator needs quotation marks around it."
            )
        name = name or f"column_{len(names) + 1}"
        while name in names.values():
            name += "_"
        names[index] = name
    table.frame = frame[list(names)].rename(columns=names)


def _drop_closing_rows(table: Table) -> None:
    """Totals and footnotes below the data."""
    frame = table.frame
    for _ in range(min(10, len(frame) - 1)):
        last = frame.iloc[-1].dropna()
        first = last.iloc[0]
        if not isinstance(first, str) or (frame[last.index[0]] == first).sum() > 1:
            break
        if not (_SUMMARY_ROW.fullmatch(first.strip()) or (len(last) == 1 and frame.shape[1] > 2)):
            break
        frame = frame.iloc[:-1]
        table.notes.append(f"The closing row “{first.strip()[:40]}” is no sample, and was left out.")
    table.frame = frame.reset_index(drop=True)
