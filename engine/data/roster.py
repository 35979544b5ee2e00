"""Which samples a run had, and in which set. Later runs and scores are held against it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.data.keys import KeyColumns, Keys, locate
from engine.data.linkage import Linker, Sketch
from engine.data.samples import TRAINING
from engine.data.splits import UNDECIDED


@dataclass(frozen=True)
class Roster:
    columns: KeyColumns
    telling: bool
    rules: tuple[str, str]
    """The settings that chose the test set, and the validation set."""
    keys: np.ndarray
    sets: np.ndarray
    choices: np.ndarray
    """What those rules chose. See `Division`."""
    sketch: Sketch

    def find(self, keys: Keys, size: int) -> "Found":
        theirs = keys.by(self.columns)
        exact = self.telling and theirs is not None
        places = np.full(size, -1)
        if theirs is not None and (exact or np.array_equal(theirs, self.keys)):
            places = locate(theirs, self.keys)
        if (places >= 0).all() or np.count_nonzero(places >= 0) == len(self.keys):
            return Found(places, sure=True)
        linker = Linker(self.sketch, keys, places)
        if linker.by_id():
            sure = True
        elif self.telling:
            sure = exact or (bool(linker.old.size) and linker.is_distinctive)
        else:
            linker.by_order_or_count()
            sure = bool((places >= 0).any())
        if self.telling:
            linker.by_place()
            linker.by_other_columns()
        return Found(places, sure)

    def trained_on(self, keys: Keys, size: int) -> tuple[np.ndarray, bool]:
        """Which of other samples were in this training set, and whether that can be told."""
        (places, sure), trained = self.find(keys, size), self.sets == TRAINING
        seen = (places >= 0) & trained[places]
        if self.telling and (theirs := keys.by(self.columns)) is not None:
            seen |= np.isin(theirs, self.keys[trained])  # further copies too
        return seen, sure


class Found(NamedTuple):
    places: np.ndarray
    """Of each sample in the roster, or -1."""
    sure: bool
    """False if some may be there unrecognised."""


def earlier_choices(
    rosters: Iterable[Roster], keys: Keys, size: int, rules: tuple[str, str]
) -> np.ndarray:
    """For each sample, what the first run that had it under the same rules chose."""
    choices = np.full((2, size), UNDECIDED, np.int8)
    for roster in rosters:
        if roster.rules[0] != rules[0]:
            continue
        places = roster.find(keys, size).places
        for stage in range(1 + (roster.rules[1] == rules[1])):
            open_ = (choices[stage] == UNDECIDED) & (places >= 0)
            choices[stage, open_] = roster.choices[stage, places[open_]]
    return choices
