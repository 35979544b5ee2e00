"""A date that is spread over columns for its year, month, day and time."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding import cells
from engine.data.decoding.columns import Column, read_column
from engine.data.decoding.date_numbers import from_digits
from engine.data.decoding.names import words_of
from engine.data.decoding.tables import Table
from engine.project.schema import ColumnFormat, ColumnType, Schema

Parts = dict[str, str]
"""From year, month, day, hour and minute, or from date and time, to the column that has it."""
Formats = Mapping[str, ColumnFormat]
_ROLES = {
    word: role
    for role, words in {
        "year": "year yr yyyy jahr año ano année annee anno",
        "month": "month mo mon mnth monat mes mês mois mese",
        "day": "day dy dom tag día dia jour giorno",
        "hour": "hour hr hh stunde hora heure ora",
        "minute": "minute",
    }.items()
    for word in words.split()
}
_FILLERS = {"of", "date", "data", "datum", "fecha", "time", "heures", "uhrzeit", "zeit"}
_MONTHS = [
    "jan|ene|gen",
    "feb|fev|fév",
    "mar|mär",
    "apr|abr|avr",
    "may|mai|mag",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ago|aoû",
    "sep|set",
    "oct|okt|out|ott",
    "nov",
    "dec|dez|dic|déc",
]


def find_parts(table: Table, columns: Mapping[str, Column]) -> dict[str, Parts]:
    """Columns whose names differ only in the part that they name, by the name of their date."""
    by_stem: dict[str, Parts] = {}
    for name, column in columns.items():
        words = words_of(re.sub(r"of.month|\(.*\)", "", name))
        role = next((_ROLES[each] for each in words if each in _ROLES), None)
        if column.type == "time" or (column.type == "date" and role != "year"):
            role = column.type
        if role:
            stem = " ".join(w for w in words if w not in _ROLES and w not in _FILLERS)
            by_stem.setdefault(stem, {}).setdefault(role, name)
    found = {}
    for stem, named in by_stem.items():
        if parts := _that_make_a_date(named, table, columns):
            name = " ".join(filter(None, [stem, "date"]))
            while table.find(name):
                name += " and time" if "date" in parts else " joined"
            found[name] = parts
    return found


def read_named(table: Table, schema: Schema, name: str) -> Column:
    """Any column of the schema. A date that the table has only in parts is added to it."""
    parts = schema.date_parts.get(name)
    if not parts or (name in table.frame and table.frame[name].dtype.kind != "M"):
        return read_column(
            table.frame[name], schema.columns[name], table.reading, schema.format_of(name)
        )
    return add_date(table, name, parts, schema.formats)


def add_date(table: Table, name: str, parts: Parts, formats: Formats) -> Column:
    table.frame = table.frame.assign(**{name: _joined(table, parts, formats)})
    column = read_column(table.frame[name], "date", table.reading)
    given = table.frame.loc[column.missing, [*parts.values()]].dropna().astype("str")
    texts = {row: [*map(cells.clean, each)] for row, *each in given.itertuples()}
    return replace(
        column, unreadable={row: ", ".join(each) for row, each in texts.items() if all(each)}
    )


def _joined(table: Table, parts: Parts, formats: Formats) -> pd.Series:
    def read(role: str) -> np.ndarray:
        if role not in parts:
            return np.full(len(table.frame), float(role == "day"))
        series = table.frame[parts[role]]
        if role == "month" and series.dtype.kind not in "if":
            codes, names = pd.factorize(series)
            return np.asarray(np.array([*map(_month, names), np.nan])[codes])
        if role in ("date", "time"):
            kind: ColumnType = "date" if role == "date" else "time"
            return read_column(series, kind, table.reading, formats.get(parts[role])).values
        return read_column(series, "number", table.reading).values

    if "date" in parts:
        days = np.floor(read("date"))
    else:
        year, month, day = map(read, ("year", "month", "day"))
        valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
        days = from_digits(np.where(valid, year * 10_000 + month * 100 + day, np.nan))
    hours = read("time") + read("hour") + read("minute") / 60
    seconds = np.where((hours >= 0) & (hours <= 24), np.rint(days * 86_400 + hours * 3600), np.nan)
    return pd.Series(pd.to_datetime(seconds, unit="s"), table.frame.index)


def _that_make_a_date(named: Parts, table: Table, columns: Mapping[str, Column]) -> Parts:
    """The most of them that give nearly every row a real date."""
    start = ["date"] if "date" in named else ["year", "month"]
    finer = ["time"] if "time" in named else ["hour", "minute"]
    roles = [*takewhile(named.__contains__, start + ["day"] * ("date" not in named) + finer)]
    while len(roles) >= 2:
        parts = {role: named[role] for role in roles}
        whole = columns[parts["date"]] if "date" in parts else None
        moments = _joined(table, parts, {name: columns[name].format for name in parts.values()})
        filled = table.frame[[*parts.values()]].notna().all(axis=1).sum()
        # A month alone, or a date with its time, is joined only to say which row comes when.
        tells = "day" in parts or moments.nunique() > 0.9 * filled
        has_times = whole and (whole.values % 1 > 0).any()
        if moments.count() > 0.95 * filled and tells and not has_times:
            return parts
        roles.pop()
    return {}


def _month(text: str) -> float:
    text = cells.clean(text).lower()
    named = (n for n, starts in enumerate(_MONTHS, 1) if text.startswith(tuple(starts.split("|"))))
    return next(named, None) or cells.typed_number(text)
