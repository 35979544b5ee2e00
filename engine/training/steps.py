"""The one training step, and its twin that only measures, on Keras's backend-neutral API."""

import random
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

import keras
import numpy as np
from keras import ops

from engine.data.dataset import Dataset
from engine.project.graph import Graph
from engine.project.keras_calls import optimizer_call
from engine.project.training import AVERAGED_SHARE
from engine.runs.records import Weights
from engine.training.backends import backend
from engine.training.backends.base import Tensor
from engine.training.network import Network, make, unpack
from engine.training.objective import Objective
from engine.training.passes import rewritten
from engine.training.strategy import Strategy


class Steps:
    def __init__(self, graph: Graph, dataset: Dataset, strategy: Strategy) -> None:
        with _seeded(graph.document.training.seed):
            self.network = Network(graph, strategy.cudnn)
        self.objective = Objective(graph, dataset)
        self.preparation = dataset.preparation
        self.operations = rewritten(self.network, strategy.passes)
        self.training_operations = self.network.members(self.operations)
        self.trainable = self.network.model.trainable_variables
        self.optimizer = make(optimizer_call(graph.document.training))
        self.optimizer.build(self.trainable)
        self.averages = [
            (each, keras.Variable("zeros", each.shape, trainable=False))  # the first step fills it
            for each in (self.trainable if graph.document.training.average_weights else ())
        ]
        self.train = backend().loop(self._step, strategy.compiled)
        self.measure = backend().function(self._measure, strategy.compiled)

    @property
    def state(self) -> list[keras.Variable]:
        """All that changes while training, the random generators included."""
        averages = (average for _, average in self.averages)
        return [*self.network.model.variables, *self.optimizer.variables, *averages]

    def weights(self) -> Weights:
        """Those that are validated and kept."""
        with self._averaged():
            return self.network.weights()

    def keep(self, weights: Weights) -> None:
        """Once training has ended, as the network's own and as their average."""
        self.network.set_weights(weights)
        for variable, average in self.averages:
            average.assign(variable)

    def _averaged(self) -> AbstractContextManager[object]:
        return keras.StatelessScope(self.averages) if self.averages else nullcontext()

    def outputs(self, packed: Tensor, training: bool) -> Tensor:
        operations = self.training_operations if training else self.operations
        values = self.network.forward([unpack(packed, self.preparation)], training, operations)
        return values[self.network.graph.output]

    def _step(self, x: Tensor, y: Tensor, rows: Tensor, rate: Tensor) -> Tensor:
        """A row of -1 fills up a short batch, and counts for nothing."""
        present = ops.cast(rows >= 0, "float32")
        rows = ops.maximum(rows, 0)
        packed, targets, samples = (
            ops.take(x, rows, axis=0),
            ops.take(y, rows, axis=0),
            ops.sum(present),
        )

        def loss() -> tuple[Tensor, tuple[Tensor, Tensor]]:
            outputs = self.outputs(packed, training=True)
            losses = self.objective.weighted(targets, self.objective.losses(targets, outputs))
            mean = sum(self.network.model.losses, ops.sum(losses * present) / samples)
            return mean, (mean, outputs)

        gradients, (mean, outputs) = backend().gradients(loss, self.trainable)
        self.optimizer.learning_rate = rate
        self.optimizer.apply(gradients, self.trainable)
        self._update_averages()
        right = ops.sum(self.objective.right(targets, outputs) * present)
        return ops.stop_gradient(ops.stack([mean * samples, right, samples]))

    def _update_averages(self) -> None:
        """Polynomial-decay averaging (Shamir and Zhang, 2013), which suits a run of any length."""
        if not self.averages:
            return
        share = 1 / (1 + AVERAGED_SHARE * (ops.cast(self.optimizer.iterations, "float32") - 1))
        for variable, average in self.averages:
            average.assign_add(ops.stop_gradient(ops.subtract(variable, average)) * share)

    def _measure(self, packed: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        with self._averaged():
            outputs = self.outputs(packed, training=False)
            losses = sum(self.network.model.losses, self.objective.losses(targets, outputs))
        return ops.sum(losses), ops.sum(self.objective.right(targets, outputs)), outputs


class Sums(NamedTuple):
    """What the steps add up, in the order that they give it."""

    loss: float = 0
    right: float = 0
    samples: float = 0

    def array(self) -> np.ndarray:
        return np.array(self, np.float32)

    def means(self, classifies: bool) -> tuple[float, float | None]:
        """The loss and the accuracy."""
        return self.loss / self.samples, self.right / self.samples if classifies else None


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Keras draws its layers' seeds from Python's shared generator, and so do Dask's timers."""
    keras.utils.set_random_seed(seed)
    shared, random.randint = random.randint, random.Random(seed).randint
    try:
        yield
    finally:
        random.randint = shared
