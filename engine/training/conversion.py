"""The trained network as ONNX, through tf2onnx."""

import logging
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx.convert
import tf2onnx.utils

from engine.layers.recurrent import Recurrent
from engine.onnx_tools.builder import OPSET, Builder, chain
from engine.onnx_tools.tensor_names import LAST_LAYER, features_of, layer_output
from engine.training.filling import filled
from engine.training.network import Network

logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)


def to_onnx(network: Network) -> onnx.ModelProto:
    """Takes FEATURES, or PACKED if it embeds. Gives LAST_LAYER, and each layer's output too."""
    # tf2onnx copies whatever it holds some fifty times, so the kernels go in afterwards.
    kernels = [
        variable
        for step in network.graph.path
        for layer in network.layers[step.id]
        for variable in layer.weights
        if len(variable.shape) > 1 and not isinstance(step.layer, Recurrent)
    ]
    return filled(without(network, kernels), kernels)


def without(network: Network, weights: list[keras.Variable]) -> onnx.ModelProto:
    """Takes those weights as further inputs."""
    graph = network.graph
    shapes = [*graph.inputs.values()]

    def layers(*given: tf.Tensor) -> list[tf.Tensor]:
        with keras.StatelessScope(list(zip(weights, given[len(shapes) :], strict=True))):
            values = network.forward(given[: len(shapes)], training=False)
        return [values[step.id] for step in graph.path]

    signature = [
        tf.TensorSpec([None, *s], tf.float32, f"features_{i}") for i, s in enumerate(shapes)
    ]
    signature += [
        tf.TensorSpec(each.shape, tf.float32, f"weight_{i}") for i, each in enumerate(weights)
    ]
    converted, _ = tf2onnx.convert.from_function(
        tf.function(layers, autograph=False),
        signature,
        opset=OPSET,
        custom_op_handlers={"Erfc": (_erfc, [])},
    )
    converted = onnx.compose.add_prefix(converted, "keras/")
    before, after = Builder("into"), Builder("out_of")
    for index, (name, shape) in enumerate(
        zip(features_of(graph.inputs, graph.embeds), shapes, strict=True)
    ):
        features = before.input(name, np.float32, ["batch", *shape])
        before.output(f"keras/features_{index}", features, np.float32, ["batch", *shape])
    for step, output in zip(graph.path, converted.graph.output, strict=True):
        after.output(layer_output(step.id), output.name, np.float32, ["batch", *step.shape])
        if step.id == graph.output:
            after.output(LAST_LAYER, output.name, np.float32, ["batch", *step.shape])
    names = [each.name for each in after.graph.output]
    return chain([before.model(), converted, after.model()], names)


def _erfc(graph: Any, node: Any, name: str, arguments: list[Any]) -> None:
    """GELU needs it, and ONNX has only erf."""
    erf = graph.make_node("Erf", [node.input[0]])
    one = graph.make_const(tf2onnx.utils.make_name("one"), np.array(1, np.float32))
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])
