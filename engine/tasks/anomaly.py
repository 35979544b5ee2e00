"""How unusual a sample is: how badly a network that learned normal ones rebuilds it."""

from collections.abc import Callable

import numpy as np

from engine.onnx_tools.builder import Builder
from engine.onnx_tools.runner import Feed
from engine.onnx_tools.tensor_names import FEATURES
from engine.tasks.base import THRESHOLD, Ending, Given, Prediction, Tuning
from engine.tasks.metrics import roc
from engine.tasks.reconstruction import Reconstruction

FLAGGED = 0.01
"""Without labels, this share of validation samples is called anomalous."""


class Anomaly(Reconstruction):
    """A target is optional. Its positive class marks the anomalies."""

    name = "anomaly"
    target_type = "category"
    rivals = {"mean": "always answering the training set's mean"}
    error = "loss"
    rival_metrics = ("loss", "auc")

    @property
    def has_positive(self) -> bool:
        return bool(self.labels)

    @property
    def has_threshold(self) -> bool:
        return True

    def remark(self) -> str:
        if len(self.labels) <= 2:
            return ""
        return f"Only {self.labels[self.positive]} counts as anomalous, and all others as normal."

    def learns_from(self, targets: np.ndarray) -> np.ndarray:
        return np.asarray(targets != self.positive)

    def answer(self, g: Builder, output: str, ending: Ending) -> None:
        given = g.input(FEATURES, np.float32, ["batch", *ending.shape])
        errors = g.Flatten(g.Sub(self.rebuilt(g, output, ending), given))
        score = g.ReduceMean(g.Mul(errors, errors), [1], keepdims=0)
        g.output("score", score, np.float32, ["batch"])
        limit = g.constant(float(self.threshold or 0), THRESHOLD)
        g.output("anomalous", g.GreaterOrEqual(score, limit), bool, ["batch"])

    def tune(self, answers: Callable[[], Feed], targets: np.ndarray | None) -> Tuning:
        scores = answers()["score"]
        if targets is None or not (anomalous := targets == self.positive).any():
            return Tuning(float(np.quantile(scores, 1 - FLAGGED)))
        thresholds, true_positives, false_positives = roc(anomalous, scores)
        f1 = true_positives / (true_positives + false_positives + anomalous.sum())
        return Tuning(float(thresholds[f1.argmax()]))

    def ports(self) -> dict[str, str]:
        return {"score": "Higher for what is less usual", "anomalous": "True above the threshold"}

    def snippet(self) -> list[str]:
        return [
            'score, anomalous = model.run(["score", "anomalous"], inputs)',
            "print(score[0], anomalous[0])",
        ]

    def script(self, ending: Ending, white: int | None, noise: float) -> str:
        why = (
            "# The network learns to rebuild normal samples. What it rebuilds badly is an anomaly."
        )
        return f"{why}\ny = x"

    def losses(self, answers: Feed, targets: np.ndarray | None) -> dict[str, float]:
        return {"loss": answers["score"].mean(dtype=float)}

    def scored_classes(self) -> tuple[tuple[str, ...], int]:
        return ("normal", "anomalous"), 1

    def truth(self, targets: np.ndarray) -> np.ndarray:
        return np.asarray(targets == self.positive, int)

    def scores(self, answers: Feed) -> np.ndarray:
        return np.stack([-answers["score"], answers["score"]], axis=1)

    def predicted(self, answers: Feed) -> np.ndarray:
        return (answers["score"] >= (self.threshold or 0)).astype(int)

    def typical(self, training: Given) -> np.ndarray:
        return np.asarray(training.features(training.size // 2000 + 1).mean(0))

    def baselines(self, typical: np.ndarray | None, given: Given) -> dict[str, Feed]:
        if typical is None:
            return {}
        errors = np.square(given.features(1) - typical).reshape(given.size, -1)
        return {"mean": {"score": errors.mean(1)}}

    def headings(self) -> dict[str, str]:
        return {"value": "score", "anomalous": "anomalous"}

    def predictions(self, answers: Feed) -> list[Prediction]:
        pairs = zip(answers["score"].tolist(), answers["anomalous"].tolist(), strict=True)
        return [{"value": score, "anomalous": anomalous} for score, anomalous in pairs]

    def quantities(self) -> tuple[str, ...]:
        return ("anomaly score",)

    def measure(self, answers: Feed) -> np.ndarray:
        return answers["score"][:, None]

    def in_words(self, prediction: Prediction, drawn: bool) -> tuple[str, str]:
        verdict = "Anomalous" if prediction["anomalous"] else "Normal"
        return verdict, f"Score {prediction['value']:.3g}, limit {self.threshold:.3g}"
