"""Predictions for a table's rows. Its columns are matched by name, in any order."""

from collections.abc import Iterator
from pathlib import Path

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.data.decoding.columns import Column, file_column, read_column
from engine.data.decoding.image_files import file_picture, listed
from engine.data.decoding.images import Picture
from engine.data.decoding.tables import Table, read_in_pieces
from engine.data.interface import Interface
from engine.data.npz import read_npz
from engine.inference.model import Answered, Model
from engine.kinds import kind_of
from engine.project.schema import Schema, TableReading
from engine.tasks.base import Prediction

CELLS_AT_ONCE = 250_000


def predict_table(model: Model, path: Path) -> Iterator[Answered]:
    schema = model.interface.source_schema
    rows = 2**31 if model.task.in_time else CELLS_AT_ONCE // max(len(schema.columns), 1) + 200
    order: str = schema.reading.dates
    for table in read_in_pieces(path, schema.reading, schema.columns, rows, True):
        table.name_by_position(path.name, *_namings(schema))
        table.reading, given = table.reading.changed(dates=order), _rows(table)
        columns = _columns(table, schema, path.name)
        order = next((c.date_order for c in columns if c.date_order != "auto"), order)
        for row, prediction in _predictions(model, columns).items():
            yield Answered(given[row], prediction)


def listed_images(path: Path, interface: Interface) -> tuple[list[dict[str, str]], list[Picture]]:
    """The rows of a table that names image files, and those images."""
    [table] = read_in_pieces(path, TableReading(), interface.source_schema.columns, 2**31, True)
    files = file_column(read_column(table.frame[n], "text", table.reading) for n in table.frame)
    if files is None:
        raise InputError(f"This model takes images or strokes, and {path.name} names no images.")
    return _rows(table), [*map(file_picture, listed(path.parent, files.values), files.values)]


def predict_arrays(model: Model, path: Path) -> Iterator[Answered]:
    """The inputs of an .npz file, in the order training, validation, test."""
    interface, x = model.interface, read_npz(path)[0]
    kind, schema = kind_of(interface), interface.source_schema
    if feed := kind.feed_arrays(x, interface, path.name):
        predictions = model.predict(feed)
    elif kind.has_columns and x.ndim == 2:
        table = Table(pd.DataFrame(x.astype(float)), has_header=False)
        table.name_by_position(path.name, *_namings(schema))
        predictions = [*_predictions(model, _columns(table, schema, path.name)).values()]
    else:
        raise InputError(
            f"The samples in {path.name} have the shape {x.shape[1:]}, "
            f"and this model takes {interface.shape}."
        )
    for number, prediction in enumerate(predictions, 1):
        yield Answered({"file": f"{path.name}:{number}"}, prediction)


def predict_row(model: Model, texts: dict[str, str]) -> Prediction:
    """For values typed into a form."""
    table = Table(pd.DataFrame({name: [text] for name, text in texts.items()}, dtype=object))
    schema = model.interface.source_schema
    table.reading = schema.reading
    return _predictions(model, _columns(table, schema, "The form"))[0]


def _rows(table: Table) -> list[dict[str, str]]:
    names, texts = list(table.frame), table.frame.to_numpy(object, na_value="")
    return [dict(zip(names, row, strict=True)) for row in texts.tolist()]


def _namings(schema: Schema) -> list[list[str]]:
    """A file without a header has the training table's columns, all or only those that are used."""
    names, used = [*schema.columns], schema.needed()
    others = [name for name in names if name != schema.target or name in used]
    return [names, others, [name for name in names if name in used]]


def _columns(table: Table, schema: Schema, file_name: str) -> list[Column]:
    wanted = schema.needed()
    table.name_like(wanted)
    table.require(wanted, file_name)
    return [read_column(table.frame[name], kind, table.reading) for name, kind in wanted.items()]


def _predictions(model: Model, columns: list[Column]) -> dict[int, Prediction]:
    """By row, in order."""
    feed, notes, rows = kind_of(model.interface).feed(columns, model.interface)
    predictions = model.predict(feed)
    by_row = dict(
        enumerate(predictions) if rows is None else zip(rows.tolist(), predictions, strict=True)
    )
    for row in notes.keys() & by_row.keys():
        by_row[row]["note"] = notes[row]
    for column in columns:
        for row, text in column.unreadable.items():
            by_row[row] = model.failure(
                f"{column.name} holds “{text[:40]}”, which is no {column.type}."
            )
    return by_row if rows is None else dict(sorted(by_row.items()))
