"""Workbooks, Parquet and ARFF as text, so that one reader finds titles, totals and types in all."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import IO, NamedTuple, TextIO

import python_calamine

from engine.base.errors import InputError
from engine.base.lazy import arff, arrow, arrow_files
from engine.data.decoding.layout import TOP, plain_name
from engine.system.processes import stderr_to_log

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
PARQUET = {".parquet", ".pq"}
_ARFF_CELL = re.compile(r""",(\s*(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")?[^,]*)""")


class TableText(NamedTuple):
    text: TextIO
    sheets: tuple[str, ...] = ()
    declared: bool = False
    """The format itself says that the first row has the names, and every other is a sample."""
    categories: frozenset[str] = frozenset()
    """The columns that it declares as such."""


def from_workbook(
    file: IO[bytes], name: str, sheet: str | None, known: Collection[str]
) -> TableText:
    try:
        with python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(file.read())) as book:
            names = tuple(book.sheet_names)
            if sheet and sheet not in names:
                raise InputError(f"{name} has no sheet {sheet}, only {', '.join(names)}.")
            sheets = (
                book.get_sheet_by_name(each, load_merged_cells=False)
                for each in ([sheet] if sheet else names)
            )
            filled = None
            for each in (each for each in sheets if sheet or each.height > 2):
                top = {plain_name(str(cell)) for row in each.to_python(nrows=TOP) for cell in row}
                has_them = 2 * len(top & {*map(plain_name, known)}) >= len(known)
                filled = each if has_them else filled or each
                if has_them:
                    break
            rows = (filled or book.get_sheet_by_index(0, load_merged_cells=False)).to_python()
    except python_calamine.CalamineError as error:
        raise InputError(
            f"{name} cannot be read as a workbook ({error}). If it is text, let its name end in .csv."
        ) from error
    return TableText(_as_text(rows), names)


def from_parquet(file: IO[bytes], name: str) -> TableText:
    """Without lists, bytes and the row numbers that pandas stores."""
    types, written = arrow.DataType, io.BytesIO()
    unusable = (types.is_nested, types.is_binary, types.is_large_binary)
    try:
        with stderr_to_log():
            table = arrow_files.read_parquet(io.BytesIO(file.read())).read_all()
        fields = [
            each
            for each in map(table.schema.field, range(table.num_columns))
            if not any(is_such(each.type) for is_such in unusable)
            and not each.name.startswith("__index_level_")
        ]
        arrow_files.write_csv(table.select([each.name for each in fields]), written, delimiter="\t")
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # the library's panic at a damaged file is no Exception
        raise InputError(
            f"{name} cannot be read as Parquet. It may be damaged or cut short."
        ) from error
    written.seek(0)
    categories = frozenset(each.name for each in fields if types.is_dictionary(each.type))
    return TableText(io.TextIOWrapper(written, "utf-8"), declared=True, categories=categories)


def from_arff(file: TextIO, name: str) -> TableText:
    try:
        content = arff.load(_arff_lines(file))
    except (arff.ArffException, ValueError) as error:
        raise InputError(f"{name} cannot be read as ARFF ({str(error).rstrip('.')}).") from error
    columns = dict(content["attributes"])
    categories = frozenset(each for each, kind in columns.items() if isinstance(kind, list))
    return TableText(_as_text([[*columns], *content["data"]]), declared=True, categories=categories)


def _arff_lines(file: TextIO) -> Iterator[str]:
    """As the library takes them. It knows no dates, and forgives no stray comma."""
    width = 0
    for number, written in enumerate(file, 1):
        line = written.replace("\t", " ").strip()
        if line.lower().startswith("@attribute"):
            width += 1
            line = re.sub(
                r"""(?i)^(@attribute\s+('.*?'|".*?"|\S+)\s+)date\b.*""", r"\1string", line
            )
        elif width and line[:1] not in "@%{" and line.count(",") != width - 1:
            row = _ARFF_CELL.findall(f",{line}")
            while len(row) > width and not row[-1].strip():
                row.pop()
            filled = [cell for cell in row if cell.strip()]
            if width not in (len(row), len(filled)):
                raise ValueError(f"line {number} has {len(row)} cells, but the table has {width}")
            line = ",".join(row if len(row) == width else filled)
        yield line


def _as_text(rows: Iterable[Sequence[object]]) -> TextIO:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [f"{cell:.15g}" if isinstance(cell, float) else cell for cell in row] for row in rows
    )
    text.seek(0)
    return text
