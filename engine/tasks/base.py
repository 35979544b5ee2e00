"""What every task declares: targets, head, loss, ONNX outputs, scores, baselines and predictions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from engine.layers.base import Shape
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.runner import Feed
from engine.tasks.intervals import Interval

Loss = Literal["categorical_crossentropy", "binary_crossentropy", "mse", "mae", "huber"]
Prediction = dict[str, Any]
Scale = tuple[float, float]
"""A mean and a deviation."""
Costs = tuple[float, float]
"""Of a false positive and of a false negative."""
DIGITS = tuple("0123456789")
THRESHOLD = "answer/threshold"
"""The constant that holds the threshold, in a model that applies it by itself."""


class Ending(NamedTuple):
    """What an answer's graph must know of the network and its data."""

    shape: Shape
    gives_logits: bool
    input_mean: tuple[float, ...]
    input_deviation: tuple[float, ...]
    target_scale: Scale
    temperature: float = 1.0
    last_operator: tuple[str, str] = ("", "")
    """The network's last ONNX operator and its input, where they are known."""
    interval: Interval | None = None


class Tuning(NamedTuple):
    """What is set on held-out samples after training."""

    threshold: float | None = None
    temperature: float = 1.0


class Given(NamedTuple):
    """Some samples, as a baseline may look at them."""

    size: int
    targets: np.ndarray | None
    features: Callable[[int], np.ndarray]
    """Takes n, and gives every n-th sample as the network sees it."""
    raw: Callable[[], Iterator[Feed]]
    noisy: np.ndarray | None = None


@dataclass(frozen=True)
class Task(ABC):
    """The class is a kind of answer. An instance also knows one model's classes and threshold."""

    labels: tuple[str, ...] = ()
    positive: int = 1
    threshold: float | None = None
    target: str | None = None
    costs: Costs | None = None
    has_interval: bool = False

    name: ClassVar[str]
    target_type: ClassVar[Literal["category", "number"] | None] = None
    """How a target is read. None ignores it."""
    classifies: ClassVar[bool] = False
    """The network chooses among the classes."""
    reconstructs: ClassVar[bool] = False
    """The network rebuilds its input, so it needs no target."""
    corrupts: ClassVar[bool] = False
    """The network is given its input with noise."""
    in_time: ClassVar[bool] = False
    """Samples are windows in time, and the latest are held out."""
    takes_interval: ClassVar[bool] = False
    """Its models get a prediction interval, where there is a validation set to calibrate it on."""
    settings: ClassVar[tuple[str, ...]] = ()
    """The data settings that only it uses."""
    metric: ClassVar[str] = "loss"
    """What a study ranks by."""
    error: ClassVar[str] = "rmse"
    """The score that says how far off it is, where it has one."""
    rivals: ClassVar[dict[str, str]] = {}
    """Its baselines by name, in words."""
    rival_metrics: ClassVar[tuple[str, ...]] = ()
    """The scores that mean something for a baseline, if not all do."""

    # Targets

    @property
    def has_positive(self) -> bool:
        return False

    @property
    def has_threshold(self) -> bool:
        return False

    def check(self) -> None:  # noqa: B027
        """Raises InputError for classes or a threshold that it cannot work with."""

    def remark(self) -> str:
        """What the audit should say of its classes."""
        return ""

    def learns_from(self, targets: np.ndarray) -> np.ndarray:
        """Which samples with these targets the loss should fall on."""
        return np.ones(len(targets), bool)

    # The head and the loss

    @abstractmethod
    def outputs(self, input_shape: Shape) -> list[Shape]:
        """The shapes that a network may end in, the usual one first."""

    @abstractmethod
    def needs(self, input_shape: Shape) -> str:
        """That shape, in words."""

    def activation(self, units: int, pixels: bool) -> str:
        """Of the last layer. `pixels` says that the input runs from 0 to 1."""
        return "linear"

    def loss(self, shape: Shape | None, activation: str, pixels: bool) -> Loss:
        return "mse"

    def chance_loss(self, loss: Loss, shape: Shape, typical: np.ndarray) -> float | None:
        """Of always giving one answer. `typical` holds the classes' shares, or the targets."""
        return None

    # The exported model

    @abstractmethod
    def answer(self, g: Builder, output: str, ending: Ending) -> None:
        """Adds the ONNX outputs, from the network's last layer."""

    def tune(self, answers: Callable[[], Feed], targets: np.ndarray | None) -> Tuning:
        return Tuning()

    def ports(self) -> dict[str, str]:
        """What each ONNX output holds."""
        return {"prediction": "In your own units"}

    def snippet(self) -> list[str]:
        """Lines that run `model` on `inputs`, and print the answer."""
        return ['print(model.run(["prediction"], inputs)[0][0])']

    @abstractmethod
    def script(self, ending: Ending, white: int | None, noise: float) -> str:
        """Code that makes `y`. `white` is the brightest input, for pixels."""

    # Scores

    @abstractmethod
    def losses(self, answers: Feed, targets: np.ndarray | None) -> dict[str, float]:
        """Its loss, and any other scores that are not about classes."""

    def scored_classes(self) -> tuple[tuple[str, ...], int]:
        """The classes that answers are counted in, and the positive one."""
        return self.labels, self.positive

    def truth(self, targets: np.ndarray) -> np.ndarray:
        return targets

    def scores(self, answers: Feed) -> np.ndarray:
        """For each sample, a column for each scored class: higher is likelier."""
        return np.zeros((len(next(iter(answers.values()))), 0))

    def predicted(self, answers: Feed) -> np.ndarray:
        """In the form of `truth`."""
        return answers["prediction"]

    # Baselines

    def typical(self, training: Given) -> np.ndarray:
        """What its trivial answer is made from."""
        return np.zeros(())

    @abstractmethod
    def baselines(self, typical: np.ndarray | None, given: Given) -> dict[str, Feed]:
        """Each one's answers. `typical` is None if the training data is gone."""

    def fit_linear(self, training: Given, every: int) -> tuple[np.ndarray, np.ndarray] | None:
        """The weights and bias of a linear model, on every n-th sample."""
        return None

    def linear_answers(self, sums: np.ndarray) -> Feed:
        return {"prediction": sums}

    # Predictions

    def headings(self) -> dict[str, str]:
        """The keys that every prediction has, and their columns' names in a file."""
        return {"value": "prediction"}

    def predictions(self, answers: Feed) -> list[Prediction]:
        return [{"value": value} for value in answers["prediction"].tolist()]

    def quantities(self) -> tuple[str, ...]:
        """The numbers that columns have effects on."""
        return (f"predicted {self.target or 'value'}",)

    def measure(self, answers: Feed) -> np.ndarray:
        """For each sample, a column for each of those."""
        return answers["prediction"][:, None]

    def caption(self) -> str:
        """Above an answer."""
        return f"Predicted {self.target}" if self.target and not self.reconstructs else ""

    @abstractmethod
    def in_words(self, prediction: Prediction, drawn: bool) -> tuple[str, str]:
        """The answer, and a line below it."""
