"""Whether a score is about subjects that the model has seen, or about new ones."""

from collections.abc import Callable

import numpy as np

from engine.base.errors import InputError
from engine.data.dataset import Dataset
from engine.data.samples import Samples
from engine.data.subjects import subject_keys
from engine.data.summary import in_a_list
from engine.data.table_keys import TableKeys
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
    counted, untold = dict[str, np.ndarray](), list[str]()
    for name in names:
        theirs, ours = (
            _subjects(scored, name),
            _subjects(own.samples, name) if own and is_sure else None,
        )
        matters = name == schema.group or name in schema.needed()
        if own and theirs is not None and ours is not None:
            known = np.isin(theirs[rows], ours[own.sets.training])
            counted |= {name: known} if matters or known.any() else {}
        elif matters:
            untold.append(name)
    doubt = f"It cannot be told whether run {run.id} has trained on the same {in_a_list(untold)}."
    return [*([_in_words(run, counted)] if counted else []), *([doubt] if untold else [])]


def _subjects(samples: Samples, name: str) -> np.ndarray | None:
    if name == samples.interface.source_schema.group:
        return samples.groups
    keys = samples.keys
    if isinstance(keys, TableKeys) and (own := keys.table.find(name)):
        return subject_keys(keys.column(own, "category").values[keys.rows])
    return None


def _in_words(run: Run, counted: dict[str, np.ndarray]) -> str:
    """One sentence, about the first. Of the others it names those that the model knows."""
    (name, known), *others = counted.items()
    said = (
        f"mix known and new subjects: {known.sum():,} of {len(known):,} samples "
        f"have a {name} that is in its training set too"
    )
    if not known.any():
        said = f"are about new subjects: no {name} here is in its training set"
    elif known.all():
        said = f"are about known subjects: every {name} here is in its training set too"
    if also := [other for other, seen in others if seen.any()]:
        joined = "and" if known.any() else "though"
        said += f", {joined} some samples share their {in_a_list(also, 'or')} with it"
    return f"The scores of run {run.id} {said}."
