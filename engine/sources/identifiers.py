"""Columns that name something rather than measure it: codes, shops, patients, email addresses."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.base.lazy import pd
from engine.data.decoding import cells
from engine.data.decoding.columns import Column
from engine.project.schema import ColumnType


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
    "supplier company firm filiale tienda loja magasin"
)
_PLACE = _ending_in(
    "zip zipcode postcode plz zone region district borough ward county state country "
    "location neighborhood neighbourhood route brand block lot"
)
_CODE = re.compile(r"(^| )(code|cod|zip|zipcode|postcode|type|category|sub ?class)$")
_ID = re.compile(r"(^| )(id|identifier|uuid|key|nbr)$")
_PRIVATE = re.compile(
    r"(^| )((tele|cell|mobile)? ?phone|tel|mobile|fax|e ?mail|ssn|iban|passport|"
    r"(home|street|postal|billing|shipping|ip)? ?address|telefono?|teléfono|téléphone)"
    rf" ?({_NUMBERED})?$"
)
_NAME = re.compile(
    r"(^| )(first|last|sur|given|family|fore|middle|manager|owner|contact|host) ?name$"
    r"|^(full ?name|name|nombre|nom)$"
)
_AMOUNT = {"per", "of", "n", "no", "num", "number", "count", "total", "each", "by", "is", "has"}
FEWEST_SUBJECTS, MANY_SUBJECTS, MANY_ROWS = 5, 15, 5
LOOKED_AT = 200_000


def is_personal(column: Column) -> bool:
    """Whether its values would tell who somebody is."""
    distinct = pd.unique(column.values[:LOOKED_AT][~column.missing[:LOOKED_AT]])
    if _says(_PRIVATE, column) or _says(_NAME, column):
        whole = not column.numeric or (column.type == "number" and distinct.min(initial=1e9) > 1e5)
        if whole and len(distinct) > 10:
            return True
    few = [] if column.numeric else distinct[:200]
    return sum(bool(cells.PERSONAL.search(text)) for text in few) > 0.3 * len(few)


def is_named_as_one(column: Column) -> bool:
    return any(_says(each, column) for each in (_PERSON, _THING, _PLACE, _ID))


def by_name(column: Column) -> ColumnType:
    """An id is no input. A category is one, whatever numbers it is written with."""
    if column.type in ("date", "time") or (column.format.unit and not _says(_CODE, column)):
        return column.type
    if is_personal(column):
        return "id"
    values = column.values[~column.missing]
    if column.type == "text" and not (
        _says(_PERSON, column) or _says(_THING, column) or _says(_ID, column)
    ):
        return "text"
    if column.numeric and not _are_whole(values):
        return column.type
    if not (is_named_as_one(column) or _says(_CODE, column)):
        return column.type
    distinct = len(pd.unique(values))
    if _says(_PERSON, column) and distinct >= FEWEST_SUBJECTS:
        return "id"
    if distinct <= 2 and column.numeric:
        return "number"
    repeats = len(values) >= distinct * (MANY_ROWS if _says(_ID, column) else 2)
    return "category" if repeats else "id" if distinct > 20 else column.type


def grouping(columns: Sequence[Column], target: Column | None) -> Column | None:
    """The column whose subjects the held-out sets must not share with the training set."""
    named = [each for each in columns if each.type in ("id", "category")]
    counts = {each.name: _count(each) for each in named}
    repeated = [each for each in named if counts[each.name].repeats]
    ids = [each for each in repeated if each.type == "id"]
    people = [each for each in named if each.type == "id" and _says(_PERSON, each)]
    if not people:  # a surname or an address may be shared, so those count only without an id
        people = [each for each in ids if is_personal(each) and not _is_part_of_a_name(each)]
        if any(_says(_ID, each) for each in repeated):
            people = [each for each in people if "address" not in each.name.lower()]
    others = [
        each
        for each in ids
        if (_says(_ID, each) or _says(_THING, each)) and not _says(_PLACE, each)
    ]
    others += [
        each
        for each in repeated
        if each.type == "category"
        and counts[each.name].subjects >= MANY_SUBJECTS
        and not (_says(_THING, each) or _says(_PLACE, each))
        and target
        and _explained(each, target) > 0.9
    ]
    found = [each for each in people if counts[each.name].repeats] or others
    return min(found, key=lambda each: counts[each.name].subjects, default=None)


def names_subjects(column: Column) -> bool:
    """Whether a score can be about known ones, or about new ones."""
    if column.type == "id":  # each may have one row now, and come back in a later file
        return _says(_PERSON, column) or (_says(_ID, column) and _count(column).repeats)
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


def _count(column: Column) -> _Count:
    values = column.values[~column.missing]
    return _Count(len(pd.unique(values)), len(values))


def _are_whole(values: np.ndarray) -> bool:
    return bool(
        len(values)
        and values.min() >= 0
        and not (values[:1000] % 1).any()
        and not (values % 1).any()
    )


def _says(pattern: re.Pattern[str], column: Column) -> bool:
    """`cost per patient` and `has phone` are about something else."""
    words = cells.words(column.name)
    if len(words) == 2 and words[0] == "id":  # as Romance languages write it
        words.reverse()
    return bool(pattern.search(" ".join(words))) and not _AMOUNT.intersection(words[:-1])


def _is_part_of_a_name(column: Column) -> bool:
    found = _NAME.search(" ".join(cells.words(column.name)))
    return bool(found and found[2])


class _Means(NamedTuple):
    """Of the target, for each of a column's values in their order."""

    sizes: np.ndarray
    means: np.ndarray
    """[values, 1] of a number's ranks, or [values, classes]."""
    squares: np.ndarray
    """The sum of each value's squared deviations from its mean."""
    variance: float

    @property
    def explained(self) -> float:
        """The intraclass correlation: 0 by chance, and 1 if the value fixes the target."""
        within = self.squares.sum() / max(self.sizes.sum() - len(self.sizes), 1)
        return float(1 - within / self.variance) if self.variance else 0


