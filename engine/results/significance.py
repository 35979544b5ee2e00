"""Whether two models' errors on the same samples differ by more than noise."""

from math import comb, erfc, sqrt

import numpy as np

from engine.tasks.metrics import Scored


def errors_of(scored: Scored) -> np.ndarray:
    """1 for each wrong class, or how far each number is off."""
    if scored.classifies:
        return np.asarray(scored.predicted != scored.true, float)
    return np.asarray(np.abs(scored.predicted.reshape(scored.true.shape) - scored.true))


def could_be_noise(first: Scored, second: Scored) -> bool:
    """Whether the gap in their accuracy, R² or cost could be."""
    gaps, costs = errors_of(first) ** 2 - errors_of(second) ** 2, first.task.costs
    if costs:
        gaps = gaps * np.where(first.true == first.positive, costs[1], costs[0])
    return p_value(gaps, first.classifies and not costs) >= 0.05


def p_value(gaps: np.ndarray, of_classes: bool) -> float:
    """The chance of such gaps between equals, by McNemar's test or a paired z-test."""
    if of_classes:
        return mcnemar(int((gaps < 0).sum()), int((gaps > 0).sum()))
    return erfc(abs(gaps.mean()) / (gaps.std() / sqrt(len(gaps)) or np.inf) / sqrt(2))


def mcnemar(wins: int, losses: int) -> float:
    total = wins + losses
    if total > 1000:
        return erfc(max(abs(wins - losses) - 1, 0) / sqrt(2 * total))
    return min(1.0, 2 * sum(comb(total, k) for k in range(min(wins, losses) + 1)) / 2**total)
