"""Tables as a source: which column is the target, what the task is, and what a row stands for."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.base.progress import Progress
from engine.data.column_audit import audit_columns, summarise, unreadable_cells
from engine.data.decoding.columns import Column, file_column, guess_type, read_column
from engine.data.decoding.date_numbers import as_days, may_be_day_numbers
from engine.data.decoding.image_files import listed
from engine.data.decoding.images import is_image
from engine.data.decoding.tables import Table
from engine.data.interface import Interface
from engine.data.keys import KeyColumns
from engine.data.records import show
from engine.data.samples import TEST, Samples
from engine.data.sources import guesses
from engine.data.sources.forecast import forecast_samples
from engine.data.sources.table_files import needed_by, open_tables
from engine.data.sources.table_keys import ROW_NUMBER, TableKeys
from engine.data.sources.table_rows import Rows
from engine.data.summary import Finding
from engine.layers.base import count
from engine.project.data import ColumnChoice, Data, Task

PREVIEW_ROWS, PREVIEW_COLUMNS = 100, 200


def read(
    paths: list[Path], data: Data, progress: Progress, most_rows: int | None, like: Interface | None
) -> Samples:
    if is_image(paths[0].name):
        raise InputError("One image is too little to learn from. Choose a folder of class folders.")
    progress("Reading the table", 0)
    whole, given, channels = open_tables(paths, data, most_rows, like)
    table = needed_by(like, whole, paths[0].name) if like else whole
    if like and data.target not in table.frame:
        data = data.changed(
            target=None
        )  # which only a model that needs no labels gets this far with
    own_names = table.find_all(data.columns)  # next month's file may spell them otherwise
    data = data.changed(columns={own_names[n] or n: each for n, each in data.columns.items()})
    columns = _typed_columns(table, given != TEST, data, progress)
    target = _target(table, columns, data)
    features = [c for c in columns.values() if c is not target and _is_used(c, data)]
    row_kind = "series" if channels else guesses.row_kind(features, data)
    lone = target is not None and target.type == "number" and len(columns) == 1
    task = data.task or ("forecast" if lone else guesses.task(target, features, row_kind))
    target = target and _for_task(table, columns, target, task)
    known = ~_missing(target, data) if target else np.ones(len(given), bool)
    findings = [*_findings(table, target, known, features, task), *_day_numbers(features, data)]

    if task == "forecast" and target:
        first, *others = (_blanked(each, data) for each in [target, *features])
        samples, predicted_rows = forecast_samples(first, others, given, data)
        taken = (*samples.interface.value_columns, samples.interface.date_column)
        features = [column for column in features if column.name in taken]
        dated = [] if samples.interface.date_column else [ROW_NUMBER]
        named = [(each.name, each.type) for each in [target, *features]]
        samples.known_by = TableKeys(whole, columns, predicted_rows, (*dated, *named))
    else:
        files = _file_column(columns, target, paths[0].parent, data)
        features = [files] if files else features
        if not features:
            raise InputError(
                "No column is left to learn from: all others are ids, free text or unused."
            )
        kept = [_blanked(each, data) for each in features] if row_kind == "series" else features
        kept = kept if known.all() else [column.rows(known) for column in kept]
        answers = target.values[known] if target and task != "denoising" else None
        rows = Rows(kept, answers, given[known], task, data)
        if files:
            samples = rows.as_image_files(paths[0].parent, progress)
        elif row_kind == "pixels":
            samples = rows.as_pixels(paths, progress)
        elif row_kind == "series":
            samples = rows.as_series(channels or 1)
        else:
            samples = rows.as_records()
            named = [(each.name, each.type) for each in features]
            label: KeyColumns = ()
            if target and task != "denoising":
                label = ((target.name, "number" if task == "regression" else "category"),)
            samples.known_by = TableKeys(whole, columns, np.flatnonzero(known), tuple(named), label)
        if data.split.group and len(samples) == known.sum():
            groups = _named(table, columns, data.split.group).values[known]
            samples.groups = pd.factorize(groups, use_na_sentinel=False)[0]

    shown, used = list(columns.values()), {column.name for column in features}
    findings += unreadable_cells([*features, *filter(None, [target])])
    if samples.interface.kind == "table":
        findings += audit_columns(shown, used, target, task, known)
    samples.findings = findings + samples.findings
    _note_the_table(samples, table, shown, used, target, data)
    return samples


def _typed_columns(
    table: Table, own: np.ndarray, data: Data, progress: Progress
) -> dict[str, Column]:
    """Types are guessed from the table's `own` rows, so that a test file cannot change them."""
    columns = {}
    for number, name in enumerate(table.frame):
        progress("Reading the table", 0.5 + number / table.frame.shape[1] / 2)
        kind = _choice(data, name).type or ("id" if _is_index(table, name) else None)
        series = table.frame[name]
        kind = kind or guess_type(series if own.all() else series[own])
        columns[name] = read_column(series, kind, table.reading)
    return columns


