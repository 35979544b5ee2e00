"""What a table most likely is for. The user can overrule each of these."""

import re

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.data.decoding.arrays import image_shape, in_pixel_range
from engine.data.decoding.columns import Column
from engine.data.decoding.names import words_of
from engine.project.schema import RowKind
from engine.sources import identifiers

_TARGET_NAME = re.compile(r"(target|labels?|class|y|outcome):?", re.IGNORECASE)
_CLASS_NAME = re.compile(r"label|class|type|category|kind|group|digit", re.IGNORECASE)
_RESULT_NAME = re.compile(r"\b(target|label|outcome|result|response|diagnosis|churn(ed)?)$")
_MONEY_NAME = re.compile(r"\b(price|sales|revenue|salary|demand)( per \w+)?$")
_CIRCUMSTANCE_NAME = re.compile(
    r"\b(year|month|day|weekday|hour|sex|gender|age|country|state|city|region)$"
)
SHORTEST_SERIES = 24


def target(columns: list[Column], needed: bool) -> Column | None:
    usable = [
        each for each in columns if each.type in ("number", "category") and not each.missing.all()
    ]
    usable = [
        each for each in usable if each.missing.mean() < 0.95 or _TARGET_NAME.fullmatch(each.name)
    ] or usable
    # Beside an x and before further columns, y is a coordinate.
    is_point = "x" in (names := [each.name.lower() for each in usable]) and names[-1] != "y"
    likely = [each for each in usable if not (is_point and each.name.lower() == "y")]
    named = next((each for each in likely if _TARGET_NAME.fullmatch(each.name)), None)
    if named or not needed:
        return named
    if not usable:
        raise InputError("No column holds numbers or categories that could be predicted.")
    if leading_label(usable):
        return usable[0]
    usable = [each for each in usable if not (_identifies(each) or is_margin(each))] or usable
    values = {each.name: len(pd.unique(each.values[~each.missing])) for each in usable}
    varied = [each for each in usable if values[each.name] > 1 or each.missing.any()]
    if not varied or len(varied) + sum(each.type == "date" for each in columns) < 2:
        varied = usable  # so that a target of one class is refused as such
    first, last = varied[0].name, varied[-1].name
    # Most tables end in their target. Some begin with it, if it is a class. Many have two values.
    place = {first: 1 if values[first] <= 10 else -1, last: 2.5}
    if [each.name for each in varied if not each.numeric] == [first] and 10 < values[first] <= 50:
        place[first] = 3  # measurements of many named kinds
    ends_in_class = values[last] <= 10
    return max(
        reversed(varied),
        key=lambda each: (
            place.get(each.name, -2) + (values[each.name] == 2) + _promise(each, ends_in_class)
        ),
    )


def _promise(column: Column, ends_in_class: bool) -> int:
    """Targets are complete, and named for a result rather than a circumstance."""
    words = " ".join(words_of(column.name))
    named = 3 * bool(_RESULT_NAME.search(words)) - 3 * bool(_CIRCUMSTANCE_NAME.search(words))
    named += (3 if ends_in_class else 5) * bool(_MONEY_NAME.search(words))
    return named - 2 * bool(column.missing.any())


def _identifies(column: Column) -> bool:
    distinct = _distinct(column)
    named = distinct >= (5 if column.numeric else 11) and identifiers.is_named_as_one(column)
    personal = identifiers.is_personal(column) or identifiers.is_a_persons_id(column)
    return named or personal or (not column.numeric and distinct > 200)


def is_margin(column: Column) -> bool:
    """A few remarks beside the table, under no name."""
    unnamed = re.fullmatch(r"column_\d+|Unnamed: \d+", column.name)
    return bool((unnamed and column.missing.mean() > 0.95) or not column.name.strip(",;"))


def leading_label(columns: list[Column]) -> bool:
    """Rows of pixels or of a series mostly have their label first."""
    if len(columns) <= SHORTEST_SERIES or not all(each.numeric for each in columns[1:-1]):
        return False
    first, second, before_last, last = map(_distinct, [*columns[:2], *columns[-2:]])
    pixels = image_shape(len(columns) - 1) and first > max(1, second) and last <= before_last
    return bool(pixels or (1 < first <= 60 and min(second, last) > 2 * first))


def optional_target(columns: list[Column], rows: RowKind) -> Column | None:
    """A label must not pass for the first step of a series, or for a pixel."""
    first = leading_label(columns) and row_kind(columns[1:], rows, 0) != "records"
    return target(columns, needed=False) or (columns[0] if first else None)


def task(target: Column | None, features: list[Column], rows: str, alone: bool) -> str:
    assert target is not None
    if alone and target.type == "number":
        return "forecast"
    distinct = np.unique(target.values[~target.missing]) if target.numeric else None
    lettered = len(target.format.unit) == 1 and target.format.unit.isalpha()  # 1A, 2A, 3A
    if distinct is None or len(distinct) <= (10 if lettered else 2):
        return "classification"
    telling = [each for each in features if each.type == "date" or _distinct(each) > 1]
    if len(telling) == 1 and steps_in_time(telling, 60):
        return "forecast"
    if (distinct % 1).any() or len(distinct) > min(100, len(target.values) / 2):
        return "regression"
    # Codes for classes count up from 0 or 1. Other whole numbers are amounts or grades.
    coded = len(distinct) <= 10 and distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
    classes = (
        coded
        or rows != "records"
        or (_CLASS_NAME.search(target.name) and len(target.values) >= 5 * len(distinct))
    )
    return "classification" if classes else "regression"


def row_kind(features: list[Column], asked: RowKind, channels: int) -> RowKind:
    if channels or asked != "auto":
        return "series" if channels else asked
    if len(features) < SHORTEST_SERIES or any(each.type != "number" for each in features):
        return "records"
    few = np.nan_to_num(np.stack([each.values[:300] for each in features], axis=1))
    shape = image_shape(len(features))
    # In a series each value is near the one before it. Unrelated values give 2 here.
    roughness = np.square(np.diff(few)).mean() / (few.var(axis=1).mean() or 1)
    flags = len(np.unique(few)) <= 2 and roughness > 1.6
    if shape and shape[0] >= 16 and in_pixel_range(few) and not flags:
        return "pixels"
    return "series" if 0 < roughness < 0.4 else "records"


def steps_in_time(features: list[Column], fewest: int) -> bool:
    """Whether a column gives at least so many rows evenly spaced dates."""
    return any(each.type == "date" and _is_regular(each.values, fewest) for each in features)


def _distinct(column: Column) -> int:
    return len(pd.unique(column.values[:2000]))


def _is_regular(days: np.ndarray, fewest: int) -> bool:
    gaps = np.diff(np.sort(days[~np.isnan(days)]))
    usual = np.median(gaps) if len(gaps) >= fewest else 0
    return bool(usual > 0 and np.mean(gaps == 0) < 0.01 and np.mean(gaps < 1.5 * usual) > 0.75)
