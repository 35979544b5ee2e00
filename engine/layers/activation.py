from math import prod

from pydantic import Field

from engine.base.settings import label_of
from engine.layers.base import Family, Layer, Shape
from engine.layers.calls import Call
from engine.layers.fields import ACTIVATION_HELP, ActivationName


class Activation(Layer):
    """An activation on its own, such as after a normalisation or a merge."""

    family = Family.ACTIVATION
    title = "Activation"
    positional = ("activation",)
    activation: ActivationName = Field("relu", description=ACTIVATION_HELP)

    def parameters(self, shape: Shape, output: Shape) -> int:
        return prod(shape) if self.activation == "prelu" else 0

    def summary(self) -> str:
        return label_of(self.activation)

    def calls(self) -> list[Call]:
        return [Call("layers.PReLU")] if self.activation == "prelu" else super().calls()


class LeakyReLU(Layer):
    """A ReLU that lets a chosen share of negative values through, so that no unit dies."""

    family = Family.ACTIVATION
    title = "LeakyReLU"
    negative_slope: float = Field(0.3, ge=0, le=1, description="Share that passes below zero")

    def summary(self) -> str:
        return f"slope {self.negative_slope:g}"
