"""A run's own samples, found again in data that may have moved or changed since."""

import json
from contextlib import suppress

import numpy as np

from engine.base.errors import ChangedDataError, InputError, MissingDataError
from engine.base.progress import Progress, silent
from engine.data.dataset import Dataset, by_the_settings, divide, with_sets
from engine.data.keys import locate
from engine.data.linkage import Sketch
from engine.data.roster import Roster
from engine.data.samples import Samples
from engine.data.splits import Sets
from engine.kinds import kind_of
from engine.project.data import Data, source_title
from engine.runs.run import Run
from engine.sources import reading

_ARRAYS = ("keys", "sets", "choices", "ids", "cells")


def write_rosters(run: Run, rosters: list[Roster]) -> None:
    """Its own, then those of earlier runs whose training samples it did not all train on again."""
    about, arrays = [], dict[str, np.ndarray]()
    for index, each in enumerate(rosters):
        sketch = each.sketch
        about.append((each.columns, sketch.identifier, sketch.details, each.telling, each.rules))
        values = (each.keys, each.sets, each.choices, sketch.ids, sketch.cells)
        arrays |= {f"{index}/{name}": value for name, value in zip(_ARRAYS, values, strict=True)}
    run.rosters.write(arrays | {"about": np.array(json.dumps(about))})


def stored_rosters(run: Run) -> list[Roster]:
    if not run.rosters.exists:
        return []
    arrays, rosters = run.rosters.read(), []
    for index, (*named, telling, rules) in enumerate(json.loads(str(arrays["about"]))):
        columns, identifier, details = (tuple(map(tuple, each)) for each in named)
        keys, sets, choices, ids, cells = (arrays[f"{index}/{name}"] for name in _ARRAYS)
        sketch = Sketch(identifier, details, ids, cells)
        rosters.append(Roster(columns, telling, tuple(rules), keys, sets, choices, sketch))
    return rosters


def dataset_of(run: Run, now: Data | None = None, progress: Progress = silent) -> Dataset:
    """Those of its samples that are still there, in their sets. `now` is the project's data."""
    own = run.document().data
    if not own.source:
        return reading.generated(run.document())
    places = [own]
    if now and now.source:
        moved = {name: getattr(now, name) for name in own.paths() if getattr(now, name)}
        places += [own.changed(**moved)] if own.changed(**moved) != own else []
    found, missing = list[Dataset](), list[MissingDataError]()
    for data in places:
        try:
            found.append(_find(run, data, progress))
        except MissingDataError as error:
            missing.append(error)
        except ChangedDataError:
            continue
        if found and is_whole(run, found[-1]):
            return found[-1]
    if found:
        return max(found, key=lambda each: len(each.samples))
    if len(missing) == len(places):
        raise missing[-1]
    raise changed(run)


def is_whole(run: Run, dataset: Dataset) -> bool:
    return run.record().data in ("", dataset.identity)


def changed(run: Run) -> ChangedDataError:
    return ChangedDataError(
        f"The data has changed since run {run.id}, and no longer holds all of its samples as they "
        "were. Train again, with Start from if you like, or score the run on a labelled file."
    )


def read_like(run: Run, data: Data, progress: Progress) -> tuple[Samples, list[str]]:
    model = run.interface.read()
    if found := reading.read_like(model, data, progress):
        return found
    takes = kind_of(model).takes(model)
    raise InputError(
        f"{source_title(data.source)} does not suit run {run.id}, which takes {takes}."
    )


def as_dataset(samples: Samples, data: Data, parts: Sets) -> Dataset:
    """Of samples from `read_like`, whose interface is settled."""
    model = samples.interface
    dataset = Dataset(data, samples, samples.inputs.fingerprints(), parts, model.positive)
    dataset.interface = model
    return dataset


def _find(run: Run, data: Data, progress: Progress) -> Dataset:
    rosters = stored_rosters(run)
    model = run.interface.get()
    try:
        samples = (
            reading.read_by(model.source_schema, data, progress)
            if model
            else reading.read(data, progress)
        )
        if dataset := _unchanged(run, samples, data, rosters):
            return dataset
    except MissingDataError:
        raise
    except InputError:
        if not run.record().data:
            raise
    if not rosters or not model:
        raise changed(run)
    try:
        samples, _ = read_like(run, data, progress)
    except InputError as error:
        raise changed(run) from error
    keys = samples.keys.by(rosters[0].columns)
    places = locate(rosters[0].keys, np.zeros(0, np.uint64) if keys is None else keys)
    there = places >= 0
    if there.any() and samples.targets is not None and samples.original_labels:
        there &= samples.targets[places] >= 0
    if not there.any():
        raise changed(run)
    return as_dataset(samples.take(places[there]), data, Sets.of(rosters[0].sets[there]))


def _unchanged(run: Run, samples: Samples, data: Data, rosters: list[Roster]) -> Dataset | None:
    if not run.record().data:  # it was imported, and has no samples of its own
        return divide(samples, data)
    if rosters:
        alike = len(samples) == len(rosters[0].sets)
        dataset = with_sets(samples, data, Sets.of(rosters[0].sets)) if alike else None
        return dataset if dataset and is_whole(run, dataset) else None
    # Without a roster, its split can be made again while rows have only been appended.
    size = run.document().signature.samples
    dataset = by_the_settings(
        samples.take(np.arange(size)) if size < len(samples) else samples, data
    )
    if not is_whole(run, dataset):
        return None
    with suppress(InputError, OSError):  # a read-only folder
        write_rosters(run, [dataset.roster])
    return dataset
