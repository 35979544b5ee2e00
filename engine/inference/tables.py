"""Predictions for a table's rows. Its columns are matched by name, in any order."""

from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.data.decoding.arrays import as_pixels, image_shape, in_time, windows
from engine.data.decoding.columns import Column, file_column, read_column
from engine.data.decoding.image_files import file_picture, listed
from engine.data.decoding.images import Picture
from engine.data.decoding.tables import Table, read_in_pieces
from engine.data.interface import Interface
from engine.data.sources.arrays import read_npz
from engine.inference.matching import as_in_training, doubts
from engine.inference.model import Answered, Model, Prediction
from engine.project.data import TableReading

CELLS_AT_ONCE = 250_000


def predict_table(model: Model, path: Path) -> Iterator[Answered]:
    interface = model.interface
    is_forecast = interface.task == "forecast"
    rows = 2**31 if is_forecast else CELLS_AT_ONCE // max(len(interface.table_columns), 1) + 200
    order: str = interface.reading.dates
    for table in read_in_pieces(path, interface.reading, interface.table_columns, rows, True):
        table.name_by_position(path.name, *_namings(interface))
        table.reading = table.reading.changed(dates=order)
        columns = _columns(table, interface, path.name)
        order = next((c.date_order for c in columns if c.date_order != "auto"), order)
        given = _rows(table)
        if is_forecast:
            yield from _forecast(model, columns, given)
        else:
            yield from map(Answered, given, _predictions(model, columns))


def listed_images(path: Path, interface: Interface) -> tuple[list[dict[str, str]], list[Picture]]:
    """The rows of a table that names image files, and those images."""
    [table] = read_in_pieces(path, TableReading(), interface.table_columns, 2**31, True)
    files = file_column(read_column(table.frame[n], "text", table.reading) for n in table.frame)
    if files is None:
        raise InputError(f"This model takes images or strokes, and {path.name} names no images.")
    return _rows(table), [*map(file_picture, listed(path.parent, files.values), files.values)]


def predict_arrays(model: Model, path: Path) -> Iterator[Answered]:
    """The inputs of an .npz file, in the order training, validation, test."""
    interface, x = model.interface, read_npz(path)[0]
    if interface.kind == "images" and (x.ndim > 2 or image_shape(x.shape[1])):
        images = x if x.ndim > 2 else x.reshape(len(x), *image_shape(x.shape[1]) or ())
        predictions = model.predict({"image": as_pixels(images, path.name)})
    elif interface.kind == "series" and x.shape[1:] in (interface.shape, (prod(interface.shape),)):
        series = x.reshape(-1, *interface.shape).astype(np.float32)
        predictions = model.predict({"series": series})
    elif interface.kind == "table" and x.ndim == 2:
        table = Table(pd.DataFrame(x.astype(float)), has_header=False)
        table.name_by_position(path.name, *_namings(interface))
        predictions = _predictions(model, _columns(table, interface, path.name))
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
    table.reading = model.interface.reading
    return _predictions(model, _columns(table, model.interface, "The form"))[0]


def _rows(table: Table) -> list[dict[str, str]]:
    names, texts = list(table.frame), table.frame.to_numpy(object, na_value="")
    return [dict(zip(names, row, strict=True)) for row in texts.tolist()]


def _namings(interface: Interface) -> list[list[str]]:
    """A file without a header has the training table's columns, all or only those that are used."""
    used = {interface.date_column, *interface.value_columns, *(i.name for i in interface.inputs)}
    names = list(interface.table_columns or interface.value_columns)
    names = names or [each.name for each in interface.inputs]
    others = [name for name in names if name != interface.target or name in used]
    return [names, others, [name for name in names if name in used]]


def _columns(table: Table, interface: Interface, file_name: str) -> list[Column]:
    if interface.kind == "table":
        wanted: dict[str, Any] = {each.name: each.type for each in interface.inputs}
    else:
        wanted = dict.fromkeys(interface.value_columns, "number")
        wanted |= {interface.date_column: "date"} if interface.date_column else {}
    found = table.find_all(wanted)
    if missing := [name for name, column in found.items() if column is None]:
        listed = ", ".join(missing[:10]) + ", …" * (len(missing) > 10)
        raise InputError(f"{file_name} lacks the column{'s' * (len(missing) > 1)} {listed}.")
    return [
        read_column(table.frame[found[name]], kind, table.reading) for name, kind in wanted.items()
    ]


def _predictions(model: Model, columns: list[Column]) -> list[Prediction]:
    interface, notes = model.interface, dict[int, str]()
    if interface.kind == "table":
        feed = {}
        for each, column in zip(interface.inputs, columns, strict=True):
            values = as_in_training(column, each)
            notes |= doubts(values, each)
            with np.errstate(over="ignore"):
                feed[each.input] = values.astype(each.dtype)
    else:
        values = np.stack([column.values for column in columns], axis=1, dtype=np.float32)
        if interface.kind == "series":
            feed = {"series": values.reshape(-1, *interface.shape)}
        else:
            images = np.nan_to_num(values).reshape(len(values), *image_shape(len(columns)) or ())
            feed = {"image": as_pixels(images, "the table")}
    predictions = model.predict(feed)
    for row, note in notes.items():
        predictions[row]["note"] = note
    for row, reason in _unreadable(columns).items():
        predictions[row] = model.failure(reason)
    return predictions


def _unreadable(columns: list[Column]) -> dict[int, str]:
    return {
        row: f"{column.name} holds “{text[:40]}”, which is no {column.type}."
        for column in columns
        for row, text in column.unreadable.items()
    }


def _forecast(
    model: Model, columns: list[Column], given: list[dict[str, str]]
) -> Iterator[Answered]:
    """For each row that ends a whole window, the value that comes next."""
    interface, length = model.interface, model.interface.shape[0]
    order = in_time(columns[-1].values) if interface.date_column else np.arange(len(given))
    if len(order) < length:
        raise InputError(
            f"A forecast needs the last {length} rows, and the table has {len(order)}."
        )
    channels = columns[: len(interface.value_columns)]
    steps = np.stack([column.values[order] for column in channels], axis=1, dtype=np.float32)
    predictions = model.predict({"series": windows(steps, length)})
    by_row = dict(zip(order[length - 1 :].tolist(), predictions, strict=True))
    for row in order[np.isnan(steps[:, 0])].tolist() & by_row.keys():
        by_row[row]["note"] = f"This row has no {channels[0].name}, so its mean stands in."
    by_row |= {row: model.failure(reason) for row, reason in _unreadable(columns).items()}
    for row in sorted(by_row):
        yield Answered(given[row], by_row[row])
