"""From the network's last layer to an answer in the user's terms, as an ONNX graph."""

from __future__ import annotations

import numpy as np

from engine.base.lazy import onnx
from engine.data.preparation import Preparation
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.tensor_names import FEATURES, LAST_LAYER
from engine.project.graph import Graph

THRESHOLD = "answer/threshold"


def answers(
    graph: Graph,
    preparation: Preparation,
    target_scale: tuple[float, float],
    threshold: float = 0.0,
    temperature: float = 1.0,
    network: onnx.ModelProto | None = None,
) -> onnx.ModelProto:
    """Given the network, probabilities come from the logits inside it."""
    signature, shape = graph.document.signature, graph.shapes[graph.output]
    g = Builder("answer")
    output = g.input(LAST_LAYER, np.float32, ["batch", *shape])
    if signature.task == "classification":
        logits = _logits(g, output, graph, network)
        probabilities = g.Softmax(g.Div(g.Clip(logits, -1e30, 1e30), float(temperature)))
        g.output("probabilities", probabilities, np.float32, ["batch", len(signature.classes)])
        return g.model()
    output = g.Sigmoid(output) if graph.gives_logits and signature.reconstructs else output
    if signature.task == "anomaly":
        errors = g.Flatten(g.Sub(output, g.input(FEATURES, np.float32, ["batch", *shape])))
        score = g.ReduceMean(g.Mul(errors, errors), [1], keepdims=0)
        g.output("score", score, np.float32, ["batch"])
        anomalous = g.GreaterOrEqual(score, g.constant(float(threshold), THRESHOLD))
        g.output("anomalous", anomalous, bool, ["batch"])
    elif signature.task == "denoising":
        restored = g.Add(g.Mul(output, preparation.deviation), preparation.mean)
        g.output("prediction", restored, np.float32, ["batch", *shape])
    else:
        mean, deviation = target_scale
        value = g.Add(g.Mul(g.Squeeze(output, [1]), deviation), mean)
        g.output("prediction", value, np.float32, ["batch"])
    return g.model()


def _logits(g: Builder, output: str, graph: Graph, network: onnx.ModelProto | None) -> str:
    """One for each class.

    Near 0 and 1 a sigmoid's output is only rounding, which a temperature would blow up to whole
    percents. So the logits are taken from before the activation, wherever that can be done.
    """
    shape = graph.shapes[graph.output]
    last = _maker(network, LAST_LAYER) if network else None
    if graph.gives_logits:
        logits = output
    elif last and last.op_type in (("Sigmoid",) if shape == (1,) else ("Sigmoid", "Softmax")):
        logits = g.input(last.input[0], np.float32, ["batch", *shape])
        if last.op_type == "Sigmoid" and shape != (1,):
            return g.Neg(g.Softplus(g.Neg(logits)))
    else:
        if shape == (1,):
            second = g.Clip(output, 0.0, 1.0)
            output = g.Concat(g.Sub(1.0, second), second, axis=1)
        return g.Log(g.Max(output, 1e-30))
    return g.Pad(logits, [0, 1, 0, 0]) if shape == (1,) else logits


def _maker(model: onnx.ModelProto, name: str) -> onnx.NodeProto | None:
    """The operator that works a tensor out."""
    makers = {output: node for node in model.graph.node for output in node.output}
    while (node := makers.get(name)) and node.op_type == "Identity":
        name = node.input[0]
    return node
