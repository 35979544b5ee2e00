"""The checked graph as Keras layers."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import keras
import numpy as np
from keras import ops

from engine.base.errors import InputError
from engine.data.preparation import Preparation, one_hot
from engine.layers.calls import Call
from engine.project.graph import Graph, Step
from engine.runs.records import Weights
from engine.training import backbones, embeddings
from engine.training.backends.base import Tensor

Operation = Callable[[list[Tensor], bool], Tensor]
"""A step's work: takes its inputs, and whether this is training."""


class Network:
    def __init__(self, graph: Graph, cudnn: bool = False) -> None:
        """With `cudnn`, recurrent layers use kernels that run only on a GPU, and have no ONNX form."""
        self.graph = graph
        self.layers = {step.id: _layers(step, cudnn) for step in graph.path}
        self.operations: dict[str, Operation] = {
            step.id: partial(_apply, self.layers[step.id]) for step in graph.path
        }
        self.inputs = graph.inputs
        given = [keras.Input(shape, name=name) for name, shape in self.inputs.items()]
        output = self.forward(given, training=None)[graph.output]
        self.model = keras.Model(given if given[1:] else given[0], output)

    def forward(
        self,
        inputs: Sequence[Tensor],
        training: Any,
        operations: dict[str, Operation] | None = None,
    ) -> dict[str, Tensor]:
        """`inputs` has the features of each named input, in their order."""
        chosen, named = operations or self.operations, dict(zip(self.inputs, inputs, strict=True))
        return self.graph.flow(named, lambda step, given: chosen[step.id](given, training))

    def members(self, operations: dict[str, Operation]) -> dict[str, Operation]:
        """With which an ensemble gives each member's answer, and not their mean."""
        last = self.graph.output
        unpooled = {last: partial(_apply, self.layers[last][:-1])} if self.graph.members else {}
        return operations | unpooled

    def variables(self) -> dict[str, keras.Variable]:
        return {
            f"{node_id}/{index}": variable
            for node_id, layers in self.layers.items()
            for index, variable in enumerate(each for layer in layers for each in layer.weights)
        }

    def weights(self) -> Weights:
        return {name: np.array(variable.numpy()) for name, variable in self.variables().items()}

    def set_weights(self, weights: Weights) -> None:
        for name, variable in self.variables().items():
            if name not in weights or weights[name].shape != tuple(variable.shape):
                raise InputError(
                    f"The stored weights do not fit {self.graph.label(name.split('/')[0])}."
                )
            variable.assign(weights[name])

    def take_matching(self, weights: Weights) -> None:
        """A layer takes its weights only if all of them still fit."""
        variables = self.variables()
        changed = {
            n.split("/")[0]
            for n, v in variables.items()
            if n not in weights or weights[n].shape != tuple(v.shape)
        }
        for name, variable in variables.items():
            if name.split("/")[0] not in changed:
                variable.assign(weights[name])


def unpack(packed: Tensor, preparation: Preparation) -> Tensor:
    """From the compact form that training keeps, to what the network takes."""
    values = ops.cast(packed, "float32")
    values = values * preparation.scale if preparation.scale != 1 else values
    return one_hot(ops, values, values.shape[1], preparation.categories)


def make(call: Any, **more: Any) -> Any:
    if not isinstance(call, Call):
        return call
    keywords = {name: make(value) for name, value in call.keywords.items()}
    library = {"": keras, "backbones": backbones, "embeddings": embeddings}[call.file]
    return attrgetter(call.function)(library)(*map(make, call.values), **keywords, **more)


def _layers(step: Step, cudnn: bool) -> list[keras.Layer]:
    layers = [make(call, name=step.id + "_then" * i) for i, call in enumerate(step.calls())]
    for layer in () if cudnn else layers:
        for each in (
            layer,
            getattr(layer, "forward_layer", None),
            getattr(layer, "backward_layer", None),
        ):
            if each is not None and hasattr(each, "use_cudnn"):
                each.use_cudnn = False
    return layers


def _apply(layers: list[keras.Layer], inputs: list[Tensor], training: bool | None) -> Tensor:
    value = inputs if len(inputs) > 1 else inputs[0]
    for layer in layers:
        value = layer(value) if training is None else layer(value, training=training)
    return value
