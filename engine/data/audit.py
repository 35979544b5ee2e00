"""What a user should know about any data before training on it."""

from collections.abc import Iterator

import numpy as np

from engine.data.dataset import Dataset
from engine.data.summary import Finding
from engine.layers.base import count


def audit(dataset: Dataset) -> list[Finding]:
    return [
        *dataset.samples.findings,
        *dataset.remarks,
        *_repeats(dataset),
        *_classes(dataset),
        *_parts(dataset),
    ]


def _repeats(dataset: Dataset) -> Iterator[Finding]:
    prints, sets = dataset.fingerprints, dataset.sets
    repeats = len(prints) - len(np.unique(prints))
    if not repeats or dataset.task.in_time:
        return
    held_out = np.concatenate([sets.validation, sets.test])
    leaked = int(np.isin(prints[held_out], prints[sets.training]).sum())
    outcome = "No held-out sample has a copy in the training set."
    if leaked:
        outcome = (
            f"{leaked:,} of the held-out samples also stand in the training set, "
            "which can make scores look better than they are."
        )
    message = f"Found {count(repeats, 'sample')} with the same inputs as another. {outcome}"
    yield Finding(kind="repeats", message=message)


def _classes(dataset: Dataset) -> Iterator[Finding]:
    names, counts = dataset.interface.labels, dataset.class_counts()
    if remark := dataset.task.remark():
        yield Finding(kind="one_anomaly", message=remark)
    if not dataset.task.classifies:
        return
    if counts.max() > 3 * counts.min():
        message = (
            f"The classes are uneven: {names[counts.argmin()]} has "
            f"{counts.min() / counts.sum():.1%} of the samples, and always answering "
            f"{names[counts.argmax()]} would be {counts.max() / counts.sum():.1%} right. "
            "Look at recall and precision too."
        )
        yield Finding(kind="imbalance", message=message)
    held_out = [rows for rows in dataset.sets[1:] if len(rows)]
    sets = [dataset.sets.training, *held_out]
    absent = np.flatnonzero(np.min([dataset.class_counts(rows) for rows in sets], axis=0) == 0)
    unlearned = np.flatnonzero(dataset.class_counts(dataset.sets.training) == 0)
    if len(unlearned):
        listed = ", ".join(names[index] for index in unlearned[:10])
        message = f"Some classes are not in the training set, so they cannot be learned: {listed}."
        yield Finding(kind="unlearned_classes", message=message)
    if len(absent := np.setdiff1d(absent, unlearned)):
        listed = ", ".join(f"{names[index]} ({counts[index]})" for index in absent[:10])
        message = (
            f"Some classes are missing from a held-out set, so it cannot score them: {listed}."
        )
        yield Finding(kind="small_classes", message=message)


def _parts(dataset: Dataset) -> Iterator[Finding]:
    if not len(dataset.sets.validation):
        message = "There is no validation set, so overfitting cannot be seen while training."
        yield Finding(kind="no_validation", message=message)
