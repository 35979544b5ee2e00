"""Columns that name something rather than measure it: codes, shops, patients, email addresses."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding import cells
from engine.data.decoding.column_types import FEW_VALUES
from engine.data.decoding.columns import Column
from engine.data.decoding.names import words_of
from engine.project.schema import ColumnType
from engine.sources.codes import LOOKED_AT, MANY_ROWS, are_whole, explained
from engine.sources.namesakes import names_near_copies


def _ending_in(nouns: str, only_with_id: str = "") -> re.Pattern[str]:
    """The noun alone, or before a word such as id. `years at company` is an amount."""
    listed, all_of_them = ("|".join(each.split()) for each in (nouns, f"{nouns} {only_with_id}"))
    return re.compile(rf"^({listed})$|(^| )({all_of_them}) ?({_NUMBERED}|name)$")


_NUMBERED = "id|identifier|no|nr|nbr|num|number|code|key"
_PERSON = _ending_in(
    "patient pat subject subj participant volunteer respondent person individual customer cust "
    "client user member student pupil employee emp speaker writer author player athlete "
    "driver donor household animal mouse rat chick cow pig "
    "proband kunde paciente cliente usuario sujet",
    "response account visitor guest passenger child family worker",
)
_THING = _ending_in(
    "store shop outlet branch restaurant dept department station site plant warehouse product item "
    "sku article school hospital clinic machine device vehicle building farm vendor "
    "supplier company firm team squad filiale tienda loja magasin"
)
_PLACE = _ending_in(
    "zip zipcode postcode plz zone region district borough ward county state country city town "
    "location neighborhood neighbourhood route brand block lot"
)
_CALENDAR = _ending_in("year yr quarter qtr season month week weekday day date period hour time")
_CODE = re.compile(
    r"(^| )(code|cod|zip|zipcode|postcode|type|category|sub ?class"
    r"|drg|icd ?\d*|cpt|fips|naics|nace|isco|isic|upc|ean)$"  # the standard systems of codes
)
_ID = re.compile(r"(^| )(id|identifier|uuid|key|nbr)$")
_SERIAL = re.compile(r" (no|nr|num|number)$")
_RECORD = re.compile(
    r"(^| )(order|invoice|policy|claim|ticket|receipt|transaction|booking|contract|serial)"
    r" (id|no|nr|nbr|num|number)$"
)
"""Later rows have new ones, so nothing can be learned from these."""
_PRIVATE = re.compile(
    r"(^| )((tele|cell|mobile)? ?phone|tel|mobile|fax|e ?mail|ssn|iban|passport|"
    r"(home|street|postal|billing|shipping|ip)? ?addr(ess)?|telefono?|teléfono|téléphone)"
    rf" ?({_NUMBERED}|line)?$"
)
_NAME = re.compile(
    r"(^| )(first|last|sur|given|family|fore|middle|manager|owner|contact|host) ?name$"
    r"|^(full ?name|name|nombre|nom)$"
)
_SURELY_PERSONAL = re.compile(r"(^| )(addr(ess)? line|(first|last|given) name|surname)$")
"""Even with few values. `phone` may hold yes and no, and `address` urban and rural."""
_AMOUNT = {"per", "of", "n", "no", "num", "number", "count", "total", "each", "by", "is", "has"}
FEWEST_SUBJECTS, MANY_SUBJECTS = 5, 15


def is_personal(column: Column) -> bool:
    """Whether its values would tell who somebody is."""
    distinct = pd.unique(column.values[:LOOKED_AT][~column.missing[:LOOKED_AT]])
    if _says(_PRIVATE, column) or _says(_NAME, column):
        whole = not column.numeric or (column.type == "number" and distinct.min(initial=1e9) > 1e5)
        if whole and len(distinct) > (2 if _says(_SURELY_PERSONAL, column) else 10):
            return True
    few = [] if column.numeric else distinct[:200]
    return sum(bool(cells.PERSONAL.search(text)) for text in few) > 0.3 * len(few)


def is_named_as_one(column: Column) -> bool:
    return any(_says(each, column) for each in (_PERSON, _THING, _PLACE)) or _is_an_id(column)


def is_a_persons_id(column: Column) -> bool:
    return _says(_PERSON, column) and _says(_ID, column)


def by_name(column: Column) -> ColumnType:
    """An id is no input. A category is one, whatever numbers it is written with."""
    if column.type in ("date", "time") or (column.format.unit and not _says(_CODE, column)):
        return column.type
    if is_personal(column):
        return "id"
    values = column.values[~column.missing]
    if column.type == "text" and not any(_says(each, column) for each in (_PERSON, _THING, _ID)):
        are_labels = _says(_PLACE, column) and np.mean([*map(len, values[:1000])]) < 20
        return "category" if are_labels and _count(column).mostly_repeats else "text"
    if column.numeric and not are_whole(values):
        return column.type
    if not (is_named_as_one(column) or _says(_CODE, column)):
        return column.type
    distinct = len(pd.unique(values))
    if _says(_PERSON, column) and distinct >= FEWEST_SUBJECTS:
        return "id"
    if _says(_RECORD, column) and distinct > FEW_VALUES:
        return "id"
    if distinct <= 2 and column.numeric:
        return "number"
    repeats = len(values) >= distinct * (MANY_ROWS if _is_an_id(column) else 2)
    return "category" if repeats else "id" if distinct > FEW_VALUES else column.type


def grouping(columns: Sequence[Column], target: Column | None) -> Column | None:
    """The column whose subjects the held-out sets must not share with the training set."""
    named = [each for each in columns if each.type in ("id", "category")]
    counts = {each.name: _count(each) for each in named}
    repeated = [each for each in named if counts[each.name].repeats]
    ids = [each for each in repeated if each.type == "id"]
    people = [each for each in named if each.type == "id" and _says(_PERSON, each)]
    if not people:  # a surname or an address may be shared, so those count only without an id
        people = [each for each in ids if is_personal(each) and not _is_a_part(each)]
        if any(_says(_ID, each) for each in repeated):
            people = [each for each in people if "addr" not in each.name.lower()]
    others = [
        each for each in ids if (_is_an_id(each) or _says(_THING, each)) and not _says(_PLACE, each)
    ]
    others += [
        each
        for each in repeated
        if each.type == "category"
        and counts[each.name].subjects >= MANY_SUBJECTS
        and not (_says(_THING, each) or _says(_PLACE, each))
        and target
        and explained(each, target) > 0.9
    ]
    found = [each for each in people if counts[each.name].repeats] or others
    found = found or [
        each
        for each in columns
        if each.type in ("id", "text")
        and _count(each).repeats
        and names_near_copies(each, columns, target)
    ]
    return min(found, key=lambda each: _count(each).subjects, default=None)


def names_subjects(column: Column) -> bool:
    """Whether a score can be about known ones, or about new ones."""
    if _says(_CALENDAR, column):
        return False
    if column.type == "id":  # each may have one row now, and come back in a later file
        return _says(_PERSON, column) or (_is_an_id(column) and _count(column).repeats)
    if column.numeric or not (is_named_as_one(column) or is_personal(column)):
        return False
    subjects, rows = _count(column)
    return (MANY_SUBJECTS if _says(_PLACE, column) else 3) <= subjects < 0.99 * rows


def has_repeats(column: Column) -> bool:
    return _count(column).repeats


class _Count(NamedTuple):
    subjects: int
    rows: int

    @property
    def repeats(self) -> bool:
        return FEWEST_SUBJECTS <= self.subjects < 0.99 * self.rows

    @property
    def mostly_repeats(self) -> bool:
        return self.subjects < 0.75 * self.rows


def _count(column: Column) -> _Count:
    values = column.values[~column.missing]
    return _Count(len(pd.unique(values)), len(values))


def _is_an_id(column: Column) -> bool:
    """`job number` is one by its values, which are many and of a size. `visit number` counts."""
    if _says(_ID, column) or _says(_RECORD, column):
        return True
    if not _says(_SERIAL, column) or column.format.unit:
        return False
    values = pd.unique(column.values[~column.missing])
    if len(values) <= FEW_VALUES:
        return False
    if not column.numeric:
        return True
    alike = values.min() >= max(1000, values.max() / 20)
    return bool(alike and are_whole(values) and np.mean(values % 10 == 0) < 0.5)


def _says(pattern: re.Pattern[str], column: Column) -> bool:
    """`cost per patient` and `has phone` are about something else."""
    words = words_of(re.sub(r"(?<!#)#$", " number", column.name))
    if len(words) == 2 and words[0] == "id":  # as Romance languages write it
        words.reverse()
    return bool(pattern.search(" ".join(words))) and not _AMOUNT.intersection(words[:-1])


def _is_a_part(column: Column) -> bool:
    """Of a name, or of an address, whose second line is mostly empty."""
    found = _NAME.search(" ".join(words_of(column.name)))
    return bool(found and found[2]) or (
        _says(_SURELY_PERSONAL, column) and column.missing.mean() > 0.5
    )
