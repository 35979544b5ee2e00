from math import prod
from typing import Annotated

from pydantic import Field

from engine.base.settings import Unset, label_of
from engine.layers.base import Family, Layer, Remedy, Shape, ShapeError, show_shape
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


class PReLU(Layer):
    """A LeakyReLU that learns its slopes: one for each value, unless axes share them."""

    family = Family.ACTIVATION
    title = "PReLU"
    shared_axes: Annotated[tuple[Annotated[int, Field(ge=1)], ...] | None, Unset("None")] = Field(
        None, description="Axes with one slope along them. 1, 2 gives an image one for each channel"
    )

    def output_shape(self, inputs: list[Shape]) -> Shape:
        if (axis := max(self.shared_axes or (0,))) > len(inputs[0]):
            remedy = Remedy("Share no axes", change={"shared_axes": None})
            raise ShapeError(f"finds no axis {axis} in {show_shape(inputs[0])}", remedy)
        return inputs[0]

    def parameters(self, shape: Shape, output: Shape) -> int:
        shared = self.shared_axes or ()
        return prod(size for axis, size in enumerate(shape, 1) if axis not in shared)

    def summary(self) -> str:
        return f"shared along {', '.join(map(str, self.shared_axes))}" if self.shared_axes else ""
