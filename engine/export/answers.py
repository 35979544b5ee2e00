"""From the network's last layer to an answer in the user's terms, as an ONNX graph."""

import numpy as np
import onnx

from engine.data.preparation import Preparation
from engine.onnx_graph import Builder
from engine.project.graph import Graph
from engine.tensor_names import FEATURES, LAST_LAYER

THRESHOLD = "answer/threshold"


def answers(
    graph: Graph,
    preparation: Preparation,
    target_scale: tuple[float, float],
    threshold: float = 0.0,
    temperature: float = 1.0,
) -> onnx.ModelProto:
    signature, shape = graph.document.signature, graph.shapes[graph.output]
    g = Builder("answer")
    output = g.input(LAST_LAYER, np.float32, ["batch", *shape])
    if signature.task == "classification":
        chances = _probabilities(g, output, graph)
        if temperature != 1:
            chances = g.Softmax(g.Div(g.Log(g.Max(chances, 1e-30)), temperature))
        g.output("probabilities", chances, np.float32, ["batch", len(signature.classes)])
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


def _probabilities(g: Builder, output: str, graph: Graph) -> str:
    if graph.shapes[graph.output] == (1,):
        second = g.Sigmoid(output) if graph.gives_logits else g.Clip(output, 0.0, 1.0)
        return g.Concat(g.Sub(1.0, second), second, axis=1)
    if graph.gives_logits:
        return g.Softmax(output)
    if graph.output_activation == "softmax":
        return output
    positive = g.Max(output, 1e-12)
    return g.Div(positive, g.ReduceSum(positive, [1]))
