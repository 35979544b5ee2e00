"""What training makes smaller, and what it counts as right."""

import numpy as np
from keras import ops

from engine.data.dataset import Dataset
from engine.project.graph import Graph
from engine.project.keras_calls import loss_call
from engine.training.backends.base import Tensor
from engine.training.network import make, unpack


class Objective:
    def __init__(self, graph: Graph, dataset: Dataset) -> None:
        self.signature, self.preparation = graph.document.signature, dataset.preparation
        self.classifies = self.signature.task.classifies
        self.width = graph.shapes[graph.output][-1]
        self.midpoint = 0.0 if graph.gives_logits else 0.5
        self.loss = make(loss_call(graph), reduction=None)
        self.class_weights = dataset.class_weights(graph.document.training.class_weights)

    def losses(self, targets: Tensor, outputs: Tensor) -> Tensor:
        """One for each sample."""
        if self.signature.task.reconstructs:
            wanted = unpack(targets, self.preparation)
        elif self.width == 1:
            wanted = ops.expand_dims(ops.cast(targets, "float32"), 1)
        else:
            wanted = ops.cast(
                ops.equal(ops.expand_dims(targets, 1), np.arange(self.width, dtype="int32")),
                "float32",
            )
        if len(outputs.shape) > len(wanted.shape):  # each member of an ensemble learns by itself
            wanted = ops.repeat(ops.expand_dims(wanted, 1), outputs.shape[1], axis=1)
        losses = self.loss(wanted, outputs)
        return (
            ops.mean(losses, axis=list(range(1, len(losses.shape))))
            if len(losses.shape) > 1
            else losses
        )

    def weighted(self, targets: Tensor, losses: Tensor) -> Tensor:
        return (
            losses if self.class_weights is None else losses * ops.take(self.class_weights, targets)
        )

    def right(self, targets: Tensor, outputs: Tensor) -> Tensor:
        """1 for each sample that is classified rightly."""
        if not self.classifies:
            return 0.0
        outputs = ops.mean(outputs, axis=1) if len(outputs.shape) > 2 else outputs
        best = outputs[:, 0] > self.midpoint if self.width == 1 else ops.argmax(outputs, axis=1)
        return ops.cast(ops.equal(ops.cast(best, "int32"), targets), "float32")
