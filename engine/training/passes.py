"""Rewrites that make a step faster. They fit any graph, and they share the drawn network's
variables, so saved weights always belong to that network. Only `bfloat16` changes the arithmetic."""

from functools import partial
from math import prod

import keras
from keras import ops

from engine.layers import Shape
from engine.layers.convolution import Conv1D, Conv2D
from engine.layers.pooling import MaxPooling1D, MaxPooling2D
from engine.layers.regularise import BatchNormalization, Dropout, SpatialDropout2D
from engine.training.backends import backend
from engine.training.backends.base import Tensor
from engine.training.network import Network, Operation

Operations = dict[str, Operation]
_RISING = {"linear", "relu", "leaky_relu", "elu", "selu", "sigmoid", "tanh"}
_SPREAD = -0x61C88647
"""2³² over the golden ratio, whose multiples lie far apart."""


def rewritten(network: Network, names: tuple[str, ...]) -> Operations:
    operations = dict(network.operations)
    for name in names:
        PASSES[name](network, operations)
    return operations


def pool_first(network: Network, operations: Operations) -> None:
    """A max pool commutes with a bias and a rising activation, so those can work on fewer values."""

    def convolve(layer: keras.Layer, inputs: list[Tensor], training: bool) -> Tensor:
        return layer.convolution_op(
            *(ops.cast(each, layer.compute_dtype) for each in (inputs[0], layer.kernel))
        )

    def finish(layer: keras.Layer, pool: Operation, inputs: list[Tensor], training: bool) -> Tensor:
        pooled = pool(inputs, training)
        if layer.use_bias:
            pooled = ops.add(pooled, ops.cast(layer.bias, pooled.dtype))
        return layer.activation(pooled)

    for step in network.graph.path:
        readers = network.graph.readers(step.id)
        plain = isinstance(step.layer, Conv1D | Conv2D) and step.layer.padding != "causal"
        pooled = len(readers) == 1 and isinstance(readers[0].layer, MaxPooling1D | MaxPooling2D)
        if plain and pooled and step.activation in _RISING:
            layer = network.layers[step.id][0]
            operations[step.id] = partial(convolve, layer)
            operations[readers[0].id] = partial(finish, layer, operations[readers[0].id])


def fuse_batch_norm(network: Network, operations: Operations) -> None:
    """Keras works out batch statistics in a dozen passes over memory. A backend needs two."""

    def normalise(
        layer: keras.Layer, plain: Operation, inputs: list[Tensor], training: bool
    ) -> Tensor:
        if not training:
            return plain(inputs, training)
        result, mean, variance = backend().batch_norm(
            inputs[0], layer.gamma, layer.beta, layer.epsilon
        )
        for moving, seen in ((layer.moving_mean, mean), (layer.moving_variance, variance)):
            moving.assign(moving * layer.momentum + seen * (1 - layer.momentum))
        return result

    for step in network.graph.path:
        layer = step.layer
        if (
            isinstance(layer, BatchNormalization)
            and len(step.shape) > 1
            and layer.center
            and layer.scale
        ):
            operations[step.id] = partial(
                normalise, network.layers[step.id][0], operations[step.id]
            )


def hash_dropout(network: Network, operations: Operations) -> None:
    """A mask hashed from the layer's seed and each value's place is plain arithmetic.

    XLA's own generator can take a third of a small step, and Keras's on PyTorch reads its seed on
    the host, which no CUDA graph allows.
    """

    def drop(layer: keras.Layer, sides: Shape, inputs: list[Tensor], training: bool) -> Tensor:
        if not training or not layer.rate:
            return inputs[0]
        values = inputs[0]
        shape = [ops.shape(values)[0], *sides]
        seed = ops.cast(layer.seed_generator.next(), "int32")
        places = ops.arange(shape[0] * prod(sides), dtype="int32")
        key = _scrambled(seed[0] + seed[1] * _SPREAD)
        random = ops.reshape(_scrambled(ops.bitwise_xor(places * _SPREAD, key)), shape)
        kept = random >= int((layer.rate - 0.5) * 2**32)
        return values * (ops.cast(kept, values.dtype) / (1 - layer.rate))

    for step in network.graph.path:
        if isinstance(step.layer, Dropout):
            channels = (*[1] * (len(step.shape) - 1), step.shape[-1])
            sides = channels if isinstance(step.layer, SpatialDropout2D) else step.shape
            operations[step.id] = partial(drop, network.layers[step.id][0], sides)


def _scrambled(bits: Tensor) -> Tensor:
    """MurmurHash3's last step, on signed 32-bit numbers that wrap around."""
    for shift, factor in ((16, -0x7A143595), (13, -0x3D4D51CB), (16, 1)):
        high = ops.bitwise_and(ops.right_shift(bits, shift), (1 << 32 - shift) - 1)
        bits = ops.bitwise_xor(bits, high) * factor
    return bits


def bfloat16(network: Network, operations: Operations) -> None:
    """For the layers that work on images. Variables, the head and the loss stay in float32."""
    for step in network.graph.path:
        if len(step.shape) == 3 and step not in network.graph.tail:
            for layer in network.layers[step.id]:
                layer.dtype_policy = "mixed_bfloat16"


PASSES = {each.__name__: each for each in (pool_first, fuse_batch_norm, hash_dropout, bfloat16)}
