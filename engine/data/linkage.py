"""Record linkage: recognising rows whose cells have been edited, or that equal others by chance.

A link is made only on evidence far beyond what unrelated rows would give.
"""

from collections import Counter
from dataclasses import dataclass
from functools import reduce

import numpy as np

from engine.data.keys import KeyColumns, Keys, locate, mixed

PROBES, PATTERNS = 60, 4
NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Sketch:
    """Hashes of each sample's id, and of a few of its cells."""

    identifier: KeyColumns
    details: KeyColumns
    ids: np.ndarray
    cells: np.ndarray

    @classmethod
    def of(cls, keys: Keys, size: int) -> "Sketch":
        ids = keys.by(keys.identifier) if keys.identifier else None
        cells = _cells(keys, keys.details, size)
        return cls(
            keys.identifier, keys.details, np.zeros(0, np.uint64) if ids is None else ids, cells
        )


@dataclass
class Linker:
    """Fills in `places`: for each new sample, its row in the sketch, or -1."""

    sketch: Sketch
    keys: Keys
    places: np.ndarray

    def __post_init__(self) -> None:
        there = [self.keys.by((each,)) is not None for each in self.sketch.details]
        columns = tuple(each for each, has in zip(self.sketch.details, there, strict=True) if has)
        self.old = self.sketch.cells[:, np.array(there, bool)]
        self.new = _cells(self.keys, columns, len(self.places))

    def by_id(self) -> bool:
        """Whether both have ids. Those that start again in each file link nothing."""
        ids = self.keys.by(self.sketch.identifier) if len(self.sketch.ids) else None
        if ids is None:
            return False
        return self._link_if_alike(*self._pairs(ids, self.sketch.ids))

    def by_place(self) -> None:
        """A row that was edited where it stood follows the same unchanged row as it did."""
        rows = np.arange(len(self.places))
        above = np.maximum.accumulate(np.where(self.places >= 0, rows, -1))
        expected = np.where(above >= 0, self.places[above], -1) + rows - above
        new, old = self._pairs(expected, np.arange(len(self.old)))
        same = (self.new[new] == self.old[old]).sum(1) * 2 > self.old.shape[1]
        if same.any() and same.mean() >= NEARLY_ALL:
            self._link_if_alike(new[same], old[same])

    def by_other_columns(self) -> None:
        """Where many rows were edited alike: a category renamed, blanks filled, a column gone."""
        for columns in self._usual_agreements():
            ours, theirs = _joined(self.old[:, columns]), _joined(self.new[:, columns])
            # Old rows have twins among each other about as often as they would among new rows.
            _, kinds, counts = np.unique(ours, return_inverse=True, return_counts=True)
            unknown, gone = self._open()
            share = len(unknown) / len(ours)
            by_chance = np.minimum(1, (counts[kinds[gone]] - 1) * share).sum() * max(1, share)
            new, old = self._pairs(theirs, ours)
            if len(new) >= 5 + by_chance + 4 * np.sqrt(by_chance):
                self.places[new] = old

    def by_order_or_count(self) -> None:
        """For rows with few values. They are the old ones only if nearly all of those are there."""
        ours, theirs = _joined(self.old), _joined(self.new)
        both = min(len(ours), len(theirs))
        if np.mean(ours[:both] == theirs[:both]) >= NEARLY_ALL:
            self.places[:both] = np.arange(both)
        elif np.count_nonzero((found := locate(theirs, ours)) >= 0) >= 0.99 * len(ours):
            self.places[:] = found

    @property
    def is_distinctive(self) -> bool:
        """Whether the columns that both have tell the old rows apart."""
        distinct = len(np.unique(_joined(self.old)))
        return distinct >= NEARLY_ALL * len(np.unique(_joined(self.sketch.cells)))

    def _link_if_alike(self, new: np.ndarray, old: np.ndarray) -> bool:
        """If their cells differ less than half as often as those of unrelated rows."""
        if len(new) and self.old.size:
            shuffled = np.random.default_rng(0).permutation(self.old[:: len(self.old) // 2000 + 1])
            unrelated = np.mean(shuffled != np.roll(shuffled, 1, axis=0))
            if np.mean(self.new[new] != self.old[old]) > unrelated / 2:
                return False
        self.places[new] = old
        return True

    def _open(self) -> tuple[np.ndarray, np.ndarray]:
        """An old row that is still there as it was cannot also be an edited one."""
        return np.flatnonzero(self.places < 0), np.setdiff1d(np.arange(len(self.old)), self.places)

    def _pairs(self, theirs: np.ndarray, ours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        new, old = self._open()
        found = locate(theirs[new], ours[old])
        return new[found >= 0], old[found[found >= 0]]

    def _usual_agreements(self) -> list[np.ndarray]:
        """The columns in which some new rows agree with their nearest old row."""
        new, old = self._open()
        if not (len(new) and len(old) and self.old.size):
            return []
        gone, patterns = self.old[old], Counter[tuple[bool, ...]]()
        # Agreeing in a column with many values says more.
        weights = np.log([len(np.unique(each)) + 1 for each in gone[:5000].T], dtype=np.float32)
        for row in self.new[new[:: len(new) // PROBES + 1]]:
            agrees = gone == row
            nearest = agrees[(agrees @ weights).argmax()]
            patterns[tuple(nearest)] += 2 * nearest.sum() > len(row)
        return [np.array(each) for each, _ in (+patterns).most_common(PATTERNS)]


def _cells(keys: Keys, columns: KeyColumns, size: int) -> np.ndarray:
    cells = np.zeros((size, len(columns)), np.uint16)
    for index, column in enumerate(columns):
        cells[:, index] = np.asarray(keys.by((column,)))
    return cells


def _joined(cells: np.ndarray) -> np.ndarray:
    return reduce(mixed, cells.T, np.zeros(len(cells), np.uint64))
