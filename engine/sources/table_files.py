"""A table's file, and any test file, as one table."""

from __future__ import annotations

from itertools import takewhile
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.data import labels
from engine.data.decoding.image_lists import Listed, image_column
from engine.data.decoding.table_text import open_table
from engine.data.decoding.tables import Table, read_in_pieces, read_table
from engine.data.npz import read_npz
from engine.data.samples import FREE, TEST
from engine.project.data import Data
from engine.project.schema import Schema

JOINED = "label"
"""The column that one-hot columns become."""


def open_tables(
    paths: list[Path], data: Data, most_rows: int | None, like: Schema | None
) -> tuple[Table, np.ndarray, int]:
    """The table with any test rows below it, each row's given set, and a series' channels."""
    tables, parts, channels = list[Table](), [], 0
    literal = [name for name, each in data.columns.items() if each.kept or each.verbatim]
    for path in paths:
        if path.suffix.lower() == ".npz":
            x, y, given = read_npz(path)
            frame = pd.DataFrame(x.reshape(len(x), -1).astype(float)).rename(
                columns=lambda i: f"column_{i + 1}"
            )
            if y is not None:
                frame["target"] = y.astype(float) if y.dtype.kind in "biuf" else labels.as_texts(y)
            table, channels = Table(frame), x.shape[2] if x.ndim == 3 else 0
        else:
            expected = list(tables[0].frame if tables else filter(None, [data.target]))
            table = (
                _read_like(path, like, data.table.sheet)
                if like
                else read_table(path, data.table, expected, most_rows, literal)
            )
            given = np.full(len(table.frame), FREE)
        parts.append(np.full_like(given, TEST) if tables else given)
        tables.append(table)
    if paths[0].suffix.lower() != ".npz":
        _with_image_paths(tables, paths, data, like)
    main = tables[0]
    for test in tables[1:]:
        test.name_by_position(paths[1].name, list(main.frame))
        names = {own: name for name, own in test.find_all(main.frame).items()}
        if None in names:
            raise InputError(f"The test file {paths[1].name} has no column {names[None]}.")
        main.frame = pd.concat(
            [main.frame, test.frame.rename(columns=names)[list(main.frame)]], ignore_index=True
        )
        for name in main.frame.columns[main.frame.dtypes.map(lambda each: each.kind not in "if")]:
            main.frame[name] = main.frame[name].astype("str")
    return main, np.concatenate(parts), channels


def _own_images(table: Table, path: Path, data: Data, like: Schema | None) -> Listed | None:
    """A table that was first read as an ordinary one stays so."""
    stored, labels_a_folder = data.source_schema, Path(data.labels or "").name == path.name
    earlier = like or (stored if stored and stored.file_name == path.name else None)
    ordinary = data.table.rows != "auto" or (earlier and earlier.main.form != "files")
    if ordinary and not labels_a_folder:
        return None
    found = image_column(path, table.frame, expected=labels_a_folder or bool(earlier))
    if labels_a_folder and not found:
        raise InputError(
            f"No column of {path.name} matches the names of images near it. "
            "One must hold their paths, their file names, or the numbers in those names."
        )
    return found


def _with_image_paths(
    tables: list[Table], paths: list[Path], data: Data, like: Schema | None
) -> None:
    """A column of images' names or ids becomes their paths from the first table."""
    if own := _own_images(tables[0], paths[0], data, like):
        others = zip(paths[1:], tables[1:], strict=True)
        columns = [own, *(image_column(path, each.frame, expected=True) for path, each in others)]
        for table, found in zip(tables, columns, strict=True):
            if found:
                found.require_certain()
                table.frame[found.column] = found.as_paths(paths[0].parent)
                _join_one_hot(table, like.target if like else data.target)


def _join_one_hot(table: Table, target: str | None) -> None:
    """Columns that mark one class in each row become one label, unless another target is chosen."""
    if table.find(JOINED) or (target and table.find(target)):
        return
    marks = table.frame.apply(pd.to_numeric, errors="coerce")
    if names := _one_hot_columns(marks):
        table.frame = table.frame.drop(columns=names).assign(
            **{JOINED: marks[names].idxmax(axis=1).astype("str")}
        )
        table.notes.append(
            f"The columns {', '.join(names)} mark one class in each row, "
            f"so they are read as one column, {JOINED}."
        )


def _one_hot_columns(marks: pd.DataFrame) -> list[str]:
    """The longest run of neighbours that have a single 1 in each row, and 0 otherwise."""
    is_binary, longest = marks.isin([0, 1]).all(), list[str]()
    for start in range(marks.shape[1]):
        names, total = list[str](), np.zeros(len(marks))
        for name in takewhile(is_binary.get, marks.columns[start:]):
            if (more := total + marks[name].to_numpy()).max() > 1:
                break
            names, total = [*names, name], more
        if total.all() and len(names) > max(len(longest), 1):
            longest = names
    return longest


def _read_like(path: Path, schema: Schema, sheet: str | None) -> Table:
    """As a file to predict is read."""
    with open_table(path, schema.reading) as opened:
        reading = schema.reading.changed(sheet=sheet if sheet in opened.sheets else None)
    [table] = read_in_pieces(path, reading, schema.columns, 2**31, to_predict=True)
    table.name_by_position(path.name, schema.written(schema.columns))
    return table
