from typing import Annotated, Literal

from pydantic import Field

from engine.base.settings import MORE, Unset
from engine.layers.base import Family, Shape, ShapeError, joined, show_shape
from engine.layers.fields import Sizes, Spatial, per_axis


class Pooling(Spatial):
    family = Family.POOLING
    positional = ("pool_size",)

    pool_size: Sizes = Field(2, description="The size of each patch")
    strides: Annotated[Sizes | None, MORE, Unset("Pool size")] = Field(
        None, description="How far the patch moves each step"
    )
    padding: Annotated[Literal["valid", "same"], MORE] = Field(
        "valid", description="Valid drops a leftover edge; same keeps it"
    )

    def output_shape(self, inputs: list[Shape]) -> Shape:
        shape, window = inputs[0], per_axis(self.pool_size, self.rank)
        too_small = any(size < span for size, span in zip(self.extent(shape), window, strict=True))
        if too_small and self.padding == "valid":
            raise ShapeError(f"would pool its input away: only {show_shape(shape[:-1])} is left")
        return (*self.slide(shape, window, self.strides or window, self.padding), shape[-1])

    def summary(self) -> str:
        return joined(self.show(self.pool_size), f"stride {self.strides}" if self.strides else "")


class MaxPooling2D(Pooling):
    """Shrinks the image by keeping the strongest value of each patch."""

    title = "Max pool"


class AveragePooling2D(Pooling):
    """Shrinks the image by averaging each patch."""

    title = "Average pool"


class MaxPooling1D(Pooling):
    """Shortens a series by keeping the strongest value of each stretch."""

    title = "Max pool 1D"
    rank = 1


class AveragePooling1D(Pooling):
    """Shortens a series by averaging each stretch."""

    title = "Average pool 1D"
    rank = 1


class GlobalPooling(Spatial):
    family = Family.POOLING

    keepdims: Annotated[bool, MORE] = Field(
        False, title="Keep axes", description="Leave the pooled axes at size 1, as a gate needs"
    )

    def output_shape(self, inputs: list[Shape]) -> Shape:
        pooled = (1,) * len(self.extent(inputs[0]))
        return (*pooled, inputs[0][-1]) if self.keepdims else inputs[0][-1:]


class GlobalAveragePooling2D(GlobalPooling):
    """Averages each channel over the whole image: a light alternative to Flatten."""

    title = "Global average pool"


class GlobalMaxPooling2D(GlobalPooling):
    """Keeps each channel's strongest value in the whole image."""

    title = "Global max pool"


class GlobalAveragePooling1D(GlobalPooling):
    """Averages each channel over the whole series."""

    title = "Global average pool 1D"
    rank = 1


class GlobalMaxPooling1D(GlobalPooling):
    """Keeps each channel's strongest value in the whole series."""

    title = "Global max pool 1D"
    rank = 1
