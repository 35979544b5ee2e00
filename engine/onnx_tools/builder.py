"""Writing and joining small ONNX graphs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from engine.base.lazy import onnx

OPSET = 18
IR_VERSION = 8
Dimensions = Sequence[int | str]


class Builder:
    """`g.Add(x, 1.0)` adds that operator and returns the name of its result.

    An argument that is no name becomes a constant: int64 for ints and float32 for floats.
    """

    def __init__(self, name: str) -> None:
        self.graph = onnx.GraphProto(name=name)

    def __getattr__(self, operator: str) -> Callable[..., str]:
        return partial(self._apply, operator)

    def input(self, name: str, dtype: DTypeLike, shape: Dimensions) -> str:
        self.graph.input.append(onnx.helper.make_tensor_value_info(name, _type(dtype), shape))
        return name

    def output(self, name: str, value: str, dtype: DTypeLike, shape: Dimensions) -> None:
        self.graph.node.append(onnx.helper.make_node("Identity", [value], [name]))
        self.graph.output.append(onnx.helper.make_tensor_value_info(name, _type(dtype), shape))

    def cast(self, value: str, dtype: DTypeLike = np.float32) -> str:
        return self._apply("Cast", value, to=_type(dtype))

    # Under Keras's names, for code that serves both.

    def take(self, value: str, indices: np.ndarray, axis: int) -> str:
        return self._apply("Gather", value, indices, axis=axis)

    def equal(self, first: str, second: Any) -> str:
        return self._apply("Equal", first, second)

    def concatenate(self, values: Sequence[str], axis: int) -> str:
        return self._apply("Concat", *values, axis=axis)

    def constant(self, value: Any, name: str = "") -> str:
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray | np.generic):
            array = array.astype(np.float32)
        name = name or f"{self.graph.name}/constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        return name

    def model(self) -> onnx.ModelProto:
        return as_model(self.graph)

    def _apply(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        result = f"{self.graph.name}/{operator}_{len(self.graph.node)}"
        self.graph.node.append(onnx.helper.make_node(operator, names, [result], **attributes))
        return result


def as_model(graph: onnx.GraphProto) -> onnx.ModelProto:
    opsets = [onnx.helper.make_opsetid("", OPSET)]
    if any(node.domain == "ai.onnx.ml" for node in graph.node):
        opsets.append(onnx.helper.make_opsetid("ai.onnx.ml", 2))
    return onnx.helper.make_model(
        graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="Convas"
    )


def chain(models: Sequence[onnx.ModelProto], outputs: Sequence[str]) -> onnx.ModelProto:
    """Joins graphs whose inputs are named as earlier ones' outputs. Keeps what `outputs` need."""
    graph = onnx.GraphProto(name="convas")
    for model in models:
        made = {name for node in graph.node for name in node.output}
        made |= {each.name for each in [*model.graph.initializer, *graph.input]}
        graph.input.extend(each for each in model.graph.input if each.name not in made)
        graph.node.extend(model.graph.node)
        graph.initializer.extend(model.graph.initializer)
    described = {each.name: each for model in models for each in model.graph.output}
    graph.output.extend(described[name] for name in outputs)
    needed = set(outputs)
    for index in reversed(range(len(graph.node))):
        if needed.intersection(graph.node[index].output):
            needed |= _reads(graph.node[index])
        else:
            del graph.node[index]
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in needed:
            del graph.initializer[index]
    joined = as_model(graph)
    versions = sorted(
        (each.version, each.domain) for model in models for each in model.opset_import
    )
    del joined.opset_import[:]
    joined.opset_import.extend(
        onnx.helper.make_opsetid(*each) for each in {d: v for v, d in versions}.items()
    )
    joined.ir_version = max(model.ir_version for model in models)
    return joined


def opened_at(model: onnx.ModelProto, name: str) -> onnx.ModelProto:
    """The part of a model that leads to one of its inner float tensors."""
    model.graph.output.append(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
    )
    return chain([model], [name])


def _reads(node: onnx.NodeProto) -> set[str]:
    """A loop's body may read from outside without listing it as an input."""
    inner = (each for attribute in node.attribute for each in attribute.g.node)
    return set(node.input).union(*map(_reads, inner))


def _type(dtype: DTypeLike) -> int:
    return onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
