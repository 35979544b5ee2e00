"""EfficientNet-B0 and ResNet-18 from plain Keras layers, named so that timm's weights fit them."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import layers

MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def efficientnet_b0(
    shape: tuple[int, ...], trainable: bool, name: str | None = None
) -> keras.Model:
    # Each stage: repeats, kernel size, stride, expansion, filters.
    stages = [(1, 3, 1, 1, 16), (2, 3, 2, 6, 24), (2, 5, 2, 6, 40), (3, 3, 2, 6, 80),
              (3, 5, 1, 6, 112), (4, 5, 2, 6, 192), (1, 3, 1, 6, 320)]  # fmt: skip

    def block(x: Any, at: str, size: int, stride: int, expansion: int, filters: int) -> Any:
        y, width, expands = x, x.shape[-1] * expansion, expansion > 1
        if expands:
            y = convolve(y, f"{at}conv_pw", f"{at}bn1", width, 1, activation="silu")
        y = convolve(y, f"{at}conv_dw", f"{at}bn{1 + expands}", None, size, stride, "silu")
        gate = layers.GlobalAveragePooling2D(keepdims=True)(y)
        gate = layers.Conv2D(x.shape[-1] // 4, 1, activation="silu", name=f"{at}se-conv_reduce")(
            gate
        )
        gate = layers.Conv2D(width, 1, activation="sigmoid", name=f"{at}se-conv_expand")(gate)
        y = layers.Multiply()([y, gate])
        y = convolve(y, f"{at}conv_pw{'l' if expands else ''}", f"{at}bn{2 + expands}", filters, 1)
        return layers.Add()([x, y]) if stride == 1 and x.shape[-1] == filters else y

    def body(x: Any) -> Any:
        x = convolve(x, "conv_stem", "bn1", 32, 3, 2, "silu")
        for stage, (repeats, size, stride, expansion, filters) in enumerate(stages):
            for i in range(repeats):
                x = block(x, f"blocks-{stage}-{i}-", size, 1 if i else stride, expansion, filters)
        return convolve(x, "conv_head", "bn2", 1280, 1, activation="silu")

    return backbone(body, shape, trainable, name)


def resnet18(shape: tuple[int, ...], trainable: bool, name: str | None = None) -> keras.Model:
    def block(x: Any, at: str, filters: int) -> Any:
        stride = 1 if x.shape[-1] == filters else 2
        y = convolve(x, f"{at}conv1", f"{at}bn1", filters, 3, stride, "relu")
        y = convolve(y, f"{at}conv2", f"{at}bn2", filters, 3)
        if stride == 2:
            x = convolve(x, f"{at}downsample-0", f"{at}downsample-1", filters, 1, stride)
        return layers.Activation("relu")(layers.Add()([x, y]))

    def body(x: Any) -> Any:
        x = convolve(x, "conv1", "bn1", 64, 7, 2, "relu")
        x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))
        for stage, filters in enumerate([64, 128, 256, 512], 1):
            x = block(block(x, f"layer{stage}-0-", filters), f"layer{stage}-1-", filters)
        return x

    return backbone(body, shape, trainable, name)


def backbone(
    body: Callable[[Any], Any], shape: tuple[int, ...], trainable: bool, name: str | None
) -> keras.Model:
    """Takes pixels from 0 to 1. Batch statistics stay fixed, since small batches would spoil them."""
    image = keras.Input(shape)
    x = image if shape[-1] == 3 else layers.Concatenate()([image] * 3)
    x = layers.Rescaling((1 / DEVIATION).tolist(), (-MEAN / DEVIATION).tolist())(x)
    model = keras.Model(image, layers.GlobalAveragePooling2D()(body(x)), name=name)
    for layer in model.layers:
        layer.trainable = trainable and not isinstance(layer, layers.BatchNormalization)
    return model


def convolve(
    x: Any,
    name: str,
    norm: str,
    filters: int | None,
    size: int,
    stride: int = 1,
    activation: str = "",
) -> Any:
    """Without filters it is depthwise. It pads evenly, as PyTorch does and Keras's same does not."""
    padding = "valid" if stride > 1 else "same"
    x = layers.ZeroPadding2D(size // 2)(x) if stride > 1 and size > 1 else x
    if filters:
        x = layers.Conv2D(filters, size, stride, padding, use_bias=False, name=name)(x)
    else:
        x = layers.DepthwiseConv2D(size, stride, padding, use_bias=False, name=name)(x)
    x = layers.BatchNormalization(epsilon=1e-5, name=norm)(x)
    return layers.Activation(activation)(x) if activation else x


def load_timm_weights(model: keras.Model, tensors: dict[str, np.ndarray]) -> None:
    names = {"kernel": "weight", "gamma": "weight", "beta": "bias", "bias": "bias",
             "moving_mean": "running_mean", "moving_variance": "running_var"}  # fmt: skip
    for layer in model.layers:
        axes = (2, 3, 0, 1) if isinstance(layer, layers.DepthwiseConv2D) else (2, 3, 1, 0)
        for variable in layer.weights:
            value = tensors[f"{layer.name.replace('-', '.')}.{names[variable.name]}"]
            variable.assign(value.transpose(axes) if value.ndim == 4 else value)
