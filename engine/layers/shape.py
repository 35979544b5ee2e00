from math import sqrt
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from engine.layers.base import Family, Layer, Remedy, Shape, ShapeError, count
from engine.layers.calls import Call
from engine.layers.fields import Sizes, Spatial, collapse, per_axis

Margin = Annotated[int, Field(ge=0, le=1024)]
Margins = Margin | tuple[Margin, Margin] | tuple[Margin, Margin, Margin, Margin]
SMALLEST_DEVIATION = 1e-7
"""Keras's epsilon, which a constant channel is divided by."""


class UpSampling2D(Spatial):
    """Enlarges an image by repeating or blending its pixels."""

    family = Family.SHAPE
    title = "Upsampling"
    positional = ("size",)
    size: Sizes = Field(2, description="How many times larger the image becomes")
    interpolation: Literal["nearest", "bilinear"] = Field(
        "nearest", description="Nearest repeats pixels; bilinear blends them"
    )

    def output_shape(self, inputs: list[Shape]) -> Shape:
        axes = zip(self.extent(inputs[0]), per_axis(self.size, 2), strict=True)
        return (*(size * factor for size, factor in axes), inputs[0][-1])

    def summary(self) -> str:
        return self.show(self.size)


class ZeroPadding2D(Spatial):
    """Adds a border of zeros around an image."""

    family = Family.SHAPE
    title = "Zero padding"
    positional = ("padding",)
    padding: Annotated[Margins, BeforeValidator(collapse)] = Field(
        1, description="Rows and columns added on each side. Four are top, bottom, left and right"
    )

    def margins(self) -> tuple[Shape, Shape]:
        """Before and after, for each axis."""
        sizes = per_axis(self.padding, 2)
        return (sizes[:2], sizes[2:]) if len(sizes) == 4 else (sizes[:1] * 2, sizes[1:] * 2)

    def output_shape(self, inputs: list[Shape]) -> Shape:
        axes = zip(self.extent(inputs[0]), self.margins(), strict=True)
        return (*(size + sum(margins) for size, margins in axes), inputs[0][-1])

    def summary(self) -> str:
        sizes = per_axis(self.padding, 2)
        return ", ".join(map(str, sizes)) if len(sizes) == 4 else self.show(sizes)

    def calls(self) -> list[Call]:
        uneven = len(per_axis(self.padding, 2)) == 4
        return [Call("layers.ZeroPadding2D", (self.margins(),))] if uneven else super().calls()


class Rescaling(Layer):
    """Multiplies every value by a fixed number. Convas already scales its data by itself."""

    family = Family.SHAPE
    title = "Rescaling"
    positional = ("scale",)
    scale: float = Field(2.0, description="What each value is multiplied by")
    offset: float = Field(0.0, description="What is added afterwards")

    def summary(self) -> str:
        return f"× {self.scale:.4g}" + (f" {self.offset:+g}" if self.offset else "")


class Normalization(Layer):
    """Standardises each channel by a fixed mean and variance, as imported models often do."""

    family = Family.SHAPE
    title = "Normalisation"
    mean: tuple[float, ...] = Field(
        (0.0,), min_length=1, description="What is subtracted: one value, or one for each channel"
    )
    variance: tuple[Annotated[float, Field(ge=0)], ...] = Field(
        (1.0,), min_length=1, description="Values are then divided by its square root"
    )

    def output_shape(self, inputs: list[Shape]) -> Shape:
        channels = inputs[0][-1]
        if others := {len(self.mean), len(self.variance)} - {1, channels}:
            raise ShapeError(
                f"has values for {max(others)} channels but gets {count(channels, 'channel')}",
                Remedy("Reset its values", change=dict(Normalization())),
            )
        return inputs[0]

    def calls(self) -> list[Call]:
        """Keras's own layer has no ONNX form. In one step, a small variance would lose digits."""
        factors = [1 / max(sqrt(each), SMALLEST_DEVIATION) for each in self.variance]
        return [
            Call("layers.Rescaling", (1.0,), {"offset": [-each for each in self.mean]}),
            Call("layers.Rescaling", (factors,)),
        ]
