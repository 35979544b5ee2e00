"""What the Data page shows and says of any table."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.data.decoding import cells, quantities, times
from engine.data.decoding.column_types import FEW_VALUES
from engine.data.decoding.columns import Column, show
from engine.data.decoding.date_numbers import as_days, may_be_day_numbers
from engine.data.decoding.table_formats import PARQUET
from engine.data.subjects import subject_keys
from engine.data.summary import ColumnSummary, Finding, in_a_list
from engine.kinds.base import Rows
from engine.layers.base import count
from engine.project.data import Data
from engine.project.schema import ColumnFormat, Schema
from engine.sources import guesses, identifiers
from engine.sources.absurd import absurd_values

BARS = 16
LOOKED_AT = 20_000
_GARBLED = re.compile(
    r"[\xa1-\xff\u0192-\u02dc\u2020-\u2030]{4}|[\x80-\x9f\ufffd]|[a-z][³¹¿][a-z]|ƒ\S"
)
"""What other alphabets become when read as a Western one."""


def summarise(column: Column, series: pd.Series, schema: Schema, used: bool) -> ColumnSummary:
    missing = column.missing
    every = len(missing) // LOOKED_AT + 1
    values = column.values[::every][~missing[::every]]
    histogram, spread = np.zeros(0, int), ""
    if len(values) and column.numeric:
        low, high = np.nanmin(column.values[~missing]), np.nanmax(column.values[~missing])
        bars = ((values / 2 - low / 2) / (high / 2 - low / 2 or 1) * BARS).astype(int)
        histogram = np.bincount(np.minimum(bars, BARS - 1), minlength=BARS)
        ends = [
            f"{end:.6g}" if column.type == "number" else show(column, end) for end in (low, high)
        ]
        spread = " to ".join(ends)
    elif len(values):
        counts = pd.Series(values, dtype=object).value_counts()
        histogram = counts.to_numpy()[:BARS]
        spread = ", ".join(text[:30] for text in counts.index[:3]) + (
            ", …" if len(counts) > 3 else ""
        )
    return ColumnSummary(
        name=column.name,
        type=column.type,
        missing=int(missing.sum()),
        used=used,
        role=_role(column.name, schema, used),
        format=column.format,
        read_as=_read_as(column, schema),
        marks=_marks(column, series),
        histogram=tuple(histogram.tolist()),
        spread=spread,
    )


def _role(name: str, schema: Schema, used: bool) -> str:
    if name == schema.target or used:
        return "input" if used else "target"
    in_a_date = any(
        name in parts.values()
        for date, parts in schema.date_parts.items()
        if date in schema.needed()
    )
    return "groups" if name == schema.group else "in a date" if in_a_date else "left out"


def _read_as(column: Column, schema: Schema) -> str:
    written, parts = column.format, schema.date_parts.get(column.name, {})
    former = schema.former_names.get(column.name, ())
    unit = {
        quantities.COUNT: "5k is 5,000",
        quantities.CLOCK: "1:30 is 1.5",
        times.DIGITS: "1330 is 13:30",
    }
    said = {
        f"once {in_a_list(former)}": former,
        f"from {', '.join(parts.values())}": parts,
        unit.get(written.unit, f"in {written.unit}"): written.unit,
        f"in {written.currency}": written.currency,
        f"{'; '.join(written.missing)} is missing": written.missing,
        f"{'; '.join(written.kept)} is a value": written.kept and not column.numeric,
        f"without {'; '.join(written.remarks)}": written.remarks,
        "as spelled": written.verbatim,
        f"years up to {written.last_year}": written.last_year != ColumnFormat().last_year,
        "local time": written.local,
        "personal details hidden": written.masked,
    }
    return ", ".join(words for words, holds in said.items() if holds)


def _marks(column: Column, series: pd.Series) -> tuple[str, ...]:
    if column.numeric or series.dtype.kind in "if":
        return column.format.missing
    written = filter(None, map(cells.tidy, series[column.missing].dropna().unique()))
    return tuple(dict.fromkeys([*written, *column.format.missing]))


def unreadable_cells(columns: list[Column]) -> Iterator[Finding]:
    for column in [each for each in columns if each.unreadable][:20]:
        row, text = next(iter(column.unreadable.items()))
        message = (
            f"{column.name} has {count(len(column.unreadable), 'cell')} with no {column.noun}, "
            f"such as “{text[:40]}” in row {row + 1}. These count as missing."
        )
        yield Finding(kind="unreadable", message=message)


def findings(rows: Rows, schema: Schema) -> Iterator[Finding]:
    table, target, known, features = rows.table, rows.target, rows.known, rows.features
    yield from _left_out(rows, schema)
    yield from (Finding(kind="left_out", message=note) for note in table.notes)
    if target and not known.any():
        raise InputError(f"The target {target.name} has no values.")
    if rows.totals is not None and rows.totals.any():
        message = f"Left out {count(int(rows.totals.sum()), 'row')} of totals."
        yield Finding(kind="totals", message=message)
    if target and target.missing.any():
        marks = table.frame[target.name][target.missing].dropna()
        such = f", such as “{cells.category(marks.iloc[0]).strip()[:40]}”" if len(marks) else ""
        message = f"Dropped {count(int(target.missing.sum()), 'row')} without a target{such}."
        if len(marks) and rows.task.classifies:
            message += " If that is a class, keep it as a value of the column."
        yield Finding(kind="no_target", message=message)
    if (
        rows.task.target_type == "number"
        and not rows.task.in_time
        and guesses.steps_in_time(features, 24)
    ):
        message = (
            "The rows follow each other in time, but are split at random. To predict "
            "what comes next, and be scored on that, choose the task forecast."
        )
        yield Finding(kind="in_time", message=message)
    for column in (each for each in features if each.type == "category"):
        series, chosen = table.frame[column.name], rows.data.choice(column.name)
        numbers = series.dtype.kind in "if" and series.nunique() > FEW_VALUES
        if numbers and not chosen.type and column.name not in (*schema.subjects, *table.categories):
            message = (
                f"{column.name} holds only numbers, which are read as codes for categories. "
                "If they are amounts, make its type number."
            )
            yield Finding(kind="codes", message=message)
    yield from _subjects(rows, schema)
    yield from _missing_codes([*features, *filter(None, [target])])
    yield from _remarks([*features, *filter(None, [target])])
    if schema.main.form == "records" or rows.task.in_time:
        yield from absurd_values([*filter(None, [target]), *features], known)
    yield from _garbled(rows)
    yield from _day_numbers(features, rows.data)
    typed = (each for each in rows.columns.values() if rows.data.choice(each.name).type)
    yield from unreadable_cells([*{c.name: c for c in [*features, target, *typed] if c}.values()])


def _subjects(rows: Rows, schema: Schema) -> Iterator[Finding]:
    learned = [each for each in schema.subjects if each != schema.group and each in schema.needed()]
    if schema.group in rows.columns:
        subjects = len(pd.unique(subject_keys(rows.columns[schema.group].values)))
        though = f", though the model may know their {in_a_list(learned)}" if learned else ""
        message = (
            f"The split is grouped by {schema.group}: each of its {subjects:,} subjects stays in one "
            f"set, so scores are about new subjects{though}. "
            f"To predict for known ones, make {schema.group if learned else 'it'} an input."
        )
        yield Finding(kind="grouped", message=message)
    elif learned:
        message = (
            f"The model learns each {in_a_list(learned)} as a category, so scores are about known "
            "ones. To be scored on new ones, group the split by "
            f"{'one of them' if learned[1:] else 'it'}."
        )
        yield Finding(kind="known_subjects", message=message)


def _left_out(rows: Rows, schema: Schema) -> Iterator[Finding]:
    """Personal details first."""
    if schema.main.form != "records":
        return
    spoken_for = {*schema.needed(), schema.target, schema.group}
    unused = [
        each
        for each in rows.columns.values()
        if each.type in ("id", "text") and each.name not in spoken_for
    ]
    if personal := [each.name for each in unused if identifiers.is_personal(each)]:
        hold, they_are = ("hold", "they are") if personal[1:] else ("holds", "it is")
        message = f"{in_a_list(personal)} {hold} personal details, so {they_are} left out."
        yield Finding(kind="personal", message=message)
    for column in (each for each in unused if each.name not in personal):
        what = "is an id" if column.type == "id" else "is free text"
        yield Finding(kind="left_out", message=f"{column.name} {what}, so it is left out.")


def _missing_codes(columns: list[Column]) -> Iterator[Finding]:
    names: dict[str, list[str]] = {}
    for column in columns:
        for code in column.format.missing:
            names.setdefault(code, []).append(column.name)
    for code, having in names.items():
        listed = ", ".join(having[:10]) + (", …" if len(having) > 10 else "")
        yield Finding(kind="missing_code", message=f"{code} counts as missing in {listed}.")


def _remarks(columns: list[Column]) -> Iterator[Finding]:
    for column in (each for each in columns if each.format.remarks):
        listed = in_a_list([f"“{each[:40]}”" for each in column.format.remarks])
        message = (
            f"{column.name} is read as numbers, without {listed}. A cell that holds nothing else "
            "counts as missing."
        )
        yield Finding(kind="remarks", message=message)


def _garbled(rows: Rows) -> Iterator[Finding]:
    if rows.table.sheets or rows.paths[0].suffix.lower() in PARQUET:  # these are always Unicode
        return
    texts = [t for c in rows.columns.values() if not c.numeric for t in c.values[:50]]
    strange = next((t for t in (*rows.columns, *texts) if _GARBLED.search(t)), None)
    if strange:
        advice = (
            "Choose the file's alphabet under Encoding, or pass --set data.table.encoding=detect."
            if rows.data.table.encoding != "detect"
            else "If the file itself is sound, name its alphabet under Encoding."
        )
        message = f"“{strange[:30]}” looks garbled. {advice}"
        yield Finding(kind="encoding", message=message)


def _day_numbers(features: list[Column], data: Data) -> Iterator[Finding]:
    """Nothing tells these from amounts, so they stay numbers until the user says."""
    for column in features:
        if column.type != "number" or data.choice(column.name).type:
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
