"""A number for each sample."""

import numpy as np

from engine.base.lazy import linear_model
from engine.layers.base import Shape
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.runner import Feed
from engine.tasks.base import Ending, Given, Loss, Prediction, Task
from engine.tasks.intervals import COVERAGE, HIGH, LOW
from engine.tasks.metrics import amount


class Regression(Task):
    name = "regression"
    target_type = "number"
    takes_interval = True
    metric = "r2"
    rivals = {"mean": "always answering the training set's mean"}

    def outputs(self, input_shape: Shape) -> list[Shape]:
        return [(1,)]

    def needs(self, input_shape: Shape) -> str:
        return "one number"

    def chance_loss(self, loss: Loss, shape: Shape, typical: np.ndarray) -> float | None:
        return float(typical.var()) if loss == "mse" else None

    def answer(self, g: Builder, output: str, ending: Ending) -> None:
        mean, deviation = ending.target_scale
        value = g.Add(g.Mul(g.Squeeze(output, [1]), deviation), mean)
        g.output("prediction", value, np.float32, ["batch"])
        if ending.interval:
            ending.interval.add_outputs(g, value)

    def ports(self) -> dict[str, str]:
        ends = {
            LOW: f"The lower end of its {COVERAGE:.0%} interval",
            HIGH: "The upper end of that interval",
        }
        return super().ports() | (ends if self.has_interval else {})

    def snippet(self) -> list[str]:
        if not self.has_interval:
            return super().snippet()
        return [
            f'value, low, high = model.run(["prediction", "{LOW}", "{HIGH}"], inputs)',
            f"print(value[0], low[0], high[0])  # the answer, and its {COVERAGE:.0%} interval",
        ]

    def script(self, ending: Ending, white: int | None, noise: float) -> str:
        return (
            "# The network's answer, times the deviation and plus the mean, is in your own units.\n"
            f"mean, deviation = {ending.target_scale!r}\n"
            'y = (data["targets"][:, None] - mean) / deviation'
        )

    def losses(self, answers: Feed, targets: np.ndarray | None) -> dict[str, float]:
        assert targets is not None
        scores = errors(answers["prediction"], targets)
        if LOW in answers:
            scores["coverage"] = float(
                np.mean((answers[LOW] <= targets) & (targets <= answers[HIGH]))
            )
            scores["interval_width"] = np.mean(answers[HIGH] - answers[LOW], dtype=float)
        return scores

    def typical(self, training: Given) -> np.ndarray:
        assert training.targets is not None
        return np.asarray(training.targets.mean())

    def baselines(self, typical: np.ndarray | None, given: Given) -> dict[str, Feed]:
        return {} if typical is None else {"mean": {"prediction": np.full(given.size, typical)}}

    def fit_linear(self, training: Given, every: int) -> tuple[np.ndarray, np.ndarray] | None:
        assert training.targets is not None
        features, targets = training.features(every).astype(float), training.targets[::every]
        model = linear_model.Ridge().fit(features, targets)
        return model.coef_[:, None], np.array([model.intercept_])

    def headings(self) -> dict[str, str]:
        name = f"predicted_{self.target}" if self.target else "prediction"
        ends = ("low", "high") if self.has_interval else ()
        return {"value": name} | {end: f"{name}_{end}" for end in ends}

    def predictions(self, answers: Feed) -> list[Prediction]:
        if LOW not in answers:
            return super().predictions(answers)
        rows = zip(*(answers[name].tolist() for name in ("prediction", LOW, HIGH)), strict=True)
        return [{"value": value, "low": low, "high": high} for value, low, high in rows]

    def in_words(self, prediction: Prediction, drawn: bool) -> tuple[str, str]:
        if "low" not in prediction:
            return amount(prediction["value"]), ""
        value, low, high = (amount(prediction[key]) for key in ("value", "low", "high"))
        return value, f"{COVERAGE:.0%} interval: {low} to {high}"


def errors(predicted: np.ndarray, true: np.ndarray) -> dict[str, float]:
    residuals = predicted.reshape(true.shape) - true.astype(float)
    squared, spread = np.square(residuals).mean(), true.var(dtype=float)
    r2 = 1 - squared / spread if spread else float(not squared)
    return {"loss": squared, "mae": np.abs(residuals).mean(), "rmse": np.sqrt(squared), "r2": r2}