def _for_task(table: Table, columns: dict[str, Column], target: Column, task: Task) -> Column:
    """The target as classes or as numbers."""
    if (
        task == "classification"
        and target.type == "id"
        and len(set(target.values)) == len(target.values)
    ):
        raise InputError(f"{target.name} is different in every row, so it has no classes to learn.")
    if task == "classification" and target.numeric:
        return read_column(table.frame[target.name], "category", table.reading)
    if task in ("regression", "forecast") and target.type != "number":
        raise InputError(f"For {task} the target must hold numbers, and {target.name} does not.")
    if not target.numeric and "+" in target.values:  # then a minus is no gap
        minus = table.frame[target.name].str.strip() == "-"
        target = columns[target.name] = replace(target, values=np.where(minus, "-", target.values))
    return target


def _findings(
    table: Table, target: Column | None, known: np.ndarray, features: list[Column], task: Task
) -> Iterator[Finding]:
    yield from (Finding(kind="left_out", message=note) for note in table.notes)
    if target and not known.any():
        raise InputError(f"The target {target.name} has no values.")
    if target and not known.all():
        marks = table.frame[target.name][~known].dropna()
        such = f", such as “{str(marks.iloc[0]).strip()[:40]}”" if len(marks) else ""
        message = f"Dropped {count(int((~known).sum()), 'row')} without a target{such}."
        yield Finding(kind="no_target", message=message)
    if task == "regression" and guesses.steps_in_time(features, 24):
        message = (
            "The rows follow each other in time, but are split at random. To predict "
            "what comes next, and be scored on that, choose the task forecast."
        )
        yield Finding(kind="in_time", message=message)


def _day_numbers(features: list[Column], data: Data) -> Iterator[Finding]:
    """Nothing tells these from amounts, so they stay numbers until the user says."""
    for column in features:
        if column.type != "number" or _choice(data, column.name).type:
            continue
        values = column.values[~column.missing]
        if may_be_day_numbers(values) and not (values % 1).any() and np.ptp(values) >= 12:
            first, last = (
                show(replace(column, type="date"), day)
                for day in as_days(np.array([values.min(), values.max()]))
            )
            message = (
                f"{column.name} is read as numbers, but may be a spreadsheet's dates from {first} "
                f"to {last}. If so, make its type date, or pass "
                f'--column "{column.name}=date".'
            )
            yield Finding(kind="day_numbers", message=message)


def _note_the_table(
    samples: Samples,
    table: Table,
    columns: list[Column],
    used: set[str],
    target: Column | None,
    data: Data,
) -> None:
    """What prediction needs to read another like it, and what the Data page shows."""
    orders = [c.date_order for c in columns if c.name in used and c.date_order != "auto"]
    reading = table.reading.changed(dates=[*orders, data.table.dates][0], sheet=None, header="auto")
    samples.interface = samples.interface.changed(
        target=target.name if target else None,
        table_columns=tuple(column.name for column in columns),
        reading=reading,
    )
    samples.columns = [summarise(c, _missing(c, data), c.name in used) for c in columns]
    samples.preview = [
        [show(column, column.values[row]) for column in columns[:PREVIEW_COLUMNS]]
        for row in range(min(PREVIEW_ROWS, len(table.frame)))
    ]
    samples.sheets = table.sheets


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
    files = file_column(others) if data.table.rows == "auto" else None
    if files and len(columns) > 4:
        return files if any(listed(folder, files.values[:50])) else None
    return files


def _is_used(column: Column, data: Data) -> bool:
    used = _choice(data, column.name).used
    usable = column.type not in ("id", "text") and column.name != data.split.group
    return usable and not column.missing.all() if used is None else used


def _missing(column: Column, data: Data) -> np.ndarray:
    return column.missing | column.holds(_choice(data, column.name).missing)


def _blanked(column: Column, data: Data) -> Column:
    return (
        replace(column, values=np.where(_missing(column, data), np.nan, column.values))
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
