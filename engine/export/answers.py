"""From the network's last layer to an answer in the user's terms, as an ONNX graph."""

from __future__ import annotations

import numpy as np

from engine.base.lazy import onnx
from engine.data.dataset import Dataset
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.tensor_names import LAST_LAYER
from engine.project.graph import Graph
from engine.tasks import Task
from engine.tasks.base import Ending


def ending_of(graph: Graph, dataset: Dataset, network: onnx.ModelProto | None = None) -> Ending:
    """Given the network, probabilities come from the logits inside it."""
    preparation, last = dataset.preparation, _maker(network, LAST_LAYER) if network else None
    return Ending(
        graph.shapes[graph.output],
        graph.gives_logits,
        preparation.mean,
        preparation.deviation,
        dataset.target_scale,
        last_operator=(last.op_type, last.input[0]) if last else ("", ""),
    )


def answers(task: Task, ending: Ending) -> onnx.ModelProto:
    g = Builder("answer")
    task.answer(g, g.input(LAST_LAYER, np.float32, ["batch", *ending.shape]), ending)
    return g.model()


def _maker(model: onnx.ModelProto, name: str) -> onnx.NodeProto | None:
    """The operator that works a tensor out."""
    makers = {output: node for node in model.graph.node for output in node.output}
    while (node := makers.get(name)) and node.op_type == "Identity":
        name = node.input[0]
    return node
