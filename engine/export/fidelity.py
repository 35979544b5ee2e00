"""Whether another form of a model scores within a point of the original."""

from math import prod
from typing import NamedTuple

import numpy as np

from engine.base.settings import label_of
from engine.data.dataset import Dataset
from engine.inference.model import Model
from engine.onnx_tools.runner import concatenate
from engine.results.evaluation import MOST_RECONSTRUCTED_VALUES, with_noise
from engine.results.metrics import Scored

POINT = 0.01
OF_ERROR = 0.05
"""Near an R² of 1, a point would let the error grow many times over. It may move by this share."""
VERDICTS = ("familiar", "anomalous")


class Fidelity(NamedTuple):
    scores: dict[str, float]
    """The usual ones, and the share of samples for which each verdict is true."""
    samples: int
    probabilities: np.ndarray | None = None


def outcome(model: Model, dataset: Dataset, rows: np.ndarray) -> Fidelity:
    if dataset.interface.task == "denoising":
        rows = np.random.default_rng(0).permutation(rows)
        rows = rows[: MOST_RECONSTRUCTED_VALUES // prod(dataset.interface.shape)]
        given = with_noise(dataset, rows)
        answers = model.run({model.interface.inputs[0].input: given["noisy"]})
        return Fidelity(Scored(model.interface, answers, given["clean"]).metrics(), len(rows))
    answers = concatenate([model.run(feed) for feed in dataset.feeds(rows)])
    targets = None if dataset.samples.targets is None else dataset.samples.targets[rows]
    shares = {name: float(answers[name].mean()) for name in VERDICTS if name in answers}
    scores = Scored(model.interface, answers, targets).metrics() | shares
    return Fidelity(scores, len(rows), answers.get("probabilities"))


def excess(changed: Fidelity, original: Fidelity) -> str | None:
    """In words, the first score that has moved too far."""
    after, before = changed.scores, original.scores
    error = "loss" if "anomalous" in before else "rmse"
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
