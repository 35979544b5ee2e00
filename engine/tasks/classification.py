"""Which of some classes a sample belongs to."""

import warnings
from collections.abc import Callable

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import linear_model
from engine.layers.base import Shape, count
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.runner import Feed
from engine.tasks.base import DIGITS, Ending, Given, Loss, Prediction, Task, Tuning

TINY = 1e-7


class Classification(Task):
    name = "classification"
    target_type = "category"
    classifies = True
    metric = "accuracy"
    rivals = {"majority": "always answering the training set's commonest class"}

    @property
    def has_positive(self) -> bool:
        return len(self.labels) == 2

    @property
    def has_threshold(self) -> bool:
        return len(self.labels) == 2

    def check(self) -> None:
        if len(self.labels) < 2:
            where = f" in the column {self.target}" if self.target else ""
            raise InputError(
                f"All samples are of one class{where}, {self.labels[0]}. A classifier needs two."
            )
        if self.has_threshold and (self.threshold or 0) > 1:
            raise InputError("The threshold of a classifier must lie between 0 and 1.")

    def outputs(self, input_shape: Shape) -> list[Shape]:
        return [(1,), (2,)] if len(self.labels) == 2 else [(len(self.labels),)]

    def needs(self, input_shape: Shape) -> str:
        return f"one value for each of {count(len(self.labels), 'class')}"

    def activation(self, units: int, pixels: bool) -> str:
        return "sigmoid" if units == 1 else "softmax"

    def loss(self, shape: Shape | None, activation: str, pixels: bool) -> Loss:
        yes_or_no = shape == (1,) or activation == "sigmoid"
        return "binary_crossentropy" if yes_or_no else "categorical_crossentropy"

    def chance_loss(self, loss: Loss, shape: Shape, typical: np.ndarray) -> float | None:
        shares, one_choice = typical[typical > 0], loss == self.loss(shape, "softmax", False)
        return float(-(shares * np.log(shares)).sum()) if one_choice else None

    def answer(self, g: Builder, output: str, ending: Ending) -> None:
        logits = g.Div(g.Clip(_logits(g, output, ending), -1e30, 1e30), float(ending.temperature))
        g.output("probabilities", g.Softmax(logits), np.float32, ["batch", len(self.labels)])

    def tune(self, answers: Callable[[], Feed], targets: np.ndarray | None) -> Tuning:
        temperature = 1.0 if targets is None else _temperature(answers()["probabilities"], targets)
        return Tuning(0.5 if self.has_threshold else None, temperature)

    def ports(self) -> dict[str, str]:
        return {
            "probabilities": f"One for each of {len(self.labels):,} labels",
            "familiar": "False for what is unlike the training data",
        }

    def snippet(self) -> list[str]:
        best, positive = "probabilities[0].argmax()", self.positive
        if self.threshold not in (None, 0.5):
            best = f"{positive} if probabilities[0, {positive}] >= {self.threshold} else {1 - positive}"
        return [
            'probabilities, familiar = model.run(["probabilities", "familiar"], inputs)',
            'labels = json.loads(model.get_modelmeta().custom_metadata_map["labels"])',
            f"best = {best}",
            "print(labels[best], probabilities[0, best], familiar[0])",
        ]

    def script(self, ending: Ending, white: int | None, noise: float) -> str:
        targets = 'keras.utils.to_categorical(data["targets"], len(classes))'
        targets = 'data["targets"].astype("float32")[:, None]' if ending.shape == (1,) else targets
        return f"classes = {list(self.labels)!r}\ny = {targets}"

    def losses(self, answers: Feed, targets: np.ndarray | None) -> dict[str, float]:
        assert targets is not None
        of_the_truth = answers["probabilities"][np.arange(len(targets)), targets]
        return {"loss": -np.log(np.maximum(of_the_truth, TINY), dtype=float).mean()}

    def scores(self, answers: Feed) -> np.ndarray:
        return answers["probabilities"]

    def predicted(self, answers: Feed) -> np.ndarray:
        if self.has_threshold and self.threshold not in (None, 0.5):
            chosen = answers["probabilities"][:, self.positive] >= self.threshold
            return np.where(chosen, self.positive, 1 - self.positive)
        return answers["probabilities"].argmax(1)

    def typical(self, training: Given) -> np.ndarray:
        assert training.targets is not None
        return np.bincount(training.targets, minlength=len(self.labels)) / training.size

    def baselines(self, typical: np.ndarray | None, given: Given) -> dict[str, Feed]:
        if typical is None:
            return {}
        return {"majority": {"probabilities": np.tile(typical.astype(np.float32), (given.size, 1))}}

    def fit_linear(self, training: Given, every: int) -> tuple[np.ndarray, np.ndarray] | None:
        assert training.targets is not None
        features, targets = training.features(every).astype(float), training.targets[::every]
        if len(np.unique(targets)) < 2:
            return None
        with warnings.catch_warnings(action="ignore"):
            model = linear_model.LogisticRegression(max_iter=200).fit(features, targets)
        weights = np.zeros((features.shape[1], len(self.labels)))
        bias = np.full(len(self.labels), -50.0)
        bias[model.classes_] = 0
        fitted = model.classes_[-len(model.coef_) :]  # of two classes, only the second has weights
        weights[:, fitted], bias[fitted] = model.coef_.T, model.intercept_
        return weights, bias

    def linear_answers(self, sums: np.ndarray) -> Feed:
        odds = np.exp(sums - sums.max(1, keepdims=True))
        return {"probabilities": odds / odds.sum(1, keepdims=True)}

    def headings(self) -> dict[str, str]:
        return {name: name for name in ("label", "confidence", "familiar")}

    def predictions(self, answers: Feed) -> list[Prediction]:
        columns = (self.predicted(answers), answers["familiar"], answers["probabilities"])
        return [
            {
                "label": self.labels[best],
                "confidence": probabilities[best],
                "familiar": familiar,
                "probabilities": dict(zip(self.labels, probabilities, strict=True)),
            }
            for best, familiar, probabilities in zip(*(c.tolist() for c in columns), strict=True)
        ]

    def quantities(self) -> tuple[str, ...]:
        return tuple(f"probability of {label}" for label in self.labels[self._measured])

    def measure(self, answers: Feed) -> np.ndarray:
        return answers["probabilities"][:, self._measured]

    @property
    def _measured(self) -> slice:
        """Of two classes only the positive one, so that a sign means the same in every row."""
        return slice(self.positive, self.positive + 1) if self.has_positive else slice(None)

    def in_words(self, prediction: Prediction, drawn: bool) -> tuple[str, str]:
        if prediction["familiar"]:
            return prediction["label"], f"{min(prediction['confidence'], 0.999):.1%} sure"
        digits = drawn and self.labels == DIGITS
        doubt = "That is not a digit" if digits else "Unlike my training data"
        return "?", f"{doubt}. Nearest: {prediction['label']}"


