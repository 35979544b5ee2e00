"""A table's file as text, whether it is plain, compressed or a workbook."""

import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, TextIO, cast

import python_calamine

from engine.base.errors import InputError
from engine.base.lazy import chardet
from engine.data.decoding.image_files import is_hidden, open_zip

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
_NO_TABLES = {".json", ".ndjson", ".html", ".htm", ".xml", ".parquet", ".convas"}
LARGEST_FILE = 4_000_000_000
LARGEST_UNPACKED = 1_000_000_000
"""Lower, because a gzip file's size is only known by unpacking it."""


@contextmanager
def open_table(path: Path, sheet: str | None) -> Iterator[tuple[TextIO, tuple[str, ...]]]:
    """The text and, for a workbook, the names of its sheets."""
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path.name} is larger than the limit of 4 GB for a table.")
    if (suffix := path.suffix.lower()) in _NO_TABLES:
        raise InputError(f"Convas reads no table from a {suffix} file. Save it as CSV or Excel.")
    with ExitStack() as stack:
        file = stack.enter_context(
            _unpacked(path) if suffix in (".gz", ".zip") else path.open("rb")
        )
        if PurePosixPath(file.name.lower().removesuffix(".gz")).suffix in WORKBOOKS:
            yield _sheet(file, path.name, sheet)
        else:
            yield stack.enter_context(_text(file, path.name)), ()


def _unpacked(path: Path) -> IO[bytes]:
    """Unpacks it once in advance, so that damage and size are found before any row is read."""
    with ExitStack() as stack:
        try:
            opened = gzip.GzipFile(path) if path.suffix.lower() == ".gz" else _only_table(path)
            file = stack.enter_context(cast(IO[bytes], opened))
            size = 0
            while block := file.read(1 << 22):
                if (size := size + len(block)) > LARGEST_UNPACKED:
                    raise InputError(
                        f"{path.name} unpacks to more than the limit of 1 GB. Unpack it first."
                    )
        # A zip's password or unknown compression is a RuntimeError.
        except (
            OSError,
            EOFError,
            RuntimeError,
            zipfile.BadZipFile,
            zlib.error,
            lzma.LZMAError,
        ) as error:
            raise InputError(f"{path.name} cannot be unpacked ({error}).") from error
        file.seek(0)
        stack.pop_all()
        return file


def _only_table(path: Path) -> IO[bytes]:
    """A text file counts only where there is no other table, since it may be a README."""
    with open_zip(path) as archive:
        files = [each for each in archive.namelist() if not any(map(is_hidden, each.split("/")))]
        for suffixes in ((".csv", ".tsv", ".data", *WORKBOOKS), (".txt", ".dat")):
            if tables := [name for name in files if name.lower().endswith(suffixes)]:
                break
        if not tables:
            raise InputError(f"There are no images and no table in {path.name}.")
        if len(tables) > 1:
            raise InputError(
                f"{path.name} holds several tables, such as {tables[0]} and {tables[1]}. "
                "Unpack it, and choose one."
            )
        return archive.open(tables[0])


def _text(file: IO[bytes], name: str) -> TextIO:
    start = file.read(32_000_000)
    file.seek(0)
    encoding = chardet.detect(start, max_bytes=len(start) + 1)["encoding"]
    if encoding is None:
        raise InputError(f"{name} is no table, image set or other data that Convas reads.")
    return io.TextIOWrapper(file, encoding.replace("ascii", "utf-8"), errors="replace")


def _sheet(file: IO[bytes], name: str, sheet: str | None) -> tuple[TextIO, tuple[str, ...]]:
    """Through text, so that a sheet's titles and totals are handled like a CSV file's."""
    try:
        with python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(file.read())) as book:
            names = tuple(book.sheet_names)
            if sheet and sheet not in names:
                raise InputError(f"{name} has no sheet {sheet}, only {', '.join(names)}.")
            sheets = (
                book.get_sheet_by_name(each, load_merged_cells=False)
                for each in ([sheet] if sheet else names)
            )
            filled = next((each for each in sheets if sheet or each.height > 2), None)
            rows = (filled or book.get_sheet_by_index(0, load_merged_cells=False)).to_python()
    except python_calamine.CalamineError as error:
        raise InputError(
            f"{name} cannot be read as a workbook ({error}). If it is text, let its name end in .csv."
        ) from error
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [f"{cell:.15g}" if isinstance(cell, float) else cell for cell in row] for row in rows
    )
    text.seek(0)
    return text, names
