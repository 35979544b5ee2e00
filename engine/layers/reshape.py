from math import prod
from typing import Annotated

from pydantic import Field

from engine.layers.base import Family, Layer, Remedy, Shape, ShapeError, show_shape


class Flatten(Layer):
    """Lays all values out in one row, as Dense needs them."""

    family = Family.SHAPE
    title = "Flatten"

    def output_shape(self, inputs: list[Shape]) -> Shape:
        return (prod(inputs[0]),)


class Reshape(Layer):
    """Arranges the same values in another shape."""

    family = Family.SHAPE
    title = "Reshape"
    positional = ("target_shape",)
    target_shape: tuple[Annotated[int, Field(ge=-1)], ...] = Field(
        (-1, 1), min_length=1, max_length=3, description="The new sizes; -1 stands for the rest"
    )

    def output_shape(self, inputs: list[Shape]) -> Shape:
        total, known = prod(inputs[0]), abs(prod(self.target_shape)) or 1
        shape = tuple(total // known if size == -1 else size for size in self.target_shape)
        if prod(shape) != total or self.target_shape.count(-1) > 1:
            raise ShapeError(
                f"cannot arrange {total:,} values as {show_shape(self.target_shape)}",
                Remedy("Keep the input's shape", change={"target_shape": inputs[0]}),
            )
        return shape

    def summary(self) -> str:
        return show_shape(self.target_shape)
