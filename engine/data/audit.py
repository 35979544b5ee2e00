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
    prints, parts = dataset.fingerprints, dataset.parts
    repeats = len(prints) - len(np.unique(prints))
    if not repeats or dataset.signature.task == "forecast":
        return
    held_out = np.concatenate([parts.validation, parts.test])
    leaked = int(np.isin(prints[held_out], prints[parts.training]).sum())
    outcome = "No held-out sample has a copy in the training set."
    if leaked:
        outcome = (
            f"{leaked:,} of the held-out samples also stand in the training part, "
            "which can make scores look better than they are."
        )
    message = f"Found {count(repeats, 'sample')} with the same inputs as another. {outcome}"
    yield Finding(kind="repeats", message=message)


def _classes(dataset: Dataset) -> Iterator[Finding]:
    names, counts = dataset.interface.labels, dataset.class_counts()
    if dataset.signature.task == "anomaly" and len(names) > 2:
        message = f"Only {names[dataset.positive]} counts as anomalous, and all others as normal."
        yield Finding(kind="one_anomaly", message=message)
    if dataset.signature.task != "classification":
        return
    if counts.max() > 3 * counts.min():
        message = (
            f"The classes are uneven: {names[counts.argmin()]} has "
            f"{counts.min() / counts.sum():.1%} of the samples, and always answering "
            f"{names[counts.argmax()]} would be {counts.max() / counts.sum():.1%} right. "
            "Look at recall and precision too."
        )
        yield Finding(kind="imbalance", message=message)
    held_out = [rows for rows in dataset.parts[1:] if len(rows)]
    parts = [dataset.parts.training, *held_out]
    absent = np.flatnonzero(np.min([dataset.class_counts(rows) for rows in parts], axis=0) == 0)
    unlearned = np.flatnonzero(dataset.class_counts(dataset.parts.training) == 0)
    if len(unlearned):
        listed = ", ".join(names[index] for index in unlearned[:10])
        message = f"Some classes are not in the training part, so they cannot be learned: {listed}."
        yield Finding(kind="unlearned_classes", message=message)
    if len(absent := np.setdiff1d(absent, unlearned)):
        listed = ", ".join(f"{names[index]} ({counts[index]})" for index in absent[:10])
        message = (
            f"Some classes are missing from a held-out part, so it cannot score them: {listed}."
        )
        yield Finding(kind="small_classes", message=message)


def _parts(dataset: Dataset) -> Iterator[Finding]:
    if not len(dataset.parts.validation):
        message = "There is no validation part, so overfitting cannot be seen while training."
        yield Finding(kind="no_validation", message=message)
