from math import prod
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from engine.base.settings import MORE
from engine.layers.base import Family, Remedy, Shape, ShapeError, count, joined
from engine.layers.fields import ACTIVATION_HELP, ActivationName, Sizes, Spatial, Weighted, per_axis

Filters = Annotated[int, Field(ge=1, le=65_536, description="How many patterns to look for")]
DepthMultiplier = Annotated[int, Field(ge=1, le=64, description="Filters for each input channel")]


class Convolution(Spatial, Weighted):
    family = Family.CONVOLUTION
    positional: ClassVar[tuple[str, ...]] = ("filters", "kernel_size")

    kernel_size: Sizes = Field(3, description="The size of each filter's window")
    padding: Literal["same", "valid"] = Field(
        "same", description="Same pads the edges to keep the size; valid lets it shrink"
    )
    activation: ActivationName = Field("relu", description=ACTIVATION_HELP)
    strides: Annotated[Sizes, MORE] = Field(1, description="How far the window moves each step")
    dilation_rate: Annotated[Sizes, MORE] = Field(
        1, description="Spreads the window out, to see farther with the same weights"
    )

    def channels(self, shape: Shape) -> int:
        return int(dict(self)["filters"])

    def window(self) -> Shape:
        """The kernel's reach, with dilation."""
        if self.strides != 1 and self.dilation_rate != 1:
            remedy = Remedy("Remove the dilation", change={"dilation_rate": 1})
            raise ShapeError("cannot have both strides and dilation", remedy)
        sizes, rates = (
            per_axis(self.kernel_size, self.rank),
            per_axis(self.dilation_rate, self.rank),
        )
        return tuple((size - 1) * rate + 1 for size, rate in zip(sizes, rates, strict=True))

    def area(self) -> int:
        return prod(per_axis(self.kernel_size, self.rank))

    def output_shape(self, inputs: list[Shape]) -> Shape:
        extent = self.slide(inputs[0], self.window(), self.strides, self.padding)
        return (*extent, self.channels(inputs[0]))

    def kernel_weights(self, shape: Shape, output: Shape) -> int:
        return self.area() * shape[-1] * output[-1]

    def summary(self) -> str:
        filters = dict(self).get("filters")
        return joined(
            count(filters, "filter") if filters else "",
            self.show(self.kernel_size),
            "" if self.strides == 1 else f"stride {self.strides}",
            self.activation_label(),
        )


class Conv2D(Convolution):
    """Slides small filters over the image to find local patterns."""

    title = "Conv2D"
    filters: Filters = 32


class Conv1D(Convolution):
    """Slides small filters along a series to find local patterns."""

    title = "Conv1D"
    rank = 1
    filters: Filters = 32
    padding: Literal["same", "valid", "causal"] = Field(  # type: ignore[assignment]
        "same", description="Same keeps the length; valid shrinks it; causal looks only backwards"
    )


class PerChannel(Convolution):
    depth_multiplier: Annotated[DepthMultiplier, MORE] = 1

    def window(self) -> Shape:
        if isinstance(self.strides, tuple):
            remedy = Remedy("Use equal strides", change={"strides": max(self.strides)})
            raise ShapeError("needs the same stride down and across", remedy)
        return super().window()


class SeparableConv2D(PerChannel):
    """Filters each channel alone, then mixes them: like Conv2D, with far fewer weights."""

    title = "Separable Conv2D"
    kernels = ("depthwise", "pointwise")
    filters: Filters = 32

    def kernel_weights(self, shape: Shape, output: Shape) -> int:
        return shape[-1] * self.depth_multiplier * (self.area() + self.filters)


class DepthwiseConv2D(PerChannel):
    """Filters each channel alone, without mixing channels."""

    title = "Depthwise Conv2D"
    positional = ("kernel_size",)
    kernels = ("depthwise",)

    def channels(self, shape: Shape) -> int:
        return shape[-1] * self.depth_multiplier

    def kernel_weights(self, shape: Shape, output: Shape) -> int:
        return self.area() * output[-1]


class Conv2DTranspose(Convolution):
    """Learns to enlarge an image: a stride of 2 doubles its height and width."""

    title = "Transposed Conv2D"
    filters: Filters = 32
    strides: Sizes = Field(2, description="How many times larger the image becomes")

    def output_shape(self, inputs: list[Shape]) -> Shape:
        axes = zip(self.extent(inputs[0]), per_axis(self.strides, 2), self.window(), strict=True)
        valid = self.padding == "valid"
        return (*(n * step + valid * max(span - step, 0) for n, step, span in axes), self.filters)

    def flops(self, shape: Shape, output: Shape) -> int:
        return 2 * self.kernel_weights(shape, output) * prod(shape[:-1])
