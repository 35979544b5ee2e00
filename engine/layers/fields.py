"""Fields that several families of layers share."""

from math import prod
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from engine.base.settings import MORE, label_of
from engine.layers.base import Layer, Remedy, Shape, ShapeError, show_shape
from engine.layers.calls import Call
from engine.layers.reshape import Reshape

ActivationName = Literal[
    "linear", "relu", "relu6", "leaky_relu", "prelu", "elu", "selu", "gelu", "silu", "hard_silu",
    "sigmoid", "hard_sigmoid", "tanh", "softmax",
]  # fmt: skip
InitializerName = Literal[
    "glorot_uniform", "glorot_normal", "he_uniform", "he_normal", "lecun_uniform", "lecun_normal",
    "orthogonal", "random_normal", "random_uniform", "zeros",
]  # fmt: skip
ACTIVATION_HELP = "The bend after the weights, which lets the network learn more than lines"
LARGEST_WINDOW = 1024


def collapse(value: Any) -> Any:
    """(3, 3) is written 3, as in Keras."""
    if isinstance(value, list | tuple) and value and all(each == value[0] for each in value):
        return collapse(value[0])
    return value


def _in_range(value: int | tuple[int, int]) -> int | tuple[int, int]:
    if not all(1 <= size <= LARGEST_WINDOW for size in per_axis(value, 2)):
        raise ValueError(f"must be between 1 and {LARGEST_WINDOW}")
    return value


Sizes = Annotated[int | tuple[int, int], BeforeValidator(collapse), AfterValidator(_in_range)]
"""One size for every axis, or height and width."""


def per_axis(value: int | tuple[int, ...], rank: int) -> tuple[int, ...]:
    return (value,) * rank if isinstance(value, int) else value


class Spatial(Layer):
    """Works along a series (rank 1) or across an image (rank 2)."""

    rank: ClassVar[int] = 2

    @model_validator(mode="after")
    def _one_size_per_axis(self) -> Self:
        if self.rank == 1 and any(isinstance(value, tuple) for _, value in self):
            raise ValueError("a 1D layer takes one size, not two")
        return self

    def extent(self, shape: Shape) -> Shape:
        """The input's steps, or its height and width."""
        require_rank(shape, self.rank + 1)
        return shape[:-1]

    def show(self, sizes: int | tuple[int, ...]) -> str:
        return "×".join(map(str, per_axis(sizes, self.rank)))

    def slide(
        self, shape: Shape, window: Shape, strides: int | tuple[int, ...], padding: str
    ) -> Shape:
        """How many places a window takes along each axis."""
        extent = self.extent(shape)
        if padding == "valid":
            extent = tuple(size - span + 1 for size, span in zip(extent, window, strict=True))
        if min(extent) < 1:
            raise ShapeError(
                f"needs at least {show_shape(window)} but only {show_shape(shape[:-1])} is left",
                Remedy("Use same padding", change={"padding": "same"}),
            )
        steps = per_axis(strides, self.rank)
        return tuple(-(-size // step) for size, step in zip(extent, steps, strict=True))


def require_rank(shape: Shape, rank: int) -> None:
    if len(shape) == rank:
        return
    wanted = "an image (height × width × channels)" if rank == 3 else "a series (steps × channels)"
    side = round(shape[0] ** 0.5)
    if len(shape) == 1 and rank == 3 and side * side == shape[0]:
        target: Shape = (side, side, 1)
    elif len(shape) < rank:
        target = shape + (1,) * (rank - len(shape))
    else:
        target = (shape[0], prod(shape[1:]))
    remedy = Remedy("Insert Reshape", insert=Reshape(target_shape=target))
    raise ShapeError(f"needs {wanted} but gets {show_shape(shape)}", remedy)


class Weighted(Layer):
    """Has a kernel, which can be initialised and penalised, and an activation."""

    own_fields: ClassVar[tuple[str, ...]] = ("l1", "l2")
    kernels: ClassVar[tuple[str, ...]] = ("kernel",)
    """What Keras calls the kernels in the names of its arguments."""

    activation: str = "relu"
    use_bias: Annotated[bool, MORE] = Field(True, description="Learn an offset for each output")
    kernel_initializer: Annotated[InitializerName, MORE] = Field(
        "glorot_uniform", title="Initializer", description="How the first weights are drawn"
    )
    l1: Annotated[float, MORE] = Field(
        0.0, ge=0, le=1, title="L1 penalty", description="Pushes unneeded weights to zero"
    )
    l2: Annotated[float, MORE] = Field(
        0.0, ge=0, le=1, title="L2 penalty", description="Keeps weights small, to curb overfitting"
    )

    def kernel_weights(self, shape: Shape, output: Shape) -> int:
        raise NotImplementedError

    def parameters(self, shape: Shape, output: Shape) -> int:
        slopes = prod(output) if self.activation == "prelu" else 0
        return self.kernel_weights(shape, output) + self.use_bias * output[-1] + slopes

    def flops(self, shape: Shape, output: Shape) -> int:
        return 2 * self.kernel_weights(shape, output) * prod(output[:-1])

    def activation_label(self) -> str:
        return "" if self.activation == "linear" else label_of(self.activation)

    def keywords(self) -> dict[str, Any]:
        keywords = super().keywords()
        if self.activation == "prelu":
            del keywords["activation"]
        initializer = keywords.pop("kernel_initializer", None)
        penalties = {name: value for name in ("l1", "l2") if (value := getattr(self, name))}
        for kernel in self.kernels:
            if initializer:
                keywords[f"{kernel}_initializer"] = initializer
            if penalties:
                name = "regularizers." + "".join(penalties).upper()
                keywords[f"{kernel}_regularizer"] = Call(name, tuple(penalties.values()))
        return keywords

    def calls(self) -> list[Call]:
        # PReLU has weights, so Keras offers it only as a layer of its own.
        return super().calls() + ([Call("layers.PReLU")] if self.activation == "prelu" else [])
