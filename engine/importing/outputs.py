"""What an imported model's output means: its task, and the names of its classes."""

import re
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

from engine.base.errors import InputError
from engine.kinds.base import Kind
from engine.project.graph import Graph
from engine.tasks import TASKS
from engine.tasks.base import Loss

LABELS_FILE = "labels.txt"
_LOSSES: dict[Loss, str] = {
    "binary_crossentropy": r"binary\w*crossentropy|^bce$|^(squared)?hinge$",
    "categorical_crossentropy": r"categorical|kldivergence|kullback|^kld$",
    "mae": r"meanabsolute|^map?e$",
    "huber": r"huber|logcosh",
    "mse": r"meansquared|^msl?e$|poisson",
}
"""Each of ours, and the names of Keras's that are nearest to it."""


def nearest_loss(stored: Any) -> Loss | None:
    """None if the model was never compiled, or had a loss of its author's own."""
    names = [name.lower().replace("_", "") for name in _texts(stored)]
    found = (loss for name in names for loss, known in _LOSSES.items() if re.search(known, name))
    return next(found, None)


def _texts(stored: Any) -> Iterator[str]:
    """A loss is stored as a name, a class or a function, alone or for each output."""
    if isinstance(stored, str):
        yield stored
    elif isinstance(stored, dict | list):
        for each in stored.values() if isinstance(stored, dict) else stored:
            yield from _texts(each)


def likely_task(graph: Graph, kind: Kind, loss: Loss | None) -> tuple[str, str]:
    """Its name, and a remark if it had to be guessed or does not quite fit."""
    output, activation = graph.shapes[graph.output], graph.output_activation
    numbers = prod(output)
    # Softmax chooses among classes even where it was trained on the squared error.
    if activation == "softmax" or loss == "categorical_crossentropy":
        return "classification", ""
    if output == graph.document.signature.shape and numbers > 1:
        rebuilding = next(name for name in kind.tasks if TASKS[name].reconstructs)
        return rebuilding, "Its output has its input's shape, so it is taken for an autoencoder."
    if loss == "binary_crossentropy" or (not loss and activation == "sigmoid"):
        several = (
            "The model gives each class a probability of its own. Convas chooses one class, so "
            "its probabilities keep their order but add up to 1."
        )
        return "classification", several if numbers > 1 else ""
    if not loss:
        task = "classification" if numbers > 1 else "regression"
        return task, f"The file stores no known loss, so the task is taken to be {task}."
    if numbers > 1:
        raise InputError(
            f"By its loss, the model is a regression of {numbers:,} numbers. "
            "Convas predicts one number for each sample, so it cannot import this model."
        )
    return "regression", ""


def class_names(model: Path, classes: int) -> tuple[tuple[str, ...], str]:
    """From the labels file beside the model, with or without Teachable Machine's numbers.

    Also gives a remark on that file. There are no names if it is missing or does not fit.
    """
    file = model.with_name(LABELS_FILE)
    if not (classes and file.is_file()):
        return (), ""
    try:
        lines = file.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError):
        return (), f"{LABELS_FILE} cannot be read as UTF-8 text, so the classes are numbered."
    names = [line.strip() for line in lines if line.strip()]
    if all(re.match(rf"{number}\s", name) for number, name in enumerate(names)):
        names = [name.split(maxsplit=1)[1] for name in names]
    if not len(names) == len(set(names)) == classes:
        return (), f"{LABELS_FILE} does not name {classes} different classes, so they are numbered."
    return tuple(names), f"The classes are named from {LABELS_FILE}."
