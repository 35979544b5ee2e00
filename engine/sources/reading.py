"""Opening any source, and reading it: by a schema that is inferred, or by a model's own."""

from collections.abc import Iterable
from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np

from engine.base.errors import InputError, MissingDataError
from engine.base.progress import Progress, silent
from engine.base.storage import wait_for
from engine.data.dataset import Dataset, divide
from engine.data.interface import Interface
from engine.data.labels import places_among
from engine.data.samples import Samples
from engine.data.summary import Finding
from engine.kinds import KINDS, Kind, kind_of
from engine.kinds.base import InTable, Source
from engine.project.data import BUILT_IN_TITLES, Data
from engine.project.document import Document
from engine.project.schema import INPUT, ColumnType, InputSchema, Schema
from engine.sources.table_source import TableSource

GENERATED = 64


def load(data: Data, progress: Progress = silent, most_rows: int | None = None) -> Dataset:
    return divide(read(data, progress, most_rows), data)


def read(data: Data, progress: Progress, most_rows: int | None = None) -> Samples:
    source, opened = _open(data, progress, KINDS.values())
    source = source or TableSource(opened, progress, most_rows, None)
    schema, findings = source.infer(), []
    if opened.source != data.source:
        chosen = (*schema.chosen, *(["labels"] if data.labels else []))
        schema = schema.changed(labels=opened.labels, chosen=chosen)
        findings = [Finding(kind="labels", message=f"The labels come from {opened.labels}.")]
    if schema.task_name not in (kind := KINDS[schema.main.kind]).tasks:
        suited = " and ".join(name for name in KINDS if schema.task_name in KINDS[name].tasks)
        raise InputError(f"The task {schema.task_name} works on {suited}, not on {kind.name} data.")
    samples = source.read(schema)
    samples.findings[:0] = findings
    return samples


def read_by(schema: Schema, data: Data, progress: Progress) -> Samples:
    """Strictly: nothing is guessed."""
    data = data.changed(task=schema.task_name)
    source, data = _open(data, progress, [KINDS[schema.main.kind]])
    return (source or TableSource(data, progress, None, None)).read(schema)


def read_like(model: Interface, data: Data, progress: Progress) -> tuple[Samples, list[str]] | None:
    """Any data as that model takes it, and the classes in it that the model lacks.

    Their samples have the target -1. None if the data is of another kind or shape.
    """
    schema, kind = model.source_schema, kind_of(model)
    data = data.changed(task=schema.task_name, split=data.split.changed(group=None))
    source, data = _open(data, progress, [kind])
    if not source and any(each.is_own(Path(data.source)) for each in KINDS.values()):
        return None
    if (
        not source
        and kind.has_fixed_columns(schema.main)
        and not (schema.target or model.task.reconstructs)
    ):
        source = TableSource(data, progress, None, None)
        schema = source.labelled(schema)
    elif not source and kind.has_fixed_columns(schema.main):
        source = TableSource(data, progress, None, schema)
    elif not source:
        source = TableSource(data.changed(target=schema.target), progress, None, None)
        schema = source.infer().with_main(shape=schema.main.shape, fit=schema.main.fit)
        schema = schema.changed(group=model.source_schema.group or schema.group)
        if schema.main.kind != kind.name:
            return None
    samples = source.read(schema)
    inputs = kind.like(samples, model, data)
    if inputs is None:
        return None
    targets, classes, unknown = samples.targets, tuple(map(data.original_label, model.labels)), []
    if targets is not None and samples.original_labels:
        own, renamed = (
            places_among(names, samples.original_labels) for names in (classes, model.labels)
        )
        codes = np.where(own >= 0, own, renamed)
        unknown = [samples.original_labels[each] for each in np.flatnonzero(codes < 0) if classes]
        targets = codes[targets] if classes else None
    like = replace(
        samples, inputs=inputs, interface=model, targets=targets, original_labels=classes
    )
    return like, unknown


def generated(document: Document) -> Dataset:
    """Random samples that stand in for the data of a model imported without any."""
    signature, kind = document.signature, kind_of(document.signature)
    names = [
        f"column_{n + 1}" for n in range(0 if signature.main.pixels else prod(signature.shape))
    ]
    layout = InputSchema(kind=kind.name, columns=tuple(names), shape=signature.shape)
    columns: dict[str, ColumnType] = dict.fromkeys(names, "number")
    schema = Schema(task_name=signature.task_name, inputs={INPUT: layout}, columns=columns)
    samples = kind.generate(schema, document.data, GENERATED)
    targets = np.arange(GENERATED) % (len(signature.classes) or GENERATED)
    samples.targets = None if signature.task.reconstructs else targets
    samples.original_labels = signature.classes
    return divide(samples, document.data)


def _open(data: Data, progress: Progress, kinds: Iterable[Kind]) -> tuple[Source | None, Data]:
    """None for what is read as a table. For a folder, the data then names that table."""
    if not data.source:
        raise InputError(
            "The project has no data yet. Choose some on the Data page, or set data.source."
        )
    for path in (Path(each) for name, each in data.paths().items() if name != "drawings"):
        if not path.exists():
            raise MissingDataError(
                f"There is no data at {path}. "
                f"Give its new place, or one of {', '.join(BUILT_IN_TITLES)}."
            )
        wait_for(path)
        if path.is_file() and not path.stat().st_size:
            raise InputError(f"{path.name} is empty.")
    found = next(filter(None, (kind.open(data, progress) for kind in kinds)), None)
    return (None, found.data) if isinstance(found, InTable) else (found, data)
