"""A table's file as text, whether it is plain, compressed or in a format of its own."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, TextIO, cast

from engine.base.errors import InputError
from engine.base.lazy import chardet
from engine.data.decoding.image_files import is_hidden, open_zip
from engine.data.decoding.table_formats import (
    PARQUET,
    WORKBOOKS,
    TableText,
    from_arff,
    from_parquet,
    from_workbook,
)
from engine.project.schema import Encoding, TableReading

_CODE_PAGES = {
    "western": "cp1252", "central_european": "cp1250", "cyrillic": "cp1251", "greek": "cp1253",
    "turkish": "cp1254", "hebrew": "cp1255", "arabic": "cp1256", "baltic": "cp1257",
    "vietnamese": "cp1258", "thai": "cp874", "japanese": "cp932", "chinese": "gb18030",
    "traditional_chinese": "big5hkscs", "korean": "cp949", "mac_roman": "mac-roman",
}  # fmt: skip
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_NO_TABLES = {".json", ".ndjson", ".html", ".htm", ".xml", ".convas"}
LARGEST_FILE = 4_000_000_000
LARGEST_UNPACKED = 1_000_000_000
"""Lower, because a gzip file's size is only known by unpacking it."""


@contextmanager
def open_table(
    path: Path, reading: TableReading, known: Collection[str] = ()
) -> Iterator[TableText]:
    """`known` names columns, by which a workbook's sheet is found."""
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path.name} is larger than the limit of 4 GB for a table.")
    if (suffix := path.suffix.lower()) in _NO_TABLES:
        raise InputError(f"Convas reads no table from a {suffix} file. Save it as CSV or Excel.")
    with ExitStack() as stack:
        file = stack.enter_context(
            _unpacked(path) if suffix in (".gz", ".zip") else path.open("rb")
        )
        suffix = PurePosixPath(file.name.lower().removesuffix(".gz")).suffix
        if suffix in WORKBOOKS:
            yield from_workbook(file, path.name, reading.sheet, known)
        elif suffix in PARQUET:
            yield from_parquet(file, path.name)
        else:
            text = stack.enter_context(_text(file, path.name, reading.encoding))
            yield from_arff(text, path.name) if suffix == ".arff" else TableText(text)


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
        for suffixes in (
            (".csv", ".tsv", ".data", ".arff", *WORKBOOKS, *PARQUET),
            (".txt", ".dat"),
        ):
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


def _text(file: IO[bytes], name: str, alphabet: Encoding) -> TextIO:
    """A few accents among numbers are too little to tell one code page from another."""
    start, page = file.read(32_000_000), _CODE_PAGES.get(alphabet)
    file.seek(0)
    encoding = chardet.detect(
        start,
        max_bytes=len(start) + 1,
        include_encodings=("ascii", *_UNICODE, page) if page else None,
        no_match_encoding=page or "cp1252",
    )["encoding"]
    if encoding is None:
        raise InputError(f"{name} is no table, image set or other data that Convas reads.")
    return io.TextIOWrapper(file, encoding.replace("ascii", "utf-8"), errors="replace")
