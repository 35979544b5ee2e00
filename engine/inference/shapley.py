"""Shapley values by antithetic permutation sampling.

A path leads from a background row to the row that is explained, one column at a time, and each
column is credited with the change at its step. Walking each order forwards and backwards shares
an interaction of two columns out exactly.
"""

from collections.abc import Callable, Sequence

import numpy as np

from engine.data.interface import BACKGROUND_SIZE, Port, midpoints
from engine.onnx_tools.runner import Feed

EVALUATIONS = 512
"""Of the model, for one row. A very wide table needs more, for its fewest background rows."""
FEWEST_BACKGROUND_ROWS = 2
VALUES_AT_ONCE = 2_000_000
Measure = Callable[[Feed], np.ndarray]
"""A model's outputs for some rows, a column for each."""


class Paths:
    """They depend on the model alone, so a row's values do not depend on the rows beside it."""

    def __init__(self, ports: Sequence[Port], measure: Measure) -> None:
        rng, width, self.measure = np.random.default_rng(0), len(ports), measure
        size = int(np.clip(EVALUATIONS // (2 * width + 2), FEWEST_BACKGROUND_ROWS, BACKGROUND_SIZE))
        # A Latin hypercube: each column is spread evenly over its distribution, in its own order.
        self.starts = {
            name: np.tile(rng.permutation(values[midpoints(size, len(values))]), 2)
            for name, values in _distributions(ports, measure).items()
        }
        forwards = rng.permuted(np.tile(np.arange(width), (size, 1)), axis=1)
        self.ranks = np.concatenate([forwards, width - 1 - forwards])
        """[paths, columns]: how many columns go before each."""

    def shapley_values(self, rows: Feed, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's base value, and its columns' effects, on the output that is named for it."""
        ranks, (paths, width) = self.ranks[None], self.ranks.shape
        differs = np.stack([rows[n][:, None] != start for n, start in self.starts.items()], axis=2)
        # A step that leaves the row as it was needs no evaluation.
        is_new = np.ones((len(outputs), paths, width + 1), bool)
        np.put_along_axis(is_new, ranks + 1, differs, axis=2)
        points, measured = np.argwhere(is_new), []
        for chunk in np.array_split(points, len(points) * width // VALUES_AT_ONCE + 1):
            row, path, step = chunk.T
            mixed = {
                name: np.where(rank[path] < step, rows[name][row], start[path])
                for (name, start), rank in zip(self.starts.items(), self.ranks.T, strict=True)
            }
            measured.append(self.measure(mixed)[np.arange(len(row)), outputs[row]])
        along = np.concatenate(measured, dtype=float)[is_new.cumsum() - 1].reshape(is_new.shape)
        with np.errstate(invalid="ignore"):
            return along[..., 0].mean(1), np.take_along_axis(np.diff(along), ranks, 2).mean(1)


def _distributions(ports: Sequence[Port], measure: Measure) -> Feed:
    """Each input's equally likely values, in an order in which a few can stand for all."""
    # A model without a background has its categories, and takes a missing number for the median.
    known = {
        p.input: np.array(
            p.background or p.choices or ["" if p.type == "category" else None], p.dtype
        )
        for p in ports
    }
    middle = {name: values[len(values) // 2, None] for name, values in known.items()}
    for name, values in known.items():
        if len(values) > BACKGROUND_SIZE:  # many categories, which only their effects put in order
            outputs = measure(
                {n: v.repeat(len(values)) for n, v in middle.items()} | {name: values}
            )
            known[name] = values[outputs[:, outputs.std(0).argmax()].argsort(kind="stable")]
    return known
