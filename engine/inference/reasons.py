"""Why a table's row got its answer: how far each column moved it from a base value."""

from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.base.progress import Progress, silent
from engine.data.interface import Interface
from engine.inference.model import Model
from engine.inference.shapley import Paths
from engine.kinds import kind_of
from engine.onnx_tools.runner import Feed, in_batches
from engine.tasks.base import Prediction

MOST_COLUMNS = 2000
"""The work grows with the square of their number."""
ROWS_AT_ONCE, MAIN_REASONS = 16, 3


class ExplainedModel(Model):
    """Its predictions also have `explained`, `base` and `reasons`."""

    def __init__(self, source: Path, name: str = "", progress: Progress = silent) -> None:
        super().__init__(source)
        if obstacle := why_unexplained(self.interface):
            raise InputError(f"{name or source.name} cannot be explained. {obstacle}")
        self.columns = [each.name for each in self.interface.ports]
        self.paths, self.progress = Paths(self.interface.ports, self.measure), progress

    def failure(self, reason: str) -> Prediction:
        return super().failure(reason) | _unexplained()

    def predict(self, feed: Feed) -> list[Prediction]:
        answers, reasons = self.run(feed), list[Prediction]()
        # Among several classes, it is the likeliest that is explained.
        outputs, names = self.task.measure(answers).argmax(1), self.task.quantities()
        for rows in in_batches(feed, ROWS_AT_ONCE):
            self.progress("Finding the reasons", len(reasons) / len(outputs))
            own = outputs[len(reasons) :][:ROWS_AT_ONCE]
            bases, effects = self.paths.shapley_values(rows, own)
            reasons += map(self._reasons, (names[each] for each in own), bases.tolist(), effects)
        return [a | b for a, b in zip(self.task.predictions(answers), reasons, strict=True)]

    def detail_headings(self) -> list[str]:
        effects = (f"effect_{name}" for name in self.columns)
        return [*super().detail_headings(), "reasons", "explained", "base", *effects]

    def details(self, prediction: Prediction) -> list[object]:
        effects = {each["column"]: each["effect"] for each in prediction["reasons"]}
        own = main_reasons(prediction), prediction["explained"], prediction["base"]
        return [*super().details(prediction), *own, *map(effects.get, self.columns)]

    def _reasons(self, explained: str, base: float, effects: np.ndarray) -> Prediction:
        if not np.isfinite(effects).all():  # a value so large that the network overflows
            return _unexplained()
        order = np.argsort(-np.abs(effects), kind="stable")
        pairs = zip(order.tolist(), effects[order].tolist(), strict=True)
        reasons = [{"column": self.columns[index], "effect": effect} for index, effect in pairs]
        return {"explained": explained, "base": base, "reasons": reasons}


def why_unexplained(model: Interface) -> str:
    """Empty for a model that can be explained."""
    if not (kind := kind_of(model)).has_columns:
        return f"Reasons are given for a table's columns, and it takes {kind.takes(model)}."
    if not (model.target or model.task.reconstructs):
        return "Reasons need to know the usual values, and it was imported without data."
    if len(model.ports) > MOST_COLUMNS:
        return f"Reasons are given for up to {MOST_COLUMNS:,} columns, and it has {len(model.ports):,}."
    return ""


def main_reasons(prediction: Prediction) -> str:
    largest = prediction["reasons"][:MAIN_REASONS]
    return ", ".join(f"{each['column']} {signed(each['effect'])}" for each in largest)


def signed(effect: float) -> str:
    return f"{effect:+,.0f}" if abs(effect) >= 100 else f"{effect:+.3g}"


def _unexplained() -> Prediction:
    return {"explained": None, "base": None, "reasons": []}
