"""A run's own samples, found again in data that may have moved or changed since."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np

from engine.base.errors import ChangedDataError, InputError, MissingDataError
from engine.base.progress import Progress, silent
from engine.data import sources
from engine.data.dataset import Dataset, by_the_settings, divide, with_parts
from engine.data.decoding.cells import spelling
from engine.data.generated import generated
from engine.data.interface import Interface
from engine.data.keys import locate
from engine.data.linkage import Sketch
from engine.data.records import RecordInputs
from engine.data.roster import Roster
from engine.data.samples import Samples
from engine.data.sources.table_keys import TableKeys
from engine.data.splits import Parts
from engine.inference.matching import as_in_training
from engine.layers import show_shape
from engine.project.data import ColumnChoice, Data, source_title
from engine.runs.run import Run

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
        return generated(run.document())
    own = _as_guessed(own, run.interface.read()) if run.interface.exists else own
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
    """Any data as that run's model takes it, and the classes in it that the model lacks.

    Their samples have the target -1.
    """
    model, name = run.interface.read(), source_title(data.source)
    data = _as_guessed(data.changed(split=data.split.changed(group=None)), model)
    if model.target and model.task != "denoising":
        kind = ColumnChoice(type="category" if model.labels else "number")
        choice = data.columns.get(model.target, kind).changed(type=kind.type)
        data = data.changed(columns=data.columns | {model.target: choice})
    if model.kind == "images":
        colour, fit = "grey" if model.shape[2] == 1 else "colour", data.images.fit
        looks = {"size": model.shape[:2], "colour": colour, "fit": "ink" if model.drawn else fit}
        data = data.changed(images=data.images.changed(**looks))
    samples = sources.read(data, progress, like=model)
    theirs = samples.interface
    if theirs.kind != model.kind or (model.kind == "series" and theirs.shape != model.shape):
        raise InputError(
            f"{name} does not suit run {run.id}, which takes "
            + {"table": "a table.", "images": "images."}.get(
                model.kind, f"series of {show_shape(model.shape)} values."
            )
        )
    inputs, targets = samples.inputs, samples.targets
    if model.kind == "table":
        read = cast("TableKeys", samples.keys)
        values = {
            each.input: as_in_training(read.read[each.name], each)[read.rows].astype(each.dtype)
            for each in model.inputs
        }
        inputs = RecordInputs(list(model.inputs), values, data)
    classes, unknown = tuple(map(data.original_label, model.labels)), []
    if targets is not None and samples.original_labels:
        known = {
            spelling(each): i for names in (model.labels, classes) for i, each in enumerate(names)
        }
        codes = np.array(
            [known.get(spelling(each), -1) for each in samples.original_labels], np.int32
        )
        unknown = [
            each for each in samples.original_labels if classes and spelling(each) not in known
        ]
        targets = codes[targets] if classes else None
    like = replace(
        samples, inputs=inputs, interface=model, targets=targets, original_labels=classes
    )
    return like, unknown


def as_dataset(samples: Samples, data: Data, parts: Parts) -> Dataset:
    """Of samples from `read_like`, whose interface is settled."""
    model = samples.interface
    dataset = Dataset(data, samples, samples.inputs.fingerprints(), parts, model.positive)
    dataset.interface = model
    return dataset


def _find(run: Run, data: Data, progress: Progress) -> Dataset:
    rosters = stored_rosters(run)
    try:
        if dataset := _unchanged(run, sources.read(data, progress), data, rosters):
            return dataset
    except MissingDataError:
        raise
    except InputError:
        if not run.record().data:
            raise
    if not rosters or not run.interface.exists:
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
    return as_dataset(samples.take(places[there]), data, Parts.of(rosters[0].sets[there]))


def _unchanged(run: Run, samples: Samples, data: Data, rosters: list[Roster]) -> Dataset | None:
    if not run.record().data:  # it was imported, and has no samples of its own
        return divide(samples, data)
    if rosters:
        alike = len(samples) == len(rosters[0].sets)
        dataset = with_parts(samples, data, Parts.of(rosters[0].sets)) if alike else None
        return dataset if dataset and is_whole(run, dataset) else None
    # Format 1 stored no roster. Its split can be made again while rows have only been appended.
    size = run.document().signature.samples
    dataset = by_the_settings(
        samples.take(np.arange(size)) if size < len(samples) else samples, data
    )
    if not is_whole(run, dataset):
        return None
    with suppress(InputError, OSError):  # a read-only folder
        write_rosters(run, [dataset.roster])
    return dataset


def _as_guessed(data: Data, interface: Interface) -> Data:
    """Settles a table as the run read it, since other data may be guessed otherwise."""
    settled: dict[str, dict[str, object]]
    settled = {name: {"type": "number"} for name in interface.value_columns}
    if interface.date_column:
        settled[interface.date_column] = {"type": "date"}
    rows: str = data.table.rows
    if interface.kind == "table":
        settled = {name: {"used": False} for name in interface.table_columns}
        settled |= {each.name: {"type": each.type, "used": True} for each in interface.inputs}
        rows = "records"
    elif interface.value_columns and interface.task != "forecast":
        rows = "pixels" if interface.kind == "images" else "series"
    columns = data.columns | {
        name: data.columns.get(name, ColumnChoice()).changed(**values)
        for name, values in settled.items()
    }
    table = data.table.changed(rows=rows)
    return data.changed(target=interface.target, task=interface.task, columns=columns, table=table)
