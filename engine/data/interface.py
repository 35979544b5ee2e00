"""What a model takes and what its answers mean. It travels in the ONNX file's metadata."""

import json
from collections.abc import Sequence
from math import prod
from typing import Any, Literal, Self

import numpy as np

from engine.base.settings import Settings
from engine.project.schema import Schema
from engine.project.signature import HasInputs, Input
from engine.tasks import TASKS, Task
from engine.tasks.base import Costs
from engine.tasks.intervals import COVERAGE

BACKGROUND_SIZE = 33
"""Odd, so that the midpoints of any fewer lie symmetrically among them."""


class Port(Settings):
    """One of the ONNX file's inputs."""

    name: str
    """The column's name."""
    input: str
    """The ONNX input's name: the same, unless that is taken."""
    type: str
    dtype: Literal["uint8", "float32", "float64", "object"]
    example: str = ""
    choices: tuple[str, ...] = ()
    percent: bool = False
    """The data wrote its numbers as 5%, and the model takes that as 5."""
    unit: str = ""
    complete: bool = False
    """No training sample lacked its number."""
    reach: tuple[float, float] | None = None
    """Round bounds, well beyond the data's. A value outside them is most likely a mistake."""
    background: tuple[float | str | None, ...] = ()
    """Equally likely values, which reasons compare a row with: rounded quantiles with None for
    missing, or categories by their shares. Each column has its own order, so they form no rows."""


class Interface(HasInputs):
    ports: tuple[Port, ...]
    source_schema: Schema
    labels: tuple[str, ...] = ()
    positive: int = 1
    """Which of two labels the threshold is about."""
    threshold: float | None = None
    costs: Costs | None = None
    interval_samples: int = 0
    """So many have calibrated its prediction interval. 0 if it has none."""
    one_at_a_time: bool = False
    run: str = ""

    @classmethod
    def of(
        cls, schema: Schema, shape: tuple[int, ...], ports: Sequence[Port], **traits: bool
    ) -> Self:
        """For a source with one input."""
        (name,) = schema.inputs
        described = Input(kind=schema.main.kind, shape=shape, **traits)
        return cls(inputs={name: described}, ports=tuple(ports), source_schema=schema)

    @property
    def target(self) -> str | None:
        return self.source_schema.target

    @property
    def task(self) -> Task:
        kind = TASKS[self.source_schema.task_name]
        has_interval = bool(self.interval_samples)
        return kind(
            self.labels, self.positive, self.threshold, self.target, self.costs, has_interval
        )

    @property
    def batch_size(self) -> int:
        """A model's inner values far outgrow its input, the more so with many classes or pixels."""
        if self.one_at_a_time:
            return 1
        most = 4096 if len(self.shape) == 1 else int(np.clip(50_000 // prod(self.shape), 8, 128))
        return min(most, 65_536 // (len(self.labels) or 1))

    def metadata(self) -> dict[str, str]:
        """For other programs, then everything for Convas itself. Examples stay out: they are data."""
        inputs = [
            each.model_dump(
                include={"name", "input", "type", "dtype", "unit"}, exclude_defaults=True
            )
            for each in self.ports
        ]
        public: dict[str, object] = {
            "labels": self.labels,
            "inputs": [_spelled_for_onnx(each) for each in inputs],
        }
        public |= {name: value for name in ("run", "target") if (value := getattr(self, name))}
        if self.threshold is not None:
            public |= {"threshold": self.threshold}
        if self.interval_samples:
            public |= {"coverage": COVERAGE}
        if len(self.labels) == 2:
            public |= {"positive": self.labels[self.positive]}
        private: dict[str, Any] = {
            "ports": {"__all__": {"example"}},
            "source_schema": {"file_name", "asked", "labels"},
        }
        own = self.model_dump_json(exclude=private)
        return {key: json.dumps(value) for key, value in public.items()} | {"convas": own}


def midpoints(parts: int, length: int) -> np.ndarray:
    """The places in the middle of so many equal parts of a sequence."""
    return (2 * np.arange(parts) + 1) * length // (2 * parts)


def _spelled_for_onnx(described: dict[str, str]) -> dict[str, str]:
    return described | {"dtype": described["dtype"].replace("object", "string")}
