"""Sliding windows over a dated table, each with the value that follows it."""

import numpy as np

from engine.base.errors import InputError
from engine.data.decoding.arrays import in_time, windows
from engine.data.decoding.columns import Column
from engine.data.interface import Interface
from engine.data.samples import Samples
from engine.data.summary import Finding
from engine.data.table_keys import ROW_NUMBER, TableKeys
from engine.kinds.base import Fed, Rows
from engine.kinds.series.samples import SERIES_PORT, SeriesInputs
from engine.layers.base import count
from engine.project.schema import InputSchema, Schema

MOST_VALUES = 1_000_000_000


def window_layout(rows: Rows) -> InputSchema:
    """The target is the first channel. Without a column of dates, the rows' order is the time."""
    assert rows.target
    date = next((column.name for column in rows.features if column.type == "date"), None)
    channels = (rows.target.name, *(each.name for each in rows.features if each.type == "number"))
    return InputSchema(kind="series", form="windows", columns=channels, time_column=date)


def window_samples(rows: Rows, schema: Schema) -> Samples:
    layout, data, given = schema.main, rows.data, rows.given
    date = rows.columns[layout.time_column] if layout.time_column else None
    days = date.numbers if date else np.arange(len(given))
    order = in_time(days) if date else days
    order = order if rows.totals is None else order[~rows.totals[order]]
    channels = [rows.columns[name].numbers[order] for name in layout.columns]
    steps = np.stack(channels, axis=1, dtype=np.float32)
    if len(steps) < data.window + 10:
        raise InputError(f"{len(steps)} rows are too few for windows of {data.window} steps.")
    if steps.size * data.window > MOST_VALUES:
        raise InputError("The windows would hold over a billion values. Choose a shorter window.")
    following = channels[0][data.window :]
    known = ~np.isnan(following)
    past = windows(steps[:-1], data.window)
    interface = Interface.of(schema, past.shape[1:], [SERIES_PORT])
    inputs = SeriesInputs(past if known.all() else past[known], data.scale, layout.columns)
    samples = Samples(inputs, interface, given[order][data.window :][known], following[known])
    named = (*([] if date else [ROW_NUMBER]), *schema.needed().items())
    samples.known_by = TableKeys(rows.table, rows.columns, order[data.window :][known], named)
    others = (
        each for each in rows.columns.values() if each.name not in schema.written(schema.needed())
    )
    if unused := [
        each.name
        for each in others
        if each.type == "category" and data.choice(each.name).used is not False
    ]:
        message = f"A forecast learns from numbers only, so it leaves out {', '.join(unused[:10])}."
        samples.findings.append(Finding(kind="left_out", message=message))
    if not date:
        message = "No column holds dates, so the first row is taken as the oldest."
        samples.findings.append(Finding(kind="no_dates", message=message))
    else:
        gaps = np.diff(days[order])
        if undated := len(given) - len(order):
            message = f"Dropped {count(undated, 'row')} without a date."
            samples.findings.append(Finding(kind="left_out", message=message))
        if np.mean(gaps == 0) > 0.3:
            message = (
                "Many rows share their date. If they are several series, such as one for each "
                "shop, the windows mix them up: give each series a column or a file of its own."
            )
            samples.findings.append(Finding(kind="uneven_dates", message=message))
        elif uneven := int((np.abs(gaps / (np.median(gaps) or 1) - 1) > 0.5).sum()):
            message = (
                f"The dates skip or repeat in {count(uneven, 'place')}. "
                "A window is the rows before, however far apart they are."
            )
            samples.findings.append(Finding(kind="uneven_dates", message=message))
    return samples


def window_feed(columns: list[Column], model: Interface) -> Fed:
    """For each row that ends a whole window."""
    layout, length, size = model.source_schema.main, model.shape[0], len(columns[0].values)
    order = in_time(columns[-1].values) if layout.time_column else np.arange(size)
    if len(order) < length:
        raise InputError(
            f"A forecast needs the last {length} rows, and the table has {len(order)}."
        )
    channels = [column.numbers[order] for column in columns[: len(layout.columns)]]
    steps, note = np.stack(channels, axis=1, dtype=np.float32), f"This row has no {columns[0].name}"
    notes = dict.fromkeys(order[np.isnan(steps[:, 0])].tolist(), f"{note}, so its mean stands in.")
    return Fed({"series": windows(steps, length)}, notes, order[length - 1 :])
