"""Scores from a model's answers. Plain NumPy, so that the window can move a threshold live."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.onnx_tools.runner import Feed
from engine.tasks.base import Costs, Task


class Counts(NamedTuple):
    """What a threshold does to some samples."""

    flagged: int
    caught: int
    positives: int

    @property
    def false_positives(self) -> int:
        return self.flagged - self.caught

    @property
    def false_negatives(self) -> int:
        return self.positives - self.caught

    @property
    def words(self) -> str:
        return f"flags {self.flagged:,}, catches {self.caught:,} of {self.positives:,}"

    def cost(self, costs: Costs) -> float:
        return costs[0] * self.false_positives + costs[1] * self.false_negatives


@dataclass(frozen=True)
class Scored:
    """A model's answers for some samples, beside the truth."""

    task: Task
    answers: Feed
    targets: np.ndarray | None

    @property
    def classifies(self) -> bool:
        return bool(self.task.labels) and self.targets is not None

    @property
    def is_binary(self) -> bool:
        return self.classifies and len(self.labels) == 2

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.scored_classes()[0]

    @property
    def positive(self) -> int:
        return self.task.scored_classes()[1]

    @property
    def true(self) -> np.ndarray:
        assert self.targets is not None
        return self.task.truth(self.targets)

    @property
    def scores(self) -> np.ndarray:
        """What the threshold is compared with."""
        return self.task.scores(self.answers)[:, self.positive]

    @property
    def predicted(self) -> np.ndarray:
        return self.task.predicted(self.answers)

    def confusion(self) -> np.ndarray:
        """True classes in rows, predicted ones in columns."""
        size = len(self.labels)
        return np.bincount(self.true * size + self.predicted, minlength=size * size).reshape(
            size, size
        )

    def counts(self) -> Counts:
        flagged, positive = self.predicted == self.positive, self.true == self.positive
        return Counts(int(flagged.sum()), int((flagged & positive).sum()), int(positive.sum()))

    def per_class(self) -> dict[str, np.ndarray]:
        matrix = self.confusion()
        right, claimed, present = matrix.diagonal(), matrix.sum(0), matrix.sum(1)
        return {
            "precision": right / np.maximum(claimed, 1),
            "recall": right / np.maximum(present, 1),
            "f1": 2 * right / np.maximum(claimed + present, 1),
            "samples": present,
        }

    def class_auc(self) -> np.ndarray:
        """Each class against the rest. NaN for a class without samples."""
        if self.is_binary:
            return np.repeat(auc(self.true == self.positive, self.scores), 2)
        return np.array(
            [auc(self.true == i, p) for i, p in enumerate(self.task.scores(self.answers).T)]
        )

    def metrics(self) -> dict[str, float]:
        scores = self.task.losses(self.answers, self.targets)
        if self.classifies:
            scores["accuracy"] = np.mean(self.predicted == self.true)
            table, areas = self.per_class(), self.class_auc()
            seen = table["samples"] > 0  # a class without samples has no recall
            for name in ("precision", "recall", "f1"):
                scores[name] = (
                    table[name][self.positive] if self.is_binary else table[name][seen].mean()
                )
            if not np.isnan(areas).all():
                scores["auc"] = np.nanmean(areas)
            if self.task.costs:
                scores["cost"] = self.counts().cost(self.task.costs) / len(self.true)
        return {name: float(value) for name, value in scores.items() if np.isfinite(value)}


def roc(positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every threshold from the highest down, with its true and false positives."""
    order = np.argsort(-scores, kind="stable")
    last_of_ties = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    true_positives = np.cumsum(positive[order])[last_of_ties]
    return scores[order][last_of_ties], true_positives, last_of_ties + 1 - true_positives


def auc(positive: np.ndarray, scores: np.ndarray) -> float:
    if positive.all() or not positive.any():
        return np.nan
    _, true_positives, false_positives = roc(positive, scores)
    return float(
        np.trapezoid(
            np.append(0, true_positives) / true_positives[-1],
            np.append(0, false_positives) / false_positives[-1],
        )
    )


def accuracy_interval(accuracy: float, samples: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    z2 = 1.959964**2
    middle = (accuracy + z2 / (2 * samples)) / (1 + z2 / samples)
    reach = np.sqrt(z2 * (accuracy * (1 - accuracy) + z2 / (4 * samples)) / samples) / (
        1 + z2 / samples
    )
    return float(middle - reach), float(middle + reach)


def amount(value: float, digits: int = 5) -> str:
    """To so many significant digits, but a price in full."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:,.{digits}g}"


def headline(scores: dict[str, float]) -> str | None:
    """The score that says most about a model of this task."""
    return next((name for name in ("accuracy", "r2", "loss") if name in scores), None)
