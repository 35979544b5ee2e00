"""An epoch's scores on the validation set."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import numpy as np
import onnxruntime
from keras import ops

from engine.data.dataset import Dataset
from engine.export.answers import answers, ending_of
from engine.onnx_tools.runner import run, session
from engine.onnx_tools.tensor_names import LAST_LAYER
from engine.project.graph import Graph
from engine.tasks.metrics import Scored
from engine.training.loader import Loader
from engine.training.steps import Steps


class Validation:
    def __init__(self, graph: Graph, dataset: Dataset, steps: Steps, loader: Loader) -> None:
        self.dataset, self.steps, self.loader = dataset, steps, loader
        self.graph = graph

    @cached_property
    def ending(self) -> onnxruntime.InferenceSession:
        return session(answers(self.dataset.task, ending_of(self.graph, self.dataset)), threads=1)

    def scores(
        self, chosen: Collection[str], between_batches: Callable[[], None]
    ) -> dict[str, Any]:
        rows = self.dataset.watched_rows
        chosen = () if self.graph.document.signature.task.reconstructs else chosen
        if not len(rows):
            return {}
        loss, right, outputs = 0.0, 0.0, []
        for packed, targets in self.loader.validation():
            between_batches()
            summed, correct, last = self.steps.measure(packed, targets)
            loss, right = loss + float(summed), right + float(correct)
            outputs += [np.array(ops.convert_to_numpy(last))] if chosen else []
        scores: dict[str, Any] = {"val_loss": loss / len(rows)}
        if self.steps.objective.classifies:
            scores["val_accuracy"] = right / len(rows)
        if chosen and self.dataset.samples.targets is not None:
            answered = run(self.ending, {LAST_LAYER: np.concatenate(outputs)})
            metrics = Scored(
                self.dataset.task, answered, self.dataset.samples.targets[rows]
            ).metrics()
            scores["metrics"] = {name: metrics[name] for name in chosen if name in metrics}
        return scores
