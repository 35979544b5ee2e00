from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from engine.base.settings import MORE
from engine.layers.base import Family, Layer, Shape
from engine.layers.fields import Sizes, Spatial, collapse, per_axis

Margin = Annotated[int, Field(ge=0, le=1024)]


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
    padding: Annotated[Margin | tuple[Margin, Margin], BeforeValidator(collapse)] = Field(
        1, description="Rows added above and below, and columns on each side"
    )

    def output_shape(self, inputs: list[Shape]) -> Shape:
        axes = zip(self.extent(inputs[0]), per_axis(self.padding, 2), strict=True)
        return (*(size + 2 * margin for size, margin in axes), inputs[0][-1])

    def summary(self) -> str:
        return self.show(self.padding)


class Rescaling(Layer):
    """Multiplies every value by a fixed number. Convas already scales its data by itself."""

    family = Family.SHAPE
    title = "Rescaling"
    positional = ("scale",)
    scale: float = Field(2.0, description="What each value is multiplied by")
    offset: Annotated[float, MORE] = Field(0.0, description="What is added afterwards")

    def summary(self) -> str:
        return f"× {self.scale:.4g}" + (f" {self.offset:+g}" if self.offset else "")
