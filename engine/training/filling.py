"""Weights into an ONNX network that was converted without them. This needs no TensorFlow."""

import copy

import keras
import numpy as np
import onnx
from onnx.numpy_helper import from_array, to_array

from engine.onnx_tools.builder import chain


def filled(hollow: onnx.ModelProto, weights: list[keras.Variable]) -> onnx.ModelProto:
    """Puts the weights in, already in the layout that each ONNX operator takes."""
    model = copy.deepcopy(hollow)
    values = {f"keras/weight_{i}": np.array(each.numpy()) for i, each in enumerate(weights)}
    constants = {each.name: each for each in model.graph.initializer}
    for node in list(model.graph.node):
        source = values.get(node.input[0]) if node.input else None
        if source is not None and node.op_type == "Transpose":
            values[node.output[0]] = source.transpose(onnx.helper.get_node_attr_value(node, "perm"))
        elif source is not None and node.op_type == "Reshape" and node.input[1] in constants:
            values[node.output[0]] = source.reshape(to_array(constants[node.input[1]]))
        else:
            continue
        model.graph.node.remove(node)
    model.graph.initializer.extend(from_array(value, name) for name, value in values.items())
    return chain([model], [each.name for each in model.graph.output])
