"""Whether a score is about subjects that the model has seen, or about new ones."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from engine.base.errors import InputError
from engine.data.dataset import Dataset
from engine.data.samples import Samples


def about_subjects(scored: Samples, rows: np.ndarray, trained: Callable[[], Dataset]) -> list[str]:
    """It is counted, since a test file can bring known subjects even to a grouped split."""
    schema, notes = scored.interface.source_schema, []
    names = dict.fromkeys(filter(None, [schema.group, *schema.subjects]))
    with suppress(InputError):  # the training data is gone
        own = trained() if names else None
        for name in names:
            assert own
            theirs, ours = (_subjects(each, name, own) for each in (scored, own.samples))
            if theirs is not None and ours is not None:
                notes.append(_in_words(name, np.isin(theirs[rows], ours[own.sets.training])))
    return notes


def _subjects(samples: Samples, name: str, own: Dataset) -> np.ndarray | None:
    keys = samples.keys.by(((name, "category"),))
    return samples.groups if keys is None and samples is own.samples else keys


def _in_words(name: str, known: np.ndarray) -> str:
    if not known.any():
        return f"The scores are about new subjects: no {name} here is in the training set."
    if known.all():
        return f"The scores are about known subjects: every {name} here is in the training set too."
    return (
        f"The scores mix known and new subjects: {known.sum():,} of {len(known):,} samples "
        f"have a {name} that is in the training set too."
    )
