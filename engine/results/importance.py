"""How much a table model leans on each column: what its loss rises by when that one is shuffled."""

import numpy as np

from engine.base.progress import Progress
from engine.data.dataset import Dataset
from engine.inference.model import Model
from engine.onnx_tools.runner import concatenate
from engine.results.metrics import Scored
from engine.runs.records import Importance
from engine.runs.run import Run

ROWS, SHUFFLES = 2000, 3


def importance(run: Run, dataset: Dataset, progress: Progress) -> Importance:
    model, rng = Model(run.model_file), np.random.default_rng(0)
    rows = np.tile(rng.permutation(dataset.parts.validation)[:ROWS], SHUFFLES)
    feed, targets = concatenate(list(dataset.feeds(rows))), dataset.samples.targets

    def loss(**shuffled: np.ndarray) -> float:
        answers = model.run(feed | shuffled)
        return Scored(
            model.interface, answers, None if targets is None else targets[rows]
        ).metrics()["loss"]

    usual, rises = loss(), {}
    for number, column in enumerate(model.interface.inputs):
        progress("Weighing the columns", number / len(feed))
        rises[column.name] = loss(**{column.input: rng.permutation(feed[column.input])}) - usual
    found = Importance(rises=dict(sorted(rises.items(), key=lambda pair: -pair[1])))
    run.importance.write(found)
    return found
