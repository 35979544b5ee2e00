"""What a table most likely is for. The user can overrule each of these."""

import re

import numpy as np
import pandas as pd

from engine.data.decoding.arrays import image_shape
from engine.data.decoding.columns import Column
from engine.data.decoding.images import is_image
from engine.errors import InputError
from engine.project.data import Data, Task

_TARGET_NAME = re.compile(r"target|labels?|class|y|outcome", re.IGNORECASE)
_CLASS_NAME = re.compile(r"label|class|type|category|kind|group|digit", re.IGNORECASE)
SHORTEST_SERIES = 24


def target(columns: list[Column], needed: bool) -> Column | None:
    usable = [
        each for each in columns if each.type in ("number", "category") and not each.gaps.all()
    ]
    named = next((each for each in usable if _TARGET_NAME.fullmatch(each.name)), None)
    if named or not needed:
        return named
    if not usable:
        raise InputError("No column holds numbers or categories that could be predicted.")
    # Rows of pixels or of a series mostly have their label first.
    if len(usable) > SHORTEST_SERIES and all(each.numeric for each in usable[1:-1]):
        first, second, before_last, last = map(_distinct, [*usable[:2], *usable[-2:]])
        pixels = image_shape(len(usable) - 1) and first > max(1, second) and last <= before_last
        if pixels or (1 < first <= 60 and min(second, last) > 2 * first):
            return usable[0]
    return usable[-1]


def task(target: Column | None, features: list[Column], rows: str) -> Task:
    assert target is not None
    distinct = np.unique(target.values[~target.gaps]) if target.numeric else None
    if distinct is None or len(distinct) <= 2:
        return "classification"
    if len(features) == 1 and features[0].type == "date" and _is_regular(features[0].values):
        return "forecast"
    if (distinct % 1).any() or len(distinct) > min(100, len(target.values) / 2):
        return "regression"
    # Codes for classes count up from 0 or 1. Other whole numbers are amounts or grades.
    coded = len(distinct) <= 10 and distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
    classes = coded or rows != "records" or _CLASS_NAME.search(target.name)
    return "classification" if classes else "regression"


def row_kind(features: list[Column], data: Data) -> str:
    if data.table.rows != "auto":
        return data.table.rows
    if len(features) < SHORTEST_SERIES or any(each.type != "number" for each in features):
        return "records"
    few = np.nan_to_num(np.stack([each.values[:300] for each in features], axis=1))
    shape = image_shape(len(features))
    in_range = few.min() >= 0 and (few.max() <= 1 or (few.max() <= 255 and not (few % 1).any()))
    if shape and shape[0] >= 16 and in_range:
        return "pixels"
    # In a series each value is near the one before it.
    smooth = np.square(np.diff(few)).mean() < 0.4 * few.var(axis=1).mean()
    return "series" if smooth else "records"


def file_column(columns: dict[str, Column], target: Column | None) -> Column | None:
    """The column that names an image file in each row, if the table is little more than that."""
    for column in columns.values() if len(columns) <= 4 else ():
        few = column.values[: 0 if column.numeric or column is target else 50]
        if len(few) and np.mean([*map(is_image, few)]) > 0.8:
            return column
    return None


def _distinct(column: Column) -> int:
    return len(pd.unique(column.values[:2000]))


def _is_regular(days: np.ndarray) -> bool:
    gaps = np.diff(np.sort(days[~np.isnan(days)]))
    usual = np.median(gaps) if len(gaps) >= 60 else 0
    return bool(usual > 0 and np.mean(gaps == 0) < 0.01 and np.mean(gaps < 1.5 * usual) > 0.75)