def _logits(g: Builder, output: str, ending: Ending) -> str:
    """One for each class.

    Near 0 and 1 a sigmoid's output is only rounding, which a temperature would blow up to whole
    percents. So the logits are taken from before the activation, wherever that can be done.
    """
    shape, (operator, before) = ending.shape, ending.last_operator
    if ending.gives_logits:
        logits = output
    elif operator in (("Sigmoid",) if shape == (1,) else ("Sigmoid", "Softmax")):
        logits = g.input(before, np.float32, ["batch", *shape])
        if operator == "Sigmoid" and shape != (1,):
            return g.Neg(g.Softplus(g.Neg(logits)))
    else:
        if shape == (1,):
            second = g.Clip(output, 0.0, 1.0)
            output = g.Concat(g.Sub(1.0, second), second, axis=1)
        return g.Log(g.Max(output, 1e-30))
    return g.Pad(logits, [0, 1, 0, 0]) if shape == (1,) else logits


def _temperature(probabilities: np.ndarray, targets: np.ndarray) -> float:
    """Temperature scaling, so that “90% sure” is right nine times in ten.

    With few mistakes to learn from, the best fit is noise, so it is then held near 1.
    """
    answered = np.isfinite(probabilities).all(1)
    logits = np.log(np.maximum(probabilities[answered], 1e-30), dtype=float)
    true = logits[np.arange(len(logits)), targets[answered]]

    def cost(temperature: float) -> float:
        surprise = np.logaddexp.reduce(logits / temperature, axis=1) - true / temperature
        return float(surprise.sum() + 5 * np.log(temperature) ** 2)

    return float(min(np.geomspace(0.25, 4, 41), key=cost))
