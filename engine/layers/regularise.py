from typing import Annotated

from pydantic import Field

from engine.base.settings import MORE
from engine.layers.base import Family, Layer, Shape
from engine.layers.fields import require_rank

Epsilon = Annotated[float, Field(gt=0, le=1, description="Guards against dividing by zero"), MORE]
Center = Annotated[bool, Field(description="Learn an offset to add afterwards"), MORE]
Scale = Annotated[bool, Field(description="Learn a factor to multiply by afterwards"), MORE]


class Dropout(Layer):
    """Silences a random share of its inputs while training, to curb overfitting."""

    family = Family.REGULARISE
    title = "Dropout"
    positional = ("rate",)
    rate: float = Field(0.5, ge=0, lt=1, description="Share of inputs silenced")

    def summary(self) -> str:
        return f"{self.rate * 100:g}%"


class SpatialDropout2D(Dropout):
    """Silences whole channels of an image while training, which suits convolutions."""

    title = "Spatial dropout"
    rate: float = Field(0.2, ge=0, lt=1, description="Share of channels silenced")

    def output_shape(self, inputs: list[Shape]) -> Shape:
        require_rank(inputs[0], 3)
        return inputs[0]


class SpatialDropout1D(SpatialDropout2D):
    """Silences whole channels of a series while training."""

    title = "Spatial dropout 1D"

    def output_shape(self, inputs: list[Shape]) -> Shape:
        require_rank(inputs[0], 2)
        return inputs[0]


class GaussianNoise(Layer):
    """Adds random noise while training, so that small changes matter less."""

    family = Family.REGULARISE
    title = "Gaussian noise"
    positional = ("stddev",)
    stddev: float = Field(0.1, ge=0, le=1, description="The strength of the noise")

    def summary(self) -> str:
        return f"σ = {self.stddev:g}"  # noqa: RUF001


class LayerNormalization(Layer):
    """Rescales each sample's values to a steady range, whatever the batch."""

    family = Family.REGULARISE
    title = "Layer normalisation"
    epsilon: Epsilon = 0.001
    center: Center = True
    scale: Scale = True

    def parameters(self, shape: Shape, output: Shape) -> int:
        return (self.center + self.scale) * shape[-1]


class BatchNormalization(Layer):
    """Rescales each channel by the batch's statistics, so that deep networks train faster."""

    family = Family.REGULARISE
    title = "Batch normalisation"
    # Keras's 0.99 lags so far behind on small data that validation scores look broken.
    momentum: float = Field(0.9, ge=0, lt=1, description="How slowly its running averages move")
    epsilon: Epsilon = 0.001
    center: Center = True
    scale: Scale = True

    def parameters(self, shape: Shape, output: Shape) -> int:
        return (2 + self.center + self.scale) * shape[-1]
