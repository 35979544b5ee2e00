"""Sliding windows over a dated table, each with the value that follows it."""

import numpy as np

from engine.base.errors import InputError
from engine.data.decoding.arrays import in_time, windows
from engine.data.decoding.columns import Column
from engine.data.interface import SERIES_INPUT, Interface
from engine.data.samples import Samples
from engine.data.series import SeriesInputs
from engine.data.summary import Finding
from engine.layers.base import count
from engine.project.data import Data

MOST_VALUES = 1_000_000_000


def forecast_samples(
    target: Column, features: list[Column], given: np.ndarray, data: Data
) -> tuple[Samples, np.ndarray]:
    """The samples, and the row that each predicts.

    The target is the first channel. Without a column of dates, the rows' order is the time.
    """
    date = next((column for column in features if column.type == "date"), None)
    order = in_time(date.values) if date else np.arange(len(given))
    channels = [target, *(column for column in features if column.type == "number")]
    steps = np.stack([column.values[order] for column in channels], axis=1, dtype=np.float32)
    if len(steps) < data.window + 10:
        raise InputError(f"{len(steps)} rows are too few for windows of {data.window} steps.")
    if steps.size * data.window > MOST_VALUES:
        raise InputError("The windows would hold over a billion values. Choose a shorter window.")
    following = target.values[order][data.window :]
    known = ~np.isnan(following)
    past = windows(steps[:-1], data.window)
    interface = Interface(
        kind="series",
        task="forecast",
        shape=past.shape[1:],
        inputs=(SERIES_INPUT,),
        value_columns=tuple(column.name for column in channels),
        date_column=date.name if date else None,
    )
    inputs = SeriesInputs(past if known.all() else past[known], data.scale)
    samples = Samples(inputs, interface, following[known], given[order][data.window :][known])
    if unused := [each.name for each in features if each.type != "number" and each is not date]:
        message = f"A forecast learns from numbers only, so it leaves out {', '.join(unused[:10])}."
        samples.findings.append(Finding(kind="left_out", message=message))
    if not date:
        message = "No column holds dates, so the first row is taken as the oldest."
        samples.findings.append(Finding(kind="no_dates", message=message))
    else:
        gaps = np.diff(date.values[order])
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
    return samples, order[data.window :][known]
