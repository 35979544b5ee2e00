"""Where the labels of a folder's photos are: in its folders, in the files' names, or in a table."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from engine.base.errors import InputError
from engine.data.decoding.image_files import tables_near
from engine.data.decoding.image_folders import from_table, holds_companions
from engine.data.decoding.image_lists import image_column
from engine.data.decoding.layout import plain_name
from engine.data.decoding.tables import read_table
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
    if data.task and TASKS[data.task].reconstructs:
        return FOLDERS
    if _gives_labels(FOLDERS, photos):
        classes = {name for name in {*photos.classes(FOLDERS)} if not holds_companions(name)}
        return FOLDERS if len(classes - {""}) > 1 else next(label_tables(photos.path), FOLDERS)
    fallback = NAMES if photos.are_named_by_class() else FOLDERS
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


def _require_own_photos(table: Path, folder: Path) -> None:
    """Or a table beside the chosen folder would bring another folder's photos."""
    top = read_table(table, TableReading(), most_rows=FIRST_ROWS).frame
    listed = image_column(table, top, expected=True)
    if listed and not listed.doubt and not any(p.is_relative_to(folder) for p in listed.found):
        raise InputError(
            f"{table.name} names the photos in {from_table(table, min(listed.found).parent)}/, "
            f"not those in {folder.name}/. Choose that folder, or move the table into this one."
        )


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
    if way in (FOLDERS, NAMES):
        return way
    if way in (tables := tables_near(folder)):
        if way.startswith("../"):
            _require_own_photos(folder.parent / Path(way).name, folder)
        return way
    raise InputError(
        f"There is no table {way} in or beside {folder.name}. "
        f"The labels can come from: {', '.join([FOLDERS, NAMES, *tables[:10]])}."
    )
