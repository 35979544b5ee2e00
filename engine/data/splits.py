"""Seeded, stratified splits in which a group is never torn apart."""

import warnings
from typing import NamedTuple

import numpy as np

from engine.base.lazy import model_selection
from engine.data.samples import FREE, TEST, TRAINING, UNUSED, VALIDATION, Samples
from engine.project.data import Split

UNDECIDED = -1
MANY_GROUPS = 1000
"""So many even out by themselves, and balancing them one by one would take seconds."""
Folds = list[tuple[np.ndarray, np.ndarray]]
"""The training and the validation samples of each."""


class Sets(NamedTuple):
    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    @classmethod
    def of(cls, sets: np.ndarray) -> "Sets":
        return cls(*(np.flatnonzero(sets == each) for each in (TRAINING, VALIDATION, TEST)))

    def codes(self, size: int) -> np.ndarray:
        sets = np.full(size, UNUSED, np.int8)
        for code, rows in zip((TRAINING, VALIDATION, TEST), self, strict=True):
            sets[rows] = code
        return sets


class Division(NamedTuple):
    sets: Sets
    choices: np.ndarray
    """For the test set, then for the validation set: 1 for each sample that was chosen, 0 for one
    that was passed over, and UNDECIDED for one that was not up for choice."""


def split(
    samples: Samples,
    groups: np.ndarray,
    settings: Split,
    earlier: np.ndarray | None = None,
    seen: np.ndarray | None = None,
) -> Division:
    """A set that the source brings is kept. The others are taken from the free samples.

    `earlier` choices stand, so that samples stay in their set while the data grows. Samples that
    the first weights have `seen` are never held out, and neither are their groups.
    """
    codes = samples.given.copy()
    if settings.fold:
        codes[codes == VALIDATION] = FREE
    elif settings.final and not settings.validation:
        codes[codes == VALIDATION] = TRAINING  # not free, so that the test set stays the study's
    brought, total = {*np.unique(codes)}, np.count_nonzero(codes == FREE)
    rng = np.random.default_rng(settings.seed)
    in_time = samples.task.in_time
    strata, choices = _strata(samples), np.full((2, len(codes)), UNDECIDED, np.int8)
    wanted = {TEST: settings.test * total, VALIDATION: settings.validation * total}
    if seen is not None:
        codes[seen & (codes > TRAINING)] = UNUSED
        before = np.arange(len(codes)) <= np.flatnonzero(seen).max()
        codes[(codes == FREE) & (before if in_time else np.isin(groups, groups[seen]))] = TRAINING
        asked = sum(size for held_out, size in wanted.items() if held_out not in brought)
        scarcity = min(1, np.count_nonzero(codes == FREE) / (asked or 1))
        wanted = {held_out: size * scarcity for held_out, size in wanted.items()}

    def choose(rows: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
        if in_time:  # the latest samples
            return np.arange(len(rows))[::-1] < np.rint(share * len(rows))
        if seen is not None and share > 0.999:  # every class is in the training set already
            return np.ones(len(rows), bool)
        return _choose(strata[rows], groups[rows], share, rng)

    # The test set is chosen first, so that it stays the same whatever validation is.
    for stage, (held_out, size) in enumerate(wanted.items()):
        free = np.flatnonzero(codes == FREE)
        if held_out == VALIDATION and settings.fold:
            folds = _folds_in_time if in_time else _folds
            found = folds(strata[free], groups[free], settings.fold[1], settings.seed)
            if found:
                training, validation = found[settings.fold[0]]
                codes[free], codes[free[training]], codes[free[validation]] = (
                    UNUSED,
                    FREE,
                    VALIDATION,
                )
        elif held_out not in brought:
            # Drawn even if nothing is left to choose, so that folds and subsets draw the same.
            chosen = choose(free, size / (len(free) or 1), rng)
            known = UNDECIDED if earlier is None or in_time else earlier[stage, free]
            if np.any(known != UNDECIDED):
                passed, chosen = (np.isin(groups[free], groups[free][known == k]) for k in (0, 1))
                chosen, new = chosen & ~passed, np.flatnonzero(~chosen & ~passed)
                share = max(size - chosen.sum(), 0) / (len(new) or 1)
                # Making up for removed samples must not take a new class out of training.
                share = min(share, 2 * size / len(free)) if seen is None else share
                chosen[new] = choose(free[new], share, np.random.default_rng(settings.seed))
            codes[free[chosen]], choices[stage, free] = held_out, chosen
    training = np.flatnonzero((codes == FREE) | (codes == TRAINING))
    if settings.subset and settings.subset < len(training):
        dropped = _choose(strata[training], training, 1 - settings.subset / len(training), rng)
        training = training[-settings.subset :] if in_time else training[~dropped]
    return Division(Sets.of(codes)._replace(training=training), choices)


def _folds(strata: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> Folds:
    """None if there are too few groups."""
    _, first, member_of = np.unique(groups, return_index=True, return_inverse=True)
    if len(first) < folds:
        return []
    # By first row, so that the folds do not depend on how the groups happen to be numbered.
    first, member_of = np.sort(first), np.argsort(np.argsort(first))[member_of]
    strata = strata if np.bincount(strata[first]).max() >= folds else np.zeros_like(strata)
    settings = {"n_splits": folds, "shuffle": True, "random_state": seed}
    with warnings.catch_warnings(action="ignore"):  # of a class that is smaller than the folds
        if len(first) <= MANY_GROUPS and len(first) < len(groups):
            splitter = model_selection.StratifiedGroupKFold(**settings)
            return list(splitter.split(groups, strata, member_of))
        of_groups = model_selection.StratifiedKFold(**settings).split(first, strata[first])
        masks = [np.isin(member_of, held_out) for _, held_out in of_groups]
    return [(np.flatnonzero(~each), np.flatnonzero(each)) for each in masks]


def _folds_in_time(strata: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> Folds:
    """The latest first. None learns from its future."""
    if len(groups) <= folds:
        return []
    return list(model_selection.TimeSeriesSplit(folds).split(groups))[::-1]


def _strata(samples: Samples) -> np.ndarray:
    targets = samples.targets
    if targets is None:
        return np.zeros(len(samples), int)
    if samples.original_labels:
        return targets
    return np.searchsorted(np.quantile(targets, np.linspace(0.1, 0.9, 9)), targets)


def _choose(
    strata: np.ndarray, groups: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """About that share of each stratum, in whole groups. scikit-learn has no such hold-out."""
    _, first, member_of, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    # By first row, so that the result does not depend on how the groups happen to be numbered.
    order = np.argsort(first)[rng.permutation(len(first))]
    mixed = np.mean(strata != strata[first][member_of]) > 0.2 if len(strata) else False
    group_strata = np.zeros(len(first), int) if mixed else strata[first]
    order = order[np.argsort(group_strata[order], kind="stable")]
    chosen, shortfall = np.zeros(len(first), bool), 0.0
    for waiting in np.split(order, np.flatnonzero(np.diff(group_strata[order])) + 1):
        shortfall += share * sizes[waiting].sum()
        # The largest group stays behind, so that every class can be learned.
        waiting = np.delete(waiting, sizes[waiting].argmax()) if len(waiting) else waiting
        fitting = waiting[sizes[waiting] <= max(share * len(groups) * 1.5, 1)]
        taken = fitting[np.cumsum(sizes[fitting]) - sizes[fitting] / 2 <= shortfall]
        chosen[taken], shortfall = True, shortfall - sizes[taken].sum()
    return chosen[member_of]
