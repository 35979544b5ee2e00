"""Whether another form of a model scores within a point of the original."""

from typing import NamedTuple

import numpy as np

from engine.base.settings import label_of
from engine.data.dataset import Dataset
from engine.inference.model import Model
from engine.results.evaluation import answered

POINT = 0.01
OF_ERROR = 0.05
"""Near an R² of 1, a point would let the error grow many times over. It may move by this share."""
VERDICTS = ("familiar", "anomalous")


class Fidelity(NamedTuple):
    scores: dict[str, float]
    """The usual ones, and the share of samples for which each verdict is true."""
    samples: int
    error: str
    """The score that may move only by a share of itself, if it has one."""
    probabilities: np.ndarray | None = None


def outcome(model: Model, dataset: Dataset, rows: np.ndarray) -> Fidelity:
    scored, rows = answered(model, dataset, rows)
    shares = {
        name: float(scored.answers[name].mean()) for name in VERDICTS if name in scored.answers
    }
    probabilities = model.task.scores(scored.answers) if model.task.classifies else None
    return Fidelity(scored.metrics() | shares, len(rows), model.task.error, probabilities)


def excess(changed: Fidelity, original: Fidelity) -> str | None:
    """In words, the first score that has moved too far."""
    after, before = changed.scores, original.scores
    error = original.error
    room = dict.fromkeys(("accuracy", "auc", "r2"), POINT)
    room[error] = OF_ERROR * before.get(error, 0)
    # A verdict's limit is set among these very samples, so one of them lies right at it.
    room |= dict.fromkeys(VERDICTS, max(POINT, 1 / original.samples))
    for name in (name for name in room if name in before):
        value = after.get(name, np.nan)
        if not abs(value - before[name]) <= room[name] + 1e-9:
            what = f"the share that is {name}" if name in VERDICTS else f"its {label_of(name)}"
            return f"{what} from {before[name]:.4g} to {value:.4g}"
    if changed.probabilities is not None and original.probabilities is not None:
        # A few dozen samples can all stay right by luck. Their probabilities show the damage.
        moved = np.nanmean(np.abs(changed.probabilities - original.probabilities).max(1))
        if not moved <= POINT:
            return f"its probabilities by {100 * moved:.1f} points on average"
    return None