def _means(column: Column, target: Column) -> _Means:
    rows = np.flatnonzero(~column.missing & ~target.missing)[:LOOKED_AT]
    codes = pd.factorize(column.values[rows], sort=True)[0]
    answers = pd.Series(target.values[rows])
    commonest = answers.value_counts().index
    if target.numeric and len(commonest) > 10:
        y = answers.rank().to_numpy()[:, None]
    else:
        y = (answers.to_numpy()[:, None] == commonest[:20].to_numpy()).astype(float)
    sizes = np.bincount(codes)
    if not y.size:
        return _Means(sizes, y, sizes, 0)
    means = np.column_stack([np.bincount(codes, each) for each in y.T]) / sizes[:, None]
    squares = np.bincount(codes, np.square(y - means[codes]).sum(axis=1))
    return _Means(sizes, means, squares, float(y.var(axis=0).sum()))


def _explained(column: Column, target: Column) -> float:
    """0 for a column in which one value prevails, as no subject would."""
    found = _means(column, target)
    even = 2 * len(found.sizes) <= found.sizes.sum() >= 4 * found.sizes.max(initial=0)
    return found.explained if even else 0


def has_no_order(column: Column, target: Column) -> bool:
    """Whether the target differs as much between 7 and 8 as between 7 and 30, and beyond chance."""
    values = column.values[:LOOKED_AT][~column.missing[:LOOKED_AT]]
    if column.type != "number" or column.format.unit or not _are_whole(values):
        return False
    distinct = len(pd.unique(values))
    if not 8 <= distinct <= len(values) / MANY_ROWS:
        return False
    found = _means(column, target)
    if found.explained < 0.3 or len(found.sizes) < 8:
        return False
    sizes = found.sizes
    noise = found.squares / np.maximum(sizes - 1, 1) / sizes
    # Second differences, in which a trend cancels. Of unrelated values they hold six variances.
    bends = np.square(np.diff(found.means, 2, axis=0)).sum(axis=1) - np.convolve(
        noise, [1, 4, 1], "valid"
    )
    weights = np.min([sizes[:-2], sizes[1:-1], sizes[2:]], axis=0) - 1
    if np.count_nonzero(weights) < 6 or np.ptp(values) > 3 * distinct:
        return False
    return bool(np.average(bends, weights=weights) / 6 > 0.5 * found.explained * found.variance)
