"""Rewrites that make a step faster and leave its result alone. They fit any graph, and they share
the drawn network's variables, so saved weights always belong to that network."""

from functools import partial

import keras

from engine.layers.convolution import Conv1D, Conv2D
from engine.layers.pooling import MaxPooling1D, MaxPooling2D
from engine.layers.regularise import BatchNormalization
from engine.training.backends import backend
from engine.training.backends.base import Tensor
from engine.training.network import Network, Operation

Operations = dict[str, Operation]
_RISING = {"linear", "relu", "leaky_relu", "elu", "selu", "sigmoid", "tanh"}


def rewritten(network: Network, names: tuple[str, ...]) -> Operations:
    operations = dict(network.operations)
    for name in names:
        PASSES[name](network, operations)
    return operations


def pool_first(network: Network, operations: Operations) -> None:
    """A max pool commutes with a bias and a rising activation, so those can work on fewer values."""

    def convolve(layer: keras.Layer, inputs: list[Tensor], training: bool) -> Tensor:
        return layer.convolution_op(inputs[0], layer.kernel)

    def finish(layer: keras.Layer, pool: Operation, inputs: list[Tensor], training: bool) -> Tensor:
        pooled = pool(inputs, training)
        return layer.activation(keras.ops.add(pooled, layer.bias) if layer.use_bias else pooled)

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


PASSES = {"pool_first": pool_first, "fuse_batch_norm": fuse_batch_norm}
