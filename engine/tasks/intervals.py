"""A prediction interval, by split conformal prediction.

The training set gives it its shape: how far errors reach below and above each prediction. Training
errors are too small, so the validation set gives it its size. That is one number, and so little noise.
"""

from typing import NamedTuple

import numpy as np

from engine.onnx_tools.builder import Builder

COVERAGE = 0.8
LOW, HIGH = "prediction_low", "prediction_high"
"""The ONNX outputs. Plain `low` and `high` are common names of columns, and so of inputs."""
FEWEST = 10
"""Validation samples. Fewer say next to nothing about the errors."""
MOST_BINS, BIN_SIZE = 12, 30
Pairs = tuple[np.ndarray, np.ndarray]
"""Predicted values and true ones."""


class Interval(NamedTuple):
    knots: np.ndarray
    """Some predictions, in rising order."""
    margins: np.ndarray
    """Below and above each knot: [2, knots]. They are linear in between."""
    floor: float
    samples: int = 0
    """So many have set its size."""

    @property
    def spans(self) -> np.ndarray:
        return np.append(np.diff(self.knots), np.finfo(np.float32).max)

    @property
    def slopes(self) -> np.ndarray:
        """After each knot. After the last, margins that have grown go on growing."""
        growth = np.maximum(self.margins[:, -1] - self.margins[:, 0], 0) / (np.ptp(self.knots) or 1)
        return np.column_stack([np.diff(self.margins) / np.diff(self.knots), growth])

    def margins_at(self, values: np.ndarray) -> np.ndarray:
        steps = np.clip(values[:, None] - self.knots, 0, self.spans)
        return np.asarray(self.margins[:, :1] + self.slopes @ steps.T)

    def add_outputs(self, g: Builder, value: str) -> None:
        floor, knots = np.float32(self.floor), np.float32(self.knots)
        centre = g.Max(value, floor)
        steps = g.Min(g.Relu(g.Sub(g.Unsqueeze(centre, [1]), knots)), np.float32(self.spans))
        below, above = (
            g.Add(g.ReduceSum(g.Mul(steps, slopes), [1], keepdims=0), first)
            for slopes, first in zip(
                self.slopes.astype(np.float32), self.margins[:, 0].astype(np.float32), strict=True
            )
        )
        g.output(LOW, g.Max(g.Sub(centre, below), floor), np.float32, ["batch"])
        g.output(HIGH, g.Add(centre, above), np.float32, ["batch"])


def calibrated(training: Pairs, validation: Pairs, never_negative: bool) -> Interval | None:
    """None if too few samples have an answer."""
    floor = 0.0 if never_negative and validation[1].min() >= 0 else float(np.finfo(np.float32).min)
    (seen, seen_errors), (values, errors) = (_errors(*e, floor) for e in (training, validation))
    if len(values) < FEWEST or not len(seen):
        return None
    shape = _shape(seen, seen_errors, floor)
    below, above = shape.margins_at(values)
    size = _conformal_quantile(np.maximum(-errors / below, errors / above))
    return shape._replace(margins=size * shape.margins, samples=len(values))


def in_words(samples: int) -> str:
    """What must be said of an interval that so many validation samples have calibrated."""
    if not samples:
        return (
            f"It gives no {COVERAGE:.0%} interval. That takes {FEWEST} validation samples or more, "
            "since errors on training samples would make it too narrow."
        )
    reach = 2 * np.sqrt(COVERAGE * (1 - COVERAGE) / (samples + 2))
    text = f"The {COVERAGE:.0%} interval is calibrated on {samples:,} validation samples"
    if reach <= 0.05:
        return f"{text}."
    low, high = COVERAGE - reach, min(COVERAGE + reach, 0.99)
    return f"{text}. With so few, its true coverage may be anywhere from {low:.0%} to {high:.0%}."


def _errors(predicted: np.ndarray, true: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The predictions that the interval is built around, and how far the truth lies above them."""
    answered = np.isfinite(predicted)
    values = np.maximum(predicted[answered], floor, dtype=float)
    return values, true[answered] - values


def _shape(values: np.ndarray, errors: np.ndarray, floor: float) -> Interval:
    """The errors' outer quantiles, in bins of like predictions."""
    bins = int(np.clip(np.sqrt(len(values) / BIN_SIZE) + 0.5, 1, MOST_BINS))
    edges = np.quantile(values, np.arange(1, bins) / bins, method="lower")
    places = np.searchsorted(edges, values)
    members = [places == each for each in np.unique(places)]
    tails = (1 - COVERAGE) / 2, (1 + COVERAGE) / 2
    margins = np.array([np.quantile(errors[each], tails) * (-1, 1) for each in members]).T
    # A side with no width could not be stretched to cover anything.
    widths = np.abs(margins).sum(0)
    least = 0.1 * np.maximum(widths, 0.1 * widths.mean() or 1)
    knots = np.array([np.median(values[each]) for each in members])
    return Interval(knots, np.maximum(margins, least), floor)


def _conformal_quantile(scores: np.ndarray) -> float:
    """The score of rank 0.8 (n + 1), by Harrell and Davis's estimator, which is steadier.

    It averages the logarithms, so that one wild score among a few does not blow the interval up.
    """
    size = len(scores)
    levels = (np.arange(size) + 0.5) / size
    # The beta density of that rank's level, as a logarithm.
    density = (COVERAGE * (size + 1) - 1) * np.log(levels)
    density += ((1 - COVERAGE) * (size + 1) - 1) * np.log1p(-levels)
    logarithms = np.log(np.maximum(np.sort(scores), 1e-6))
    return float(np.exp(np.average(logarithms, weights=np.exp(density - density.max()))))
