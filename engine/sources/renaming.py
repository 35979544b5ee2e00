"""How a table's columns differ from those of its stored schema."""

from __future__ import annotations

from difflib import SequenceMatcher

from engine.base.lazy import pd
from engine.data.decoding.column_formats import guess_format
from engine.data.decoding.column_types import guess_type
from engine.data.decoding.columns import read_column
from engine.data.decoding.tables import Table
from engine.data.summary import Finding, in_a_list
from engine.project.data import Data
from engine.project.schema import Schema
from engine.sources import identifiers
from engine.sources.codes import are_whole


def renamed(table: Table, earlier: Schema) -> dict[str, str]:
    """For each new column, the one that went from its place, if it holds the same sort of cells."""
    found, names = table.find_all(_written(earlier)), list(table.frame)
    before = [own or old for old, own in found.items()]
    pairs = {}
    for _, start, end, first, last in SequenceMatcher(None, before, names, False).get_opcodes():
        came = [name for name in names[first:last] if name not in before]
        for old in (each for each in before[start:end] if each not in (*names, earlier.target)):
            if new := next((each for each in came if _is_alike(table, each, earlier, old)), None):
                pairs[new], came = old, came[came.index(new) + 1 :]
    return pairs


def former_names(
    table: Table, earlier: Schema, pairs: dict[str, str]
) -> dict[str, tuple[str, ...]]:
    """With those of earlier renamings, since the user's choices still go by them."""
    known = earlier.former_names
    kept = {own: known[name] for name, own in table.find_all(known).items() if own}
    every = kept | {new: (old, *known.get(old, ())) for new, old in pairs.items()}
    return {name: olds for name, olds in every.items() if not any(table.find_all(olds).values())}


def following(data: Data, former: dict[str, tuple[str, ...]]) -> Data:
    """With the choices for renamed columns under their new names."""
    now = {old: new for new, olds in former.items() for old in reversed(olds)}
    choices = {new: data.columns[old] for old, new in now.items() if old in data.columns}
    group = now.get(data.split.group or "", data.split.group)
    return data.changed(columns=choices | data.columns, split=data.split.changed(group=group))


def changes(table: Table, earlier: Schema, pairs: dict[str, str]) -> list[Finding]:
    found = table.find_all(_written(earlier))
    went = [old for old, own in found.items() if not own and old not in pairs.values()]
    came = [name for name in table.frame if name not in {*found.values(), *pairs}]
    became = [f"{old} became {new}" for new, old in pairs.items()]
    said = {
        f"{in_a_list(became)}, with the same type and role.": became,
        f"{in_a_list(went)} {'are' if went[1:] else 'is'} gone.": went,
        f"{in_a_list(came)} {'are' if came[1:] else 'is'} new.": came,
    }
    told = " ".join(sentence for sentence, holds in said.items() if holds)
    message = f"The columns have changed. {told}"
    return [Finding(kind="changed_columns", message=message)] if told else []


def _written(schema: Schema) -> list[str]:
    return [name for name in schema.columns if name not in schema.date_parts]


def _is_alike(table: Table, new: str, earlier: Schema, old: str) -> bool:
    series, was = table.frame[new], earlier.columns[old]
    kind = guess_type(series)
    if "date" in (was, kind) or "time" in (was, kind):
        return kind == was
    column = read_column(series, kind, table.reading, guess_format(series, kind))
    values, kind = column.values[~column.missing], identifiers.by_name(column)
    if was == "number":
        like = read_column(series, was, table.reading, earlier.format_of(old))
        return kind == was and len(like.unreadable) <= len(column.unreadable)
    if column.numeric and not (are_whole(values) and (was == "id" or old in earlier.subjects)):
        return kind == was
    if was == "category":  # an input must not pass its role to a surname
        return kind not in ("id", "text")
    return len(pd.unique(values)) >= identifiers.FEWEST_SUBJECTS
