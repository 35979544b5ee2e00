"""Seeded, stratified splits in which a group is never torn apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.data.samples import FREE, TEST, TRAINING, UNUSED, VALIDATION, Samples
from engine.project.data import Split

UNDECIDED = -1


class Parts(NamedTuple):
    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    @classmethod
    def of(cls, sets: np.ndarray) -> "Parts":
        return cls(*(np.flatnonzero(sets == each) for each in (TRAINING, VALIDATION, TEST)))

    def sets(self, size: int) -> np.ndarray:
        sets = np.full(size, UNUSED, np.int8)
        for code, rows in zip((TRAINING, VALIDATION, TEST), self, strict=True):
            sets[rows] = code
        return sets


class Division(NamedTuple):
    parts: Parts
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
    part = samples.given.copy()
    if settings.fold:
        part[part == VALIDATION] = FREE
    brought, total = {*np.unique(part)}, np.count_nonzero(part == FREE)
    rng = np.random.default_rng(settings.seed)
    in_time = samples.interface.task == "forecast"
    strata, choices = _strata(samples), np.full((2, len(part)), UNDECIDED, np.int8)
    wanted = {TEST: settings.test * total, VALIDATION: settings.validation * total}
    if seen is not None:
        part[seen & (part > TRAINING)] = UNUSED
        before = np.arange(len(part)) <= np.flatnonzero(seen).max()
        part[(part == FREE) & (before if in_time else np.isin(groups, groups[seen]))] = TRAINING
        asked = sum(size for held_out, size in wanted.items() if held_out not in brought)
        scarcity = min(1, np.count_nonzero(part == FREE) / (asked or 1))
        wanted = {held_out: size * scarcity for held_out, size in wanted.items()}

    def assign(rows: np.ndarray, shares: Sequence[float], rng: np.random.Generator) -> np.ndarray:
        if in_time:  # the latest samples first
            ends = np.rint(np.cumsum(shares) * len(rows))
            return np.searchsorted(ends, np.arange(len(rows))[::-1], side="right")
        if seen is not None and shares[0] > 0.999:  # every class is in the training set already
            return np.zeros(len(rows), int)
        return _assign(strata[rows], groups[rows], shares, rng)

    # The test set is chosen first, so that it stays the same whatever validation is.
    for stage, (held_out, size) in enumerate(wanted.items()):
        free = np.flatnonzero(part == FREE)
        if held_out == VALIDATION and settings.fold:
            index, folds = settings.fold
            shares = [1 / (folds + 1)] * folds if in_time else [1 / folds] * (folds - 1)
            assigned = assign(free, shares, rng)
            part[free[assigned == index]] = VALIDATION
            part[free[(assigned < index) & in_time]] = UNUSED  # never learn from the future
        elif held_out not in brought:
            # Drawn even if nothing is left to choose, so that folds and subsets draw the same.
            chosen = assign(free, [size / (len(free) or 1)], rng) == 0
            known = UNDECIDED if earlier is None or in_time else earlier[stage, free]
            if np.any(known != UNDECIDED):
                passed, chosen = (np.isin(groups[free], groups[free][known == k]) for k in (0, 1))
                chosen, new = chosen & ~passed, np.flatnonzero(~chosen & ~passed)
                share = max(size - chosen.sum(), 0) / (len(new) or 1)
                # Making up for removed samples must not take a new class out of training.
                share = min(share, 2 * size / len(free)) if seen is None else share
                chosen[new] = assign(free[new], [share], np.random.default_rng(settings.seed)) == 0
            part[free[chosen]], choices[stage, free] = held_out, chosen
    training = np.flatnonzero((part == FREE) | (part == TRAINING))
    if settings.subset and settings.subset < len(training):
        assigned = _assign(strata[training], training, [1 - settings.subset / len(training)], rng)
        training = training[-settings.subset :] if in_time else training[assigned == 1]
    return Division(Parts.of(part)._replace(training=training), choices)


def _strata(samples: Samples) -> np.ndarray:
    targets = samples.targets
    if targets is None:
        return np.zeros(len(samples), int)
    if samples.original_labels:
        return targets
    return np.searchsorted(np.quantile(targets, np.linspace(0.1, 0.9, 9)), targets)


def _assign(
    strata: np.ndarray, groups: np.ndarray, shares: Sequence[float], rng: np.random.Generator
) -> np.ndarray:
    """For each sample, an index into `shares`, or `len(shares)` for the rest."""
    _, first, member_of, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    # By first row, so that the result does not depend on how the groups happen to be numbered.
    order = np.argsort(first)[rng.permutation(len(first))]
    mixed = np.mean(strata != strata[first][member_of]) > 0.2 if len(strata) else False
    group_strata = np.zeros(len(first), int) if mixed else strata[first]
    order = order[np.argsort(group_strata[order], kind="stable")]
    assigned = np.full(len(first), len(shares))
    shortfall = np.zeros(len(shares))
    for waiting in np.split(order, np.flatnonzero(np.diff(group_strata[order])) + 1):
        total = sizes[waiting].sum()
        # The largest group stays behind, so that every class can be learned.
        waiting = np.delete(waiting, sizes[waiting].argmax()) if len(waiting) else waiting
        for share_index, share in enumerate(shares):
            shortfall[share_index] += share * total
            fitting = waiting[sizes[waiting] <= max(share * len(groups) * 1.5, 1)]
            taken = fitting[
                np.cumsum(sizes[fitting]) - sizes[fitting] / 2 <= shortfall[share_index]
            ]
            assigned[taken] = share_index
            shortfall[share_index] -= sizes[taken].sum()
            waiting = waiting[assigned[waiting] == len(shares)]
    return assigned[member_of]
