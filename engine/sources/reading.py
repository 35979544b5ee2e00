"""Opening any source, and reading it: by a schema that is inferred, or by a model's own."""

from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np

from engine.base.errors import InputError, MissingDataError
from engine.base.progress import Progress, silent
from engine.data.dataset import Dataset, divide
from engine.data.decoding.cells import spelling
from engine.data.interface import Interface
from engine.data.samples import Samples
from engine.kinds import KINDS, kind_of
from engine.kinds.base import Source
from engine.project.data import BUILT_IN_TITLES, Data
from engine.project.document import Document
from engine.project.schema import INPUT, ColumnType, InputSchema, Schema
from engine.sources.table_source import TableSource

GENERATED = 64


def load(data: Data, progress: Progress = silent, most_rows: int | None = None) -> Dataset:
    return divide(read(data, progress, most_rows), data)


def read(data: Data, progress: Progress, most_rows: int | None = None) -> Samples:
    source = _open(data, progress) or TableSource(data, progress, most_rows, None)
    return source.read(source.infer())


def read_by(schema: Schema, data: Data, progress: Progress) -> Samples:
    """Strictly: nothing is guessed."""
    data = _settled(data, schema)
    return (_open(data, progress) or TableSource(data, progress, None, None)).read(schema)


def read_like(model: Interface, data: Data, progress: Progress) -> tuple[Samples, list[str]] | None:
    """Any data as that model takes it, and the classes in it that the model lacks.

    Their samples have the target -1. None if the data is of another kind or shape.
    """
    schema, kind = model.source_schema, kind_of(model)
    data = _settled(data, schema).changed(split=data.split.changed(group=None))
    source = _open(data, progress)
    if source is None:
        source = TableSource(data, progress, None, schema if schema.columns else None)
        if not schema.columns:  # the model has never seen a table, so this one's layout is new
            schema = source.infer().with_main(shape=schema.main.shape, fit=schema.main.fit)
    samples = source.read(schema)
    inputs = kind.like(samples, model, data) if kind_of(samples.interface) is kind else None
    if inputs is None:
        return None
    targets, classes, unknown = samples.targets, tuple(map(data.original_label, model.labels)), []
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


def _open(data: Data, progress: Progress) -> Source | None:
    """None for what is read as a table."""
    if not data.source:
        raise InputError(
            "The project has no data yet. Choose some on the Data page, or with --data."
        )
    for path in (Path(each) for name, each in data.paths().items() if name != "drawings"):
        if not path.exists():
            raise MissingDataError(
                f"There is no data at {path}. "
                f"Give its new place, or one of {', '.join(BUILT_IN_TITLES)}."
            )
        if path.is_file() and not path.stat().st_size:
            raise InputError(f"{path.name} is empty.")
    return next(filter(None, (kind.open(data, progress) for kind in KINDS.values())), None)


def _settled(data: Data, schema: Schema) -> Data:
    """So that the source is opened as it was: an `.npz` file's arrays can be images or series."""
    rows = data.table.rows if KINDS[schema.main.kind].takes_pictures else "series"
    return data.changed(task=schema.task_name, table=data.table.changed(rows=rows))
