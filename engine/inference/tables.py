"""Predictions for a table's rows. Its columns are matched by name, in any order."""

from collections.abc import Iterator
from pathlib import Path

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.data.decoding.columns import Column, show
from engine.data.decoding.date_parts import read_named
from engine.data.decoding.tables import Table, read_in_pieces
from engine.data.npz import read_npz
from engine.data.table_keys import TableKeys
from engine.inference.model import Model
from engine.kinds import kind_of
from engine.kinds.base import Answered
from engine.project.schema import Schema
from engine.tasks.base import Prediction

CELLS_AT_ONCE = 250_000
OVERLONG = (
    "It has more cells than the header. A value that holds the separator needs quotation marks."
)


def predict_table(model: Model, path: Path) -> Iterator[Answered]:
    if path.suffix.lower() == ".npz":
        yield from _predict_arrays(model, path)
        return
    schema = model.interface.source_schema
    cells = max(len(schema.columns), len(model.classes), 1)
    rows = 2**31 if model.task.in_time else CELLS_AT_ONCE // cells + 200
    order: str = schema.reading.dates
    every_row = not model.task.in_time  # a total would pass for a series' latest value
    for table in read_in_pieces(path, schema.reading, schema.columns, rows, True, every_row):
        table.name_by_position(path.name, *_namings(schema))
        table.reading, given = table.reading.changed(dates=order), table.texts()
        columns = _columns(table, schema, path.name)
        order = next((c.date_order for c in columns if c.date_order != "auto"), order)
        failures = {row: model.failure(OVERLONG) for row in table.overlong}
        for row, prediction in (_predictions(model, columns) | failures).items():
            yield Answered(given[row], prediction)


def _predict_arrays(model: Model, path: Path) -> Iterator[Answered]:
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
    # A form is filled with decimal points, so 1.234 must not be taken for thousands.
    mark = "auto" if schema.reading.decimal == "comma" else schema.reading.decimal
    table.reading = schema.reading.changed(decimal=mark)
    return _predictions(model, _columns(table, schema, "The form"))[0]


def row_texts(keys: TableKeys, sample: int) -> dict[str, str]:
    """All of a sample's cells, written so that `predict_row` reads the same values."""
    texts = {name: show(c, c.values[keys.rows[sample]]) for name, c in keys.read.items()}
    return {name: f"{t}%" if t and keys.read[name].percent else t for name, t in texts.items()}


def _namings(schema: Schema) -> list[list[str]]:
    """A file without a header has the training table's columns, all or only those that are used."""
    names = [name for name in schema.columns if name not in schema.date_parts]
    used = schema.written(schema.needed())
    others = [name for name in names if name != schema.target or name in used]
    return [names, others, [name for name in names if name in used]]


def _columns(table: Table, schema: Schema, file_name: str) -> list[Column]:
    wanted = [*schema.needed()]
    # A model that was imported without data knows no names, only places.
    is_unnamed = not schema.file_name and wanted == [f"column_{n + 1}" for n in range(len(wanted))]
    if is_unnamed and not any(table.find_all(wanted).values()):
        if table.frame.shape[1] != len(wanted):
            raise InputError(
                f"This model knows no column names, so it takes {len(wanted):,} columns in the "
                f"order that it was trained on, but {file_name} has {table.frame.shape[1]:,}."
            )
        table.frame = table.frame.set_axis(wanted, axis=1)
    table.name_like([*wanted, *schema.written(wanted)])
    table.require(schema.written(name for name in wanted if name not in table.frame), file_name)
    return [read_named(table, schema, name) for name in wanted]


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
                f"{column.name} holds “{text[:40]}”, which is no {column.noun}."
            )
    return by_row if rows is None else dict(sorted(by_row.items()))
