"""A number for each sample."""

import numpy as np

from engine.base.lazy import linear_model
from engine.layers.base import Shape
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.runner import Feed
from engine.tasks.base import Ending, Given, Loss, Prediction, Task


class Regression(Task):
    name = "regression"
    target_type = "number"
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

    def script(self, ending: Ending, white: int | None, noise: float) -> str:
        return (
            "# The network's answer, times the deviation and plus the mean, is in your own units.\n"
            f"mean, deviation = {ending.target_scale!r}\n"
            'y = (data["targets"][:, None] - mean) / deviation'
        )

    def losses(self, answers: Feed, targets: np.ndarray | None) -> dict[str, float]:
        assert targets is not None
        return errors(answers["prediction"], targets)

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
        return {"value": f"predicted_{self.target}" if self.target else "prediction"}

    def in_words(self, prediction: Prediction, drawn: bool) -> tuple[str, str]:
        return f"{prediction['value']:,.5g}", ""


def errors(predicted: np.ndarray, true: np.ndarray) -> dict[str, float]:
    residuals = predicted.reshape(true.shape) - true.astype(float)
    squared, spread = np.square(residuals).mean(), true.var(dtype=float)
    r2 = 1 - squared / spread if spread else float(not squared)
    return {"loss": squared, "mae": np.abs(residuals).mean(), "rmse": np.sqrt(squared), "r2": r2}
