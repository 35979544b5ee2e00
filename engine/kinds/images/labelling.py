"""Where the labels of a folder's photos are: in its folders, in the files' names, or in a table."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from engine.base.errors import InputError
from engine.data.decoding.image_files import tables_near
from engine.data.decoding.image_lists import image_column
from engine.data.decoding.layout import plain_name
from engine.data.decoding.tables import read_table
from engine.kinds.images.named_classes import are_convincing
from engine.kinds.images.photos import Photos
from engine.project.data import Data
from engine.project.schema import FOLDERS, NAMES, TableReading
from engine.tasks import TASKS

LARGEST_TABLE = 50_000_000
"""Bytes of a table that is looked into unasked."""
FIRST_ROWS = 2000


def labelling(photos: Photos, data: Data) -> str:
    """The user's choice comes first, then the stored guess while it still gives labels."""
    if data.labels:
        return _checked(data.labels, photos.path)
    if (stored := _stored(photos.path, data)) and _gives_labels(stored, photos):
        return stored
    # Such a task needs no labels, so none are looked for.
    if _gives_labels(FOLDERS, photos) or (data.task and TASKS[data.task].reconstructs):
        return FOLDERS
    fallback = NAMES if are_convincing(photos.classes(NAMES)) else FOLDERS
    return next(label_tables(photos.path), fallback)


def label_tables(folder: Path, beside: bool = True) -> Iterator[str]:
    """Those that label the folder's photos, the one for training first."""
    tables = [name for name in tables_near(folder) if beside or "/" not in name]
    for name in sorted(tables, key=lambda each: ("/" in each, "train" not in each.lower())):
        path = Path(os.path.normpath(folder / name))
        with suppress(InputError, OSError):  # it is no table that can be read
            if _is_of_labels(path, folder):
                yield name


def _is_of_labels(path: Path, folder: Path) -> bool:
    if "submission" in path.name.lower() or path.stat().st_size > LARGEST_TABLE:
        return False
    top = read_table(path, TableReading(), most_rows=FIRST_ROWS).frame
    are_predictions = {"error", "predictederror"} & {*map(plain_name, top)}
    if are_predictions or not image_column(path, top, expected=True):
        return False
    frame = read_table(path, TableReading()).frame
    listed = image_column(path, frame, expected=True)
    if not listed or not (frame.drop(columns=listed.column).nunique() > 1).any():
        return False
    return listed.is_convincing and all(each.is_relative_to(folder) for each in listed.found)


def _stored(folder: Path, data: Data) -> str | None:
    """A choice that the user has since taken back is no guess to keep."""
    schema = data.source_schema
    if not schema or "labels" in schema.chosen:
        return None
    return schema.labels if schema.file_name in (folder.name, Path(schema.labels).name) else None


def _gives_labels(way: str, photos: Photos) -> bool:
    if way in (FOLDERS, NAMES):
        return len({*photos.classes(way)} - {""}) > 1
    return Path(os.path.normpath(photos.path / way)).is_file()


def _checked(way: str, folder: Path) -> str:
    if way in (FOLDERS, NAMES) or way in (tables := tables_near(folder)):
        return way
    raise InputError(
        f"There is no table {way} in or beside {folder.name}. "
        f"The labels can come from: {', '.join([FOLDERS, NAMES, *tables[:10]])}."
    )
