"""Whether a score is about subjects that the model has seen, or about new ones."""

from collections.abc import Callable

import numpy as np

from engine.base.errors import InputError
from engine.data.dataset import Dataset
from engine.data.samples import Samples
from engine.runs.run import Run
from engine.runs.samples import is_whole


def about_subjects(
    run: Run, scored: Samples, rows: np.ndarray, trained: Callable[[], Dataset]
) -> list[str]:
    """It is counted, since a test file can bring known subjects even to a grouped split."""
    schema = scored.interface.source_schema
    if not (names := [*dict.fromkeys(filter(None, [schema.group, *schema.subjects]))]):
        return []
    try:
        own = trained()
    except InputError:  # the training data is gone
        own = None
    # In changed data, rows that are much alike cannot be told from each other's subjects.
    is_sure = own and (is_whole(run, own) or own.samples.keys.telling)
    notes = []
    for name in names:
        theirs, ours = (
            _subjects(scored, name),
            _subjects(own.samples, name) if own and is_sure else None,
        )
        matters = name == schema.group or name in schema.needed()
        if own and theirs is not None and ours is not None:
            known = np.isin(theirs[rows], ours[own.sets.training])
            notes += [_in_words(run, name, known)] if matters or known.any() else []
        elif matters:
            notes.append(f"It cannot be told whether run {run.id} has trained on the same {name}.")
    return notes


def _subjects(samples: Samples, name: str) -> np.ndarray | None:
    if name == samples.interface.source_schema.group:
        return samples.groups
    return samples.keys.by(((name, "category"),))


def _in_words(run: Run, name: str, known: np.ndarray) -> str:
    scores = f"The scores of run {run.id}"
    if not known.any():
        return f"{scores} are about new subjects: no {name} here is in its training set."
    if known.all():
        return f"{scores} are about known subjects: every {name} here is in its training set too."
    return (
        f"{scores} mix known and new subjects: {known.sum():,} of {len(known):,} samples "
        f"have a {name} that is in its training set too."
    )
