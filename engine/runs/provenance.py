"""Where a new run comes from: the sets that earlier runs chose, and what its first weights saw."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from engine.base.errors import ChangedDataError, InputError, MissingDataError
from engine.data.checksum import checksum
from engine.data.dataset import Dataset, divide
from engine.data.keys import Keys
from engine.data.roster import Roster
from engine.data.samples import TRAINING, Samples
from engine.project.data import Data
from engine.project.document import Document
from engine.runs.inheritance import inherited_weights
from engine.runs.records import TOO_GOOD, Weights
from engine.runs.run import Run
from engine.runs.runs import Runs
from engine.runs.samples import dataset_of, stored_rosters, write_rosters

REMARKED, MOST_OF_A_KIND = ("changed_columns", "leak", "no_target", "unreadable", "absurd"), 3
"""The findings that stay with a run, and so reach its report."""
UNKNOWN_PAST = (
    "It is not known which samples the weights of run {} have been trained on. "
    f"If these are among them, {TOO_GOOD}"
)
ALIKE = (
    "The rows have few different values and no id, so they all count as new to run {}. "
    f"If it has trained on some of them, {TOO_GOOD}"
)


@dataclass(frozen=True)
class Learned:
    """What a run's weights have been trained on, in that run and before it."""

    rosters: list[Roster]
    in_full: bool
    """False if some of it was elsewhere, as for an imported model."""

    def seen(self, keys: Keys, size: int, run_id: str) -> tuple[np.ndarray, str]:
        """Which of these samples, and a warning if others may be among them."""
        seen, doubt = np.zeros(size, bool), "" if self.in_full else UNKNOWN_PAST.format(run_id)
        for roster in self.rosters:
            found, sure = roster.trained_on(keys, size)
            seen |= found
            if sure or not (roster.columns and keys.columns):
                continue
            lacking = [name for name, kind in roster.columns if keys.by(((name, kind),)) is None]
            if lacking:
                raise InputError(
                    f"The data lacks the column {lacking[0]}, so the samples that run {run_id} has "
                    "learned from cannot be told from new ones. Bring that column back, where you "
                    "can leave it out, or start from random weights."
                )
            doubt = doubt or ALIKE.format(run_id)
        return seen, doubt


@dataclass(frozen=True)
class Origin:
    """What a run stores of all this."""

    record: dict[str, Any]
    rosters: list[Roster]
    weights: Weights
    """Those that it starts with."""

    def write(self, run: Run) -> None:
        write_rosters(run, self.rosters)
        run.update(**self.record)


def learned_by(run: Run, now: Data | None) -> Learned:
    record = run.record()
    if not record.data:
        return Learned([], in_full=False)
    try:
        rosters = stored_rosters(run) or [dataset_of(run, now).roster]
    except (ChangedDataError, MissingDataError):
        return Learned([], in_full=False)
    if record.contents or not record.parent:  # its origin was stored with it
        return Learned(rosters, not record.unknown_past)
    with suppress(InputError):
        if int((parent := Runs(run.folder.parent).get(record.parent)).id) < int(run.id):
            before = learned_by(parent, now)
            return Learned(rosters + before.rosters, before.in_full)
    return Learned(rosters, in_full=False)


def earlier_rosters(runs: Runs, data: Data) -> Iterator[Roster]:
    """One for each different split that the project has had, oldest first."""
    records = {}
    for run in [*runs.all(), *runs.studies.all()]:
        with suppress(InputError):
            records[run] = run.record()
    first = {
        records[run].data: run
        for run in sorted(records, key=lambda r: records[r].created, reverse=True)
    }
    ordered = sorted(first.values(), key=lambda run: records[run].created)
    for run in ordered:
        with suppress(InputError):
            if run is ordered[-1] and records[run].data and not run.rosters.exists:
                dataset_of(run, data)  # which stores its roster, if it can
            yield from stored_rosters(run)[:1]


def divided(
    runs: Runs, document: Document, samples: Samples, study: Run | None = None
) -> tuple[Dataset, Origin]:
    """The split for a new run. Those of a study all follow the study's own."""
    data, start = document.data, document.training.start_from
    parent = runs.with_model(start) if start else None
    learned = learned_by(parent, data) if parent else Learned([], in_full=True)
    seen, doubt = learned.seen(samples.keys, len(samples), parent.id) if parent else (None, "")
    earlier = stored_rosters(study)[:1] if study else earlier_rosters(runs, data)
    dataset = divide(samples, data, earlier, seen)
    weights, afresh = inherited_weights(parent, document, dataset) if parent else ({}, "")
    remarks = [
        *(
            each.message
            for kind in REMARKED
            for each in islice((f for f in samples.findings if f.kind == kind), MOST_OF_A_KIND)
        ),
        *(each.message for each in dataset.remarks),
        afresh,
        doubt,
    ]
    record = {
        "contents": checksum(dataset.described(document).data),
        "parent": parent and parent.id,
        "unknown_past": not learned.in_full,
        "remarks": [*filter(None, remarks)],
    }
    inherited = [each for each in learned.rosters if not _trained_again(each, dataset)]
    return dataset, Origin(record, [dataset.roster, *inherited], weights)


def _trained_again(roster: Roster, dataset: Dataset) -> bool:
    own = dataset.samples.keys
    if (roster.columns, roster.telling) != (own.columns, own.telling):
        return False
    keys = own.by(roster.columns)
    return keys is not None and bool(
        np.isin(roster.keys[roster.sets == TRAINING], keys[dataset.sets.training]).all()
    )
