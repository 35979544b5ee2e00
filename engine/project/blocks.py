"""Groups of layers that drop onto the canvas as one."""

from collections.abc import Callable

from engine.layers import Activation, Add, BatchNormalization, Conv2D, MaxPooling2D, Shape
from engine.project.document import Node
from engine.project.edits import Fragment, stack
from engine.project.schema import INPUT


def conv_block(shape: Shape, filters: int | None = None) -> Fragment:
    """Conv2D, batch normalisation, ReLU and max pool: twice the channels at half the size."""
    convolution = Conv2D(
        filters=filters or min(max(32, 2 * shape[-1]), 512), activation="linear", use_bias=False
    )
    return stack(convolution, BatchNormalization(), Activation(), MaxPooling2D())


def residual_block(shape: Shape) -> Fragment:
    """Two convolutions whose result is added to their input, which eases deep networks."""
    convolution = Conv2D(filters=min(shape[-1], 4096), activation="linear", use_bias=False)
    body = stack(convolution, BatchNormalization(), Activation(), convolution, BatchNormalization())
    return (
        *body,
        Node(id="sum", layer=Add(), inputs=(body[-1].id, INPUT)),
        Node(id="bend", layer=Activation(), inputs=("sum",)),
    )


BLOCKS: dict[str, Callable[[Shape], Fragment]] = {
    "Conv block": conv_block,
    "Residual block": residual_block,
}
