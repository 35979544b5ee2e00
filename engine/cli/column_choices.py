"""`--column NAME=CHOICE`, which overrules a guess about a column."""

from collections.abc import Iterable

from pydantic import ValidationError

from engine.base.errors import InputError, explain
from engine.project.data import ColumnChoice, Data

CHOICES = (
    "number, category, date, time, input, unused, group, auto, missing:VALUE, keep:VALUE, "
    "unit:UNIT, last_year:YEAR, local:on|off or verbatim:on|off"
)
_PLAIN: dict[str, dict[str, object]] = {
    **{kind: {"type": kind} for kind in ("number", "category", "date", "time")},
    "input": {"used": True},
    "unused": {"used": False},
    "group": {},
    "auto": dict(ColumnChoice()),
}


def with_columns(data: Data, texts: Iterable[str]) -> Data:
    for text in texts:
        name, _, said = text.rpartition("=")
        word, colon, value = said.partition(":")
        choice = data.choice(name)
        changes = _valued(word, value, choice) if colon else _PLAIN.get(word)
        if not name or changes is None:
            raise InputError(f"{text} must be a column's name, =, and one of {CHOICES}.")
        try:
            data = data.changed(columns=data.columns | {name: choice.changed(**changes)})
        except ValidationError as error:
            raise InputError(f"{text} is not possible ({explain(error)}).") from error
        if word == "group":
            data = data.changed(split=data.split.changed(group=name))
    return data


def _valued(word: str, value: str, choice: ColumnChoice) -> dict[str, object] | None:
    missing, kept = (
        [each for each in listed if each != value] for listed in (choice.missing, choice.kept)
    )
    if word == "missing":
        return {"missing": [*missing, value], "kept": kept}
    if word == "keep":
        return {"missing": missing, "kept": [*kept, value]}
    return {word: value} if word in ("unit", "last_year", "local", "verbatim") else None
