"""Post-training quantisation of an ONNX model to 8 bits."""

from __future__ import annotations

import copy
import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from engine.base.lazy import onnx, quantization
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.runner import Feed

HEAVY = ("Conv", "MatMul", "Gemm")
RECURRENT = ("LSTM", "GRU", "RNN")
LARGE_VIEW = 10_000
"""Behind `familiar`, matrices of this size are directions, which bear rounding."""


def activations(model: onnx.ModelProto, feeds: Iterator[Feed]) -> onnx.ModelProto | None:
    """Static quantisation of the network, calibrated on those samples. None if it has one layer."""

    # The last layer stays in floats, or there would be only 256 answers to set a threshold between.
    nodes = [n.name for n in model.graph.node if n.name.startswith("keras/") and n.op_type in HEAVY]
    if len(nodes) < 2:
        return None

    class Samples(quantization.CalibrationDataReader):
        def get_next(self) -> Feed | None:
            return next(feeds, None)

    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as folder:
            quantization.quantize_static(
                copy.deepcopy(model),
                path := Path(folder, "model.onnx"),
                Samples(),
                nodes_to_quantize=nodes[:-1],
                op_types_to_quantize=list(HEAVY),
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,
            )
            static = onnx.load(path)
    except (AssertionError, ValueError):  # the range of an activation is not finite
        return None
    finally:
        logging.disable(logging.NOTSET)
    onnx.helper.set_model_props(static, {each.key: each.value for each in model.metadata_props})
    return static


def weights(model: onnx.ModelProto, smallest: int = 0) -> onnx.ModelProto | None:
    """Kernels of at least that size as int8, with a scale for each channel. None if there are none.

    A runtime turns them back into floats as it loads. It would not do so for DequantizeLinear.
    """
    readers = {name: node for node in model.graph.node for name in node.input}
    g, kept = Builder("rounded"), []
    for constant in model.graph.initializer:
        axes = _summed_axes(constant, readers.get(constant.name), smallest)
        if axes is None:
            kept.append(constant)
            continue
        values = onnx.numpy_helper.to_array(constant)
        scale = np.maximum(np.abs(values).max(axes, keepdims=True) / 127, 1e-30)
        restored = g.Mul(g.cast(g.constant(np.rint(values / scale).astype(np.int8))), scale)
        g.output(constant.name, restored, np.float32, values.shape)
    if not g.graph.node:
        return None
    small = copy.deepcopy(model)
    del small.graph.node[:], small.graph.initializer[:]
    small.graph.node.extend([*g.graph.node, *model.graph.node])
    small.graph.initializer.extend([*g.graph.initializer, *kept])
    return small


def _summed_axes(
    constant: onnx.TensorProto, reader: onnx.NodeProto | None, smallest: int
) -> tuple[int, ...] | None:
    """Those that go into one output channel. None for what is no kernel to be rounded."""
    rank, size = len(constant.dims), int(np.prod(constant.dims))
    ours = constant.name.startswith("keras/") or (
        constant.name.startswith("familiar/") and size >= LARGE_VIEW
    )
    if not ours or constant.data_type != onnx.TensorProto.FLOAT or rank < 2 or size < smallest:
        return None
    if reader is None:  # a recurrent layer's loop reads it
        return (0,) if rank == 2 and min(constant.dims) > 2 else None
    if reader.op_type in RECURRENT:
        return (2,) if constant.name in reader.input[1:3] else None
    if reader.op_type in ("Conv", "ConvTranspose"):
        return (int(reader.op_type == "Conv"), *range(2, rank))
    return (rank - 2,) if reader.op_type in HEAVY and constant.name == reader.input[1] else None
