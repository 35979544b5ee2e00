"""Which threshold is cheapest, when the two errors have different costs."""

import numpy as np

from engine.tasks.base import Costs
from engine.tasks.metrics import Scored, roc

MARGIN = 0.1
"""A threshold keeps this share of the gap between two scores away from either."""


def cheapest(scored: Scored, costs: Costs) -> float:
    """On these samples. Of equally cheap ones, a round number near the one that theory expects."""
    positive = scored.true == scored.positive
    scores, true_positives, false_positives = roc(positive, np.nan_to_num(scored.scores))
    top = 1.0 if scored.task.classifies else 2 * float(scores[0])
    expected = top * break_even(costs)
    if positive.all() or not positive.any():  # only one of the errors can be seen
        return expected if scored.task.classifies else scored.task.threshold or expected
    flagging_none = costs[1] * positive.sum() if top > scores[0] else np.inf
    totals = costs[0] * false_positives + costs[1] * (positive.sum() - true_positives)
    totals = np.append(flagging_none, totals)
    best = np.isclose(totals, totals.min(), rtol=1e-12, atol=0)
    high, low = np.append(top, scores)[best], np.append(scores, 0.0)[best]
    aims = np.clip(expected, low + MARGIN * (high - low), high - MARGIN * (high - low))
    nearest = np.abs(aims - expected).argmin()
    return _rounded(aims[nearest], low[nearest], high[nearest])


def break_even(costs: Costs, tilt: float = 1) -> float:
    """The cheapest threshold for true probabilities. Class weights multiply their odds by `tilt`."""
    return tilt * costs[0] / (tilt * costs[0] + costs[1])


def _rounded(aim: float, low: float, high: float) -> float:
    """Still between the two in float32, in which models compare."""
    candidates = (float(f"{aim:.{digits}g}") for digits in range(2, 10))
    return next((each for each in candidates if low < np.float32(each) < high), float(high))
