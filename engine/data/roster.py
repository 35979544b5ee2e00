"""Which samples a run had, and in which set. Later runs and scores are held against it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine.data.keys import KeyColumns, Keys, locate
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

    def trained_on(self, keys: Keys) -> np.ndarray | None:
        """Which of other samples were in this training set. None if they lack its columns."""
        theirs, trained = keys.by(self.columns), self.sets == TRAINING
        if theirs is None:
            return None
        if self.telling:
            return np.isin(theirs, self.keys[trained])
        # Equal inputs prove nothing here, unless they also stand in the same row.
        both, found = min(len(theirs), len(trained)), np.zeros(len(theirs), bool)
        found[:both] = trained[:both] & (theirs[:both] == self.keys[:both])
        return found


def earlier_choices(
    rosters: Iterable[Roster], keys: Keys, size: int, rules: tuple[str, str]
) -> np.ndarray:
    """For each sample, what the first run that had it under the same rules chose."""
    choices = np.full((2, size), UNDECIDED, np.int8)
    for roster in rosters:
        if roster.rules[0] != rules[0] or (theirs := keys.by(roster.columns)) is None:
            continue
        places = locate(theirs, roster.keys)
        for stage in range(1 + (roster.rules[1] == rules[1])):
            open_ = (choices[stage] == UNDECIDED) & (places >= 0)
            choices[stage, open_] = roster.choices[stage, places[open_]]
    return choices
