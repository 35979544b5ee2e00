"""What a model must beat: its task's trivial answers and, for columns, a linear model and trees."""

import os
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from engine.base.errors import InputError
from engine.data.dataset import Dataset
from engine.kinds import kind_of
from engine.onnx_tools import runner
from engine.onnx_tools.runner import Feed
from engine.onnx_tools.tensor_names import FEATURES
from engine.results.stored import BASELINE
from engine.results.trees import tree_sums
from engine.runs.run import Run
from engine.tasks.base import Given

MOST_VALUES = 5_000_000


def keep_baselines(run: Run, dataset: Dataset) -> None:
    """What they are made from, so that they can be scored when the training data is gone."""
    training = _given(run, dataset, dataset.sets.training)
    run.trivial.write({"typical": dataset.task.typical(training)})
    every = training.size * dataset.interface.shape[0] // MOST_VALUES + 1
    if kind_of(dataset.interface).has_columns and (fit := dataset.task.fit_linear(training, every)):
        run.linear.write({"weights": fit[0], "bias": fit[1]})


def awaits_trees(run: Run) -> bool:
    """They are fitted after the model is made, so that nobody has to wait for them to use it."""
    document = run.document()
    suits = kind_of(document.signature).has_columns and not document.signature.task.reconstructs
    can_keep = os.access(run.folder, os.W_OK)
    return bool(suits and document.data.source and can_keep and not run.trees.exists)


def typical_answer(run: Run, own: Callable[[], Dataset]) -> np.ndarray | None:
    """As stored, or else from the run's `own` samples, if those are still there."""
    if run.trivial.exists:
        return run.trivial.read()["typical"]
    with suppress(InputError):
        dataset = own()
        return dataset.task.typical(_given(run, dataset, dataset.sets.training))
    return None


def baseline_answers(
    run: Run,
    dataset: Dataset,
    rows: np.ndarray,
    typical: np.ndarray | None,
    noisy: np.ndarray | None,
    trees: Feed,
) -> Feed:
    """By `baseline/NAME/OUTPUT`."""
    given = _given(run, dataset, rows)._replace(noisy=noisy)
    answers = dataset.task.baselines(typical, given)
    if linear := run.linear.get():
        sums = given.features(1) @ linear["weights"] + linear["bias"]
        answers["linear"] = dataset.task.linear_answers(sums)
    if "roots" in trees:
        answers["trees"] = dataset.task.linear_answers(tree_sums(trees, dataset, rows))
    return {
        f"{BASELINE}{name}/{output}": values
        for name, feed in answers.items()
        for output, values in feed.items()
    }


def _given(run: Run, dataset: Dataset, rows: np.ndarray) -> Given:
    inputs, targets = dataset.samples.inputs, dataset.samples.targets

    def features(every: int) -> np.ndarray:
        name = f"{run.preparation_file.name} of run {run.id}"
        prepare = runner.checked_session(run.preparation_file.read_bytes(), name)
        return np.concatenate([runner.run(prepare, f)[FEATURES] for f in inputs.raw(rows[::every])])

    known = None if targets is None else targets[rows]
    return Given(len(rows), known, features, lambda: inputs.raw(rows))
