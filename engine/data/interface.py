"""What a model takes and what its answers mean. It travels in the ONNX file's metadata."""

import json
from math import prod
from typing import Literal

import numpy as np

from engine.base.settings import Settings
from engine.project.data import Kind, TableReading, Task


class ModelInput(Settings):
    name: str
    """The column's name."""
    input: str
    """The ONNX input's name: the same, unless that is taken."""
    type: Literal["image", "series", "number", "category", "date"]
    dtype: Literal["uint8", "float32", "float64", "object"]
    example: str = ""
    choices: tuple[str, ...] = ()
    percent: bool = False
    """The data wrote its numbers as 5%, and the model takes that as 5."""
    reach: tuple[float, float] | None = None
    """Round bounds, well beyond the data's. A value outside them is most likely a mistake."""


IMAGE_INPUT = ModelInput(name="image", input="image", type="image", dtype="uint8")
SERIES_INPUT = ModelInput(name="series", input="series", type="series", dtype="float32")


class Interface(Settings):
    kind: Kind
    task: Task
    shape: tuple[int, ...]
    inputs: tuple[ModelInput, ...]
    labels: tuple[str, ...] = ()
    positive: int = 1
    """Which of two labels the threshold is about."""
    threshold: float | None = None
    drawn: bool = False
    one_at_a_time: bool = False
    target: str | None = None
    table_columns: tuple[str, ...] = ()
    """All columns of the table that was trained on, to name those of a file without a header."""
    value_columns: tuple[str, ...] = ()
    """The columns that hold a row's pixels or series, or a forecast's channels."""
    date_column: str | None = None
    reading: TableReading = TableReading()
    """Settles what a small file leaves open, such as 01/02/2024."""
    run: str = ""

    @property
    def batch_size(self) -> int:
        """A model's inner values far outgrow its input, the more so with many classes or pixels."""
        if self.one_at_a_time:
            return 1
        most = 4096 if self.kind == "table" else int(np.clip(50_000 // prod(self.shape), 8, 128))
        return min(most, 65_536 // (len(self.labels) or 1))

    def best_labels(self, probabilities: np.ndarray) -> np.ndarray:
        if len(self.labels) == 2 and self.threshold not in (None, 0.5):
            chosen = probabilities[:, self.positive] >= self.threshold
            return np.where(chosen, self.positive, 1 - self.positive)
        return probabilities.argmax(1)

    def metadata(self) -> dict[str, str]:
        """For other programs, then everything for Convas itself. Examples stay out: they are data."""
        inputs = [
            each.model_dump(include={"name", "input", "type", "dtype"}) for each in self.inputs
        ]
        public: dict[str, object] = {
            "labels": self.labels,
            "inputs": [_spelled_for_onnx(each) for each in inputs],
        }
        public |= {name: value for name in ("run", "target") if (value := getattr(self, name))}
        if self.threshold is not None:
            public |= {"threshold": self.threshold}
        if len(self.labels) == 2:
            public |= {"positive": self.labels[self.positive]}
        own = self.model_dump_json(exclude={"inputs": {"__all__": {"example"}}})
        return {key: json.dumps(value) for key, value in public.items()} | {"convas": own}


def _spelled_for_onnx(described: dict[str, str]) -> dict[str, str]:
    return described | {"dtype": described["dtype"].replace("object", "string")}
