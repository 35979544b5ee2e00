"""One declaration per layer. The palette, forms, checks, builder and code all derive from them."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from engine.layers.activation import Activation, LeakyReLU
from engine.layers.base import Family, Layer, Shape, ShapeError, show_shape
from engine.layers.convolution import Conv1D, Conv2D, Conv2DTranspose
from engine.layers.dense import Dense, Units
from engine.layers.embedding import ColumnEmbedding, Columns
from engine.layers.ensemble import Ensemble, EnsembleHead
from engine.layers.merge import Add, Concatenate
from engine.layers.pooling import GlobalAveragePooling1D, GlobalAveragePooling2D, MaxPooling2D
from engine.layers.pretrained import Pretrained
from engine.layers.recurrent import LSTM
from engine.layers.regularise import BatchNormalization, Dropout
from engine.layers.reshape import Flatten, Reshape
from engine.layers.shape import UpSampling2D

__all__ = [
    "LAYERS", "LSTM", "Activation", "Add", "AnyLayer", "BatchNormalization", "ColumnEmbedding",
    "Columns", "Concatenate", "Conv1D", "Conv2D", "Conv2DTranspose", "Dense", "Dropout", "Ensemble",
    "EnsembleHead", "Family", "Flatten", "GlobalAveragePooling1D", "GlobalAveragePooling2D",
    "Layer", "LeakyReLU", "MaxPooling2D", "Pretrained", "Reshape", "Shape", "ShapeError", "Units",
    "UpSampling2D", "show_shape",
]  # fmt: skip


def _declared(base: type[Layer]) -> Iterator[type[Layer]]:
    for layer in base.__subclasses__():
        if "title" in vars(layer):
            yield layer
        yield from _declared(layer)


LAYERS: dict[str, type[Layer]] = {
    layer.__name__: layer
    for layer in sorted(_declared(Layer), key=lambda layer: [*Family].index(layer.family))
}
"""Every class with a title, by its Keras name."""


def _by_kind(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    settings = dict(value)
    kind = str(settings.pop("kind", None))
    if kind not in LAYERS:
        raise ValueError(f"there is no layer called {kind}")
    return LAYERS[kind](**settings)


AnyLayer = Annotated[SerializeAsAny[Layer], BeforeValidator(_by_kind)]
