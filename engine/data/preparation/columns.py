"""From a table's raw columns to numbers. Everything is fitted on the training rows alone."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from engine.data.decoding import cells
from engine.data.interface import ModelInput
from engine.data.preparation import Preparation
from engine.onnx_graph import Builder
from engine.onnx_runner import Feed
from engine.tensor_names import FEATURES, PACKED

MOST_CATEGORIES = 100
"""Rarer ones, like those never seen, become a row of zeros."""
YEAR, WEEK, DAY = 365.2425, 7.0, 1.0


def prepare_columns(
    inputs: list[ModelInput], training: Feed, marks: Mapping[str, tuple[str, ...]], scale: bool
) -> Preparation:
    """`marks` are the values that stand for a gap, by column."""
    g = Builder("prepare")
    numbers, indices, sizes = [], [], []
    for each in inputs:
        raw, values = g.input(each.input, each.dtype, ["batch"]), training[each.input]
        missing = marks.get(each.name, ())
        if each.type == "category":
            index, size = _category(g, raw, values, missing)
            indices.append(index)
            sizes.append(size)
        else:
            numbers += _number(g, raw, values, missing, scale, each.type == "date")
    plain = [g.Unsqueeze(each, [1]) for each in numbers]
    indices = [g.Unsqueeze(each, [1]) for each in indices]
    one_hot = [g.cast(g.Equal(i, np.arange(size))) for i, size in zip(indices, sizes, strict=True)]
    packed, width = [*plain, *map(g.cast, indices)], len(numbers) + sum(sizes)
    g.output(PACKED, g.Concat(*packed, axis=1), np.float32, ["batch", len(packed)])
    g.output(FEATURES, g.Concat(*plain, *one_hot, axis=1), np.float32, ["batch", width])
    return Preparation(g.model(), (width,), categories=tuple(sizes))


def _number(
    g: Builder, raw: str, values: np.ndarray, marks: tuple[str, ...], scale: bool, is_date: bool
) -> list[str]:
    exact = values.dtype.type
    marked = [exact(cells.typed_number(mark)) for mark in marks]
    known = values[np.isfinite(values) & ~np.isin(values, marked)].astype(float)
    has_gaps = len(known) < len(values)
    known = known if len(known) else np.zeros(1)
    present = g.Less(g.Abs(raw), exact(np.inf))
    for mark in marked:
        present = g.And(present, g.Not(g.Equal(raw, mark)))
    filled = g.Where(present, raw, exact(np.median(known[:: len(known) // 100_000 + 1])))
    scaled = g.Div(g.Sub(filled, exact(known.mean())), exact(known.std() or 1))
    features = [g.cast(scaled if scale or is_date else filled)]
    if has_gaps:  # that a value is missing often tells something
        features.append(g.cast(g.Not(present)))
    for period in (YEAR, WEEK, DAY)[: 2 + bool((known % 1).any())] if is_date else ():
        turns = g.Div(filled, exact(period))
        angle = g.Mul(g.cast(g.Sub(turns, g.Floor(turns))), 2 * np.pi)
        features += [g.Sin(angle), g.Cos(angle)]
    return features


def _category(g: Builder, raw: str, values: np.ndarray, marks: tuple[str, ...]) -> tuple[str, int]:
    seen = pd.Series(values, dtype=object).value_counts().sort_index()
    meaning = {
        text: "" if text in marks else cells.spelling(text) for text in [*seen.index, *marks]
    }
    counts: Counter[str] = Counter()
    for text, times in seen.items():
        counts[meaning[text]] += times
    kept = sorted(text for text, _ in counts.most_common(MOST_CATEGORIES))
    index = {text: kept.index(meant) for text, meant in meaning.items() if meant in kept}
    for text in [text for text in index if len(text) > 1]:
        for other in (text.lower(), text.upper(), text.title(), text.capitalize(), f"{text}."):
            index.setdefault(other, index[text])
    encoded = g.LabelEncoder(
        raw,
        domain="ai.onnx.ml",
        keys_strings=list(index),
        values_int64s=list(index.values()),
        default_int64=-1,
    )
    return encoded, len(kept)
