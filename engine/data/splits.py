"""Seeded, stratified splits in which a group is never torn apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.data.samples import FREE, TEST, TRAINING, VALIDATION, Samples
from engine.project.data import Split


class Parts(NamedTuple):
    training: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def split(samples: Samples, groups: np.ndarray, settings: Split) -> Parts:
    """A part that the source brings is kept. The others are taken from the free samples."""
    part = samples.given.copy()
    if settings.fold:
        part[part == VALIDATION] = FREE
    rng = np.random.default_rng(settings.seed)
    total = np.count_nonzero(part == FREE)
    in_time = samples.interface.task == "forecast"
    strata = _strata(samples)

    def deal(shares: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
        free = np.flatnonzero(part == FREE)
        if in_time:  # the latest samples first
            ends = np.rint(np.cumsum(shares) * len(free))
            return free, np.searchsorted(ends, np.arange(len(free))[::-1], side="right")
        return free, _deal(strata[free], groups[free], shares, rng)

    # The test part is dealt first, so that it stays the same whatever validation is.
    for held_out, share in ((TEST, settings.test), (VALIDATION, settings.validation)):
        if held_out == VALIDATION and settings.fold:
            index, folds = settings.fold
            free, hands = deal([1 / (folds + 1)] * folds if in_time else [1 / folds] * (folds - 1))
            part[free[hands == index]] = VALIDATION
            part[free[(hands < index) & in_time]] = FREE - 1  # never learn from the future
        elif held_out not in part:
            free, hands = deal([share * total / (np.count_nonzero(part == FREE) or 1)])
            part[free[hands == 0]] = held_out
    training = np.flatnonzero((part == FREE) | (part == TRAINING))
    if settings.subset and settings.subset < len(training):
        hands = _deal(strata[training], training, [1 - settings.subset / len(training)], rng)
        training = training[-settings.subset :] if in_time else training[hands == 1]
    return Parts(training, np.flatnonzero(part == VALIDATION), np.flatnonzero(part == TEST))


def _strata(samples: Samples) -> np.ndarray:
    targets = samples.targets
    if targets is None:
        return np.zeros(len(samples), int)
    if samples.original_labels:
        return targets
    return np.searchsorted(np.quantile(targets, np.linspace(0.1, 0.9, 9)), targets)


def _deal(
    strata: np.ndarray, groups: np.ndarray, shares: Sequence[float], rng: np.random.Generator
) -> np.ndarray:
    """Each sample's hand: an index into `shares`, or `len(shares)` for the rest."""
    _, first, member_of, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    # By first row, so that the deal does not depend on how the groups happen to be numbered.
    order = np.argsort(first)[rng.permutation(len(first))]
    mixed = np.mean(strata != strata[first][member_of]) > 0.2 if len(strata) else False
    group_strata = np.zeros(len(first), int) if mixed else strata[first]
    order = order[np.argsort(group_strata[order], kind="stable")]
    hands = np.full(len(first), len(shares))
    owed = np.zeros(len(shares))
    for waiting in np.split(order, np.flatnonzero(np.diff(group_strata[order])) + 1):
        total = sizes[waiting].sum()
        # The largest group stays behind, so that every class can be learned.
        waiting = np.delete(waiting, sizes[waiting].argmax()) if len(waiting) else waiting
        for hand, share in enumerate(shares):
            owed[hand] += share * total
            fitting = waiting[sizes[waiting] <= max(share * len(groups) * 1.5, 1)]
            taken = fitting[np.cumsum(sizes[fitting]) - sizes[fitting] / 2 <= owed[hand]]
            hands[taken] = hand
            owed[hand] -= sizes[taken].sum()
            waiting = waiting[hands[waiting] == len(shares)]
    return hands[member_of]
