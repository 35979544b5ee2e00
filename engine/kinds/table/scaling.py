"""Numbers in two forms that skew and outliers cannot distort: softly clipped, and as ranks."""

from collections.abc import Sequence

import numpy as np

from engine.onnx_tools.builder import Builder

CLIP = 3.0
KNOTS = 128
"""The points between which ranks are interpolated. A power of two, for the binary search."""


def robust_deviation(values: np.ndarray) -> float:
    """The standard deviation, with the outer percent on each side winsorised."""
    inner = np.clip(values, *np.quantile(values, [0.01, 0.99]))
    return float(inner.std() if np.ptp(inner) else values.std() if np.ptp(values) else 1)


def softly_clipped(g: Builder, scaled: str) -> str:
    """As RealMLP does (Holzmüller and others, 2024)."""
    bounded = g.Clip(scaled, -1e6, 1e6)
    return g.Div(bounded, g.Sqrt(g.Add(g.Mul(bounded, g.Div(bounded, CLIP**2)), 1.0)))


def ranks(g: Builder, scaled: str, samples: Sequence[np.ndarray]) -> str:
    """From 0 to 1: where each column's value lies among that column's sample."""
    knots, levels = np.array([*map(_knots, samples)], np.float32).transpose(1, 0, 2)
    gaps = np.diff(knots, append=knots[:, -1:])
    slopes = np.diff(levels, append=levels[:, -1:]) / np.where(gaps > 0, gaps, np.float32(1))
    value = g.Min(g.Max(scaled, knots[:, 0]), knots[:, -1])
    table, place = g.constant(knots.ravel()), g.constant(np.arange(len(knots)) * KNOTS)
    for step in KNOTS >> np.arange(1, KNOTS.bit_length()):
        further = g.Add(place, int(step))
        place = g.Where(g.GreaterOrEqual(value, g.Gather(table, further)), further, place)
    beyond = g.Mul(g.Sub(value, g.Gather(table, place)), g.Gather(slopes.ravel(), place))
    return g.Add(g.Gather(levels.ravel(), place), beyond)


def _knots(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, counts = np.unique(np.clip(sample, -1e30, 1e30).astype(np.float32), return_counts=True)
    # By the root of their count, or a column of mostly zeros would leave little room for the rest.
    weights = np.sqrt(counts)
    levels = np.cumsum(weights) - weights / 2 - weights[0] / 2
    levels /= levels[-1] or 1
    chosen = np.minimum(np.arange(KNOTS), len(values) - 1)
    if len(values) > KNOTS:
        chosen = np.searchsorted(levels, np.linspace(0, 1, KNOTS))
    return values[chosen], levels[chosen]
