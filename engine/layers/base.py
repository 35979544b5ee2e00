"""What every layer declares: its fields, shape rule, size and Keras call."""

import inspect
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, ClassVar

from pydantic import computed_field

from engine.base.settings import Settings
from engine.layers.calls import Call, differs_from_keras

Shape = tuple[int, ...]
"""The shape of one sample: no batch axis, channels last."""


class Family(Enum):
    CONVOLUTION = "Convolution"
    POOLING = "Pooling"
    DENSE = "Dense and recurrent"
    REGULARISE = "Regularise"
    ACTIVATION = "Activation"
    SHAPE = "Shape and merge"
    PRETRAINED = "Pretrained"


@dataclass(frozen=True)
class Remedy:
    """What would make a layer fit its input: a layer in front of it, or other settings."""

    label: str
    insert: "Layer | None" = None
    change: dict[str, Any] = field(default_factory=dict)


class ShapeError(Exception):
    """A layer cannot take its input. The message continues a sentence that names the layer."""

    def __init__(self, message: str, remedy: Remedy | None = None) -> None:
        super().__init__(message)
        self.remedy = remedy


class Layer(Settings):
    """A subclass is named as in Keras, and so are its fields. Its docstring is its help."""

    family: ClassVar[Family]
    title: ClassVar[str]
    merges: ClassVar[bool] = False
    positional: ClassVar[tuple[str, ...]] = ()
    """The fields that people pass to Keras without their names."""
    own_fields: ClassVar[tuple[str, ...]] = ()
    """The fields that are no argument of the Keras layer."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def kind(self) -> str:
        return type(self).__name__

    @classmethod
    def help(cls) -> str:
        return " ".join(inspect.cleandoc(cls.__doc__ or "").split())

    def output_shape(self, inputs: list[Shape]) -> Shape:
        return inputs[0]

    def parameters(self, shape: Shape, output: Shape) -> int:
        return 0

    def flops(self, shape: Shape, output: Shape) -> int:
        """Multiplications and additions with weights, for one sample."""
        return 0

    def summary(self) -> str:
        """The settings that matter most, for the layer's card."""
        return ""

    def calls(self) -> list[Call]:
        """The Keras layers that do this layer's work, in order."""
        values = tuple(getattr(self, name) for name in self.positional)
        return [Call(f"layers.{self.kind}", values, self.keywords())]

    def calls_on(self, shape: Shape) -> list[Call]:
        """For the rare layer whose call depends on its input."""
        return self.calls()

    def keywords(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in self
            if name not in self.positional + self.own_fields
            and differs_from_keras(self.kind, name, value)
        }


def show_shape(shape: Shape) -> str:
    return " × ".join(f"{size:,}" for size in shape)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def joined(*parts: str) -> str:
    return " · ".join(part for part in parts if part)
