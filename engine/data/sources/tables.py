"""Tables as a source: which column is the target, what the task is, and what a row stands for."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from engine.data import cache, labels
from engine.data.column_audit import audit_columns, summarise
from engine.data.decoding.arrays import as_pixels, image_shape
from engine.data.decoding.columns import Column, read_column
from engine.data.decoding.image_files import file_picture, listed
from engine.data.decoding.images import is_image
from engine.data.decoding.tables import Table, read_table
from engine.data.images import ImageSet, image_samples
from engine.data.interface import SERIES_INPUT, Interface
from engine.data.records import RecordInputs, show
from engine.data.samples import FREE, TEST, Samples
from engine.data.series import SeriesInputs
from engine.data.sources import arrays, guesses
from engine.data.sources.forecast import forecast_samples
from engine.data.summary import Finding
from engine.errors import InputError
from engine.layers.base import count
from engine.progress import Progress
from engine.project.data import ColumnChoice, Data, Task

PREVIEW_ROWS, PREVIEW_COLUMNS = 100, 200


def read(paths: list[Path], data: Data, progress: Progress, most_rows: int | None) -> Samples:
    if is_image(paths[0].name):
        raise InputError("One image is too little to learn from. Choose a folder of class folders.")
    progress("Reading the table", 0)
    table, given, channels = _open(paths, data, most_rows)
    columns = {}
    for number, name in enumerate(table.frame):
        progress("Reading the table", 0.5 + number / table.frame.shape[1] / 2)
        kind = _choice(data, name).type or ("id" if _is_index(table, name) else None)
        columns[name] = read_column(table.frame[name], kind, table.reading)
    target = _target(table, columns, data)
    features = [c for c in columns.values() if c is not target and _is_used(c, data)]
    rows = "series" if channels else guesses.row_kind(features, data)
    lone = target is not None and target.type == "number" and len(columns) == 1
    task = data.task or ("forecast" if lone else guesses.task(target, features, rows))
    if target and task == "classification" and target.numeric:
        target = read_column(table.frame[target.name], "category", table.reading)
    if target and not target.numeric and "+" in target.values:  # then a minus is no gap
        minus = table.frame[target.name].str.strip() == "-"
        target = columns[target.name] = replace(target, values=np.where(minus, "-", target.values))
    if target and task in ("regression", "forecast") and target.type != "number":
        raise InputError(f"For {task} the target must hold numbers, and {target.name} does not.")

    findings = [Finding(kind="left_out", message=note) for note in table.notes]
    known = ~_gaps(target, data) if target else np.ones(len(given), bool)
    if not known.any():
        raise InputError(f"The target {target and target.name} has no values.")
    if not known.all():
        marks = table.frame[target and target.name][~known].dropna()
        such = f", such as “{str(marks.iloc[0]).strip()[:40]}”" if len(marks) else ""
        message = f"Dropped {count(int((~known).sum()), 'row')} without a target{such}."
        findings.append(Finding(kind="no_target", message=message))
    if task == "forecast":
        assert target is not None
        blanked = [_blanked(each, data) for each in [target, *features]]
        samples = forecast_samples(blanked[0], blanked[1:], given, data)
        taken = (*samples.interface.value_columns, samples.interface.date_column)
        features = [column for column in features if column.name in taken]
    else:
        kept = [column.rows(known) for column in features] if not known.all() else features
        answers = target.values[known] if target and task != "denoising" else None
        if files := _file_column(columns, target, paths[0].parent, data):
            features = [files]
            samples = _listed_images(
                files.rows(known), answers, given[known], paths, data.changed(task=task), progress
            )
        elif rows == "pixels":
            samples = _pixel_rows(
                kept, answers, given[known], paths, data.changed(task=task), progress
            )
        else:
            samples = _value_rows(kept, answers, given[known], task, rows, channels, data)
        if task == "regression" and guesses.steps_in_time(features, 24):
            message = (
                "The rows follow each other in time, but are split at random. To predict "
                "what comes next, and be scored on that, choose the task forecast."
            )
            findings.append(Finding(kind="in_time", message=message))
        if data.split.group and len(samples) == known.sum():
            samples.groups = pd.factorize(
                _named(table, columns, data.split.group).values[known], use_na_sentinel=False
            )[0]

    orders = [column.date_order for column in features if column.date_order != "auto"]
    samples.interface = samples.interface.changed(
        target=target.name if target else None,
        table_columns=tuple(columns),
        reading=table.reading.changed(
            dates=[*orders, data.table.dates][0], sheet=None, header="auto"
        ),
    )
    shown = list(columns.values())
    used = {column.name for column in features}
    samples.columns = [summarise(c, _gaps(c, data), c.name in used) for c in shown]
    samples.preview = [
        [show(column, column.values[row]) for column in shown[:PREVIEW_COLUMNS]]
        for row in range(min(PREVIEW_ROWS, len(given)))
    ]
    samples.sheets = table.sheets
    if samples.interface.kind == "table":
        findings += audit_columns(shown, used, target, task, known)
    samples.findings = findings + samples.findings
    return samples


def _open(paths: list[Path], data: Data, most_rows: int | None) -> tuple[Table, np.ndarray, int]:
    """The table with any test rows below it, each row's given part, and a series' channels."""
    tables, parts, channels = list[Table](), [], 0
    for path in paths:
        if path.suffix.lower() == ".npz":
            x, y, given = arrays.read_npz(path)
            frame = pd.DataFrame(x.reshape(len(x), -1).astype(float)).rename(
                columns=lambda i: f"column_{i + 1}"
            )
            if y is not None:
                frame["target"] = y.astype(float) if y.dtype.kind in "biuf" else labels.as_texts(y)
            table, channels = Table(frame), x.shape[2] if x.ndim == 3 else 0
        else:
            expected = list(tables[0].frame if tables else filter(None, [data.target]))
            table = read_table(path, data.table, expected, most_rows)
            given = np.full(len(table.frame), FREE)
        parts.append(np.full_like(given, TEST) if tables else given)
        tables.append(table)
    main = tables[0]
    for test in tables[1:]:
        test.name_by_position(paths[1].name, list(main.frame))
        names = {test.find(name): name for name in main.frame}
        if None in names:
            raise InputError(f"The test file {paths[1].name} has no column {names[None]}.")
        main.frame = pd.concat(
            [main.frame, test.frame.rename(columns=names)[list(main.frame)]], ignore_index=True
        )
        for name in main.frame.columns[main.frame.dtypes.map(lambda each: each.kind not in "if")]:
            main.frame[name] = main.frame[name].astype("str")
    return main, np.concatenate(parts), channels


def _choice(data: Data, name: str) -> ColumnChoice:
    return data.columns.get(name) or ColumnChoice()


def _is_index(table: Table, name: str) -> bool:
    """Row numbers under no name, as pandas and R write them, also when sorted or filtered."""
    column = table.frame[name]
    unnamed = name == "column_1" and "column_2" not in table.frame and table.frame.shape[1] > 1
    return unnamed and column.dtype.kind == "i" and column.is_unique


def _file_column(
    columns: dict[str, Column], target: Column | None, folder: Path, data: Data
) -> Column | None:
    """A wide table is only a list of images if they are there."""
    others = (
        c for c in columns.values() if c is not target and _choice(data, c.name).used is not False
    )
    files = guesses.file_column(others) if data.table.rows == "auto" else None
    if files and len(columns) > 4:
        return files if any(listed(folder, files.values[:50])) else None
    return files


def _is_used(column: Column, data: Data) -> bool:
    used = _choice(data, column.name).used
    usable = column.type not in ("id", "text") and column.name != data.split.group
    return usable and not column.gaps.all() if used is None else used


def _gaps(column: Column, data: Data) -> np.ndarray:
    return column.gaps | column.holds(_choice(data, column.name).missing)


def _blanked(column: Column, data: Data) -> Column:
    return (
        replace(column, values=np.where(_gaps(column, data), np.nan, column.values))
        if column.numeric
        else column
    )


def _named(table: Table, columns: dict[str, Column], name: str) -> Column:
    if (found := table.find(name)) is None:
        names = ", ".join(list(columns)[:30]) + (", …" if len(columns) > 30 else "")
        raise InputError(f"There is no column {name}. The columns are {names}.")
    return columns[found]


def _target(table: Table, columns: dict[str, Column], data: Data) -> Column | None:
    if data.target:
        return _named(table, columns, data.target)
    every = list(columns.values())
    if data.task not in ("anomaly", "denoising"):
        return guesses.target(every, needed=True)
    # A label must not pass for the first step of a series, or for a pixel.
    first = guesses.leading_label(every) and guesses.row_kind(every[1:], data) != "records"
    return guesses.target(every, needed=False) or (every[0] if first else None)


def _matrix(columns: list[Column], what: str) -> np.ndarray:
    if other := next((column for column in columns if column.type != "number"), None):
        raise InputError(
            f"A row of {what} must be all numbers, and the column {other.name} is not."
        )
    return np.stack([column.values for column in columns], axis=1, dtype=np.float32)


def _listed_images(
    files: Column,
    answers: np.ndarray | None,
    given: np.ndarray,
    paths: list[Path],
    data: Data,
    progress: Progress,
) -> Samples:
    places = listed(paths[0].parent, files.values)
    identity = [place and cache.stamp(place) for place in places]
    pictures = [*map(file_picture, places, files.values)]
    return image_samples(ImageSet(pictures, answers, given, identity), data, progress)


def _pixel_rows(
    columns: list[Column],
    answers: np.ndarray | None,
    given: np.ndarray,
    paths: list[Path],
    data: Data,
    progress: Progress,
) -> Samples:
    shape = image_shape(len(columns))
    if shape is None:
        raise InputError(f"{len(columns)} columns do not make a square image.")
    pixels = as_pixels(np.nan_to_num(_matrix(columns, "pixels")).reshape(-1, *shape), paths[0].name)
    names = tuple(column.name for column in columns)
    identity = ([*map(cache.stamp, paths)], names, len(pixels), data.table, data.target)
    samples = image_samples(ImageSet(pixels, answers, given, identity), data, progress)
    samples.interface = samples.interface.changed(value_columns=names)
    return samples


def _value_rows(
    columns: list[Column],
    answers: np.ndarray | None,
    given: np.ndarray,
    task: Task,
    rows: str,
    channels: int,
    data: Data,
) -> Samples:
    if not columns:
        raise InputError(
            "No column is left to learn from: all others are ids, free text or unused."
        )
    if rows == "series":
        values = _matrix([_blanked(each, data) for each in columns], "a series")
        values = values.reshape(len(given), -1, channels or 1)
        interface = Interface(
            kind="series", task=task, shape=values.shape[1:], inputs=(SERIES_INPUT,),
            value_columns=tuple(column.name for column in columns),
        )  # fmt: skip
        samples = Samples(SeriesInputs(values, data.scale), interface, answers, given)
    elif task == "denoising":
        raise InputError("Denoising works on images and series, and these rows are records.")
    else:
        records = RecordInputs.of(columns, data)
        interface = Interface(kind="table", task=task, shape=(), inputs=tuple(records.inputs))
        samples = Samples(records, interface, answers, given)
    if answers is not None and task != "regression":
        texts = answers if answers.dtype == object else labels.as_texts(answers)
        samples.targets, samples.original_labels = labels.encode(texts)
    return samples
