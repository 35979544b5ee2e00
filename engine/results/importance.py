"""Permutation importance: what a table model's loss rises by when one column is shuffled."""

import numpy as np

from engine.base.progress import Progress
from engine.data.dataset import Dataset
from engine.inference.model import Model
from engine.onnx_tools.runner import concatenate
from engine.runs.records import Importance
from engine.runs.run import Run
from engine.tasks.metrics import Scored

ROWS, SHUFFLES = 2000, 3


def importance(run: Run, dataset: Dataset, progress: Progress) -> Importance:
    model, rng = Model(run.model_file), np.random.default_rng(0)
    rows = np.tile(rng.permutation(dataset.sets.validation)[:ROWS], SHUFFLES)
    feed, targets = concatenate(list(dataset.feeds(rows))), dataset.samples.targets

    def loss(**shuffled: np.ndarray) -> float:
        answers = model.run(feed | shuffled)
        return Scored(model.task, answers, None if targets is None else targets[rows]).metrics()[
            "loss"
        ]

    usual, rises = loss(), {}
    for number, column in enumerate(model.interface.ports):
        progress("Shuffling each column", number / len(feed))
        rises[column.name] = loss(**{column.input: rng.permutation(feed[column.input])}) - usual
    found = Importance(rises=dict(sorted(rises.items(), key=lambda pair: -pair[1])))
    run.importance.write(found)
    return found
