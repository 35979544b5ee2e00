"""Generated samples that stand in for the data of a model imported without any."""

import numpy as np

from engine.base.progress import silent
from engine.data.dataset import Dataset, divide
from engine.data.decoding.columns import Column
from engine.data.images import ImageSet, image_samples
from engine.data.interface import SERIES_INPUT, Interface
from engine.data.records import RecordInputs
from engine.data.samples import FREE, Samples
from engine.data.series import SeriesInputs
from engine.project.document import Document

SAMPLES = 64


def generated(document: Document) -> Dataset:
    signature, rng = document.signature, np.random.default_rng(0)
    data, shape = document.data.changed(task=signature.task), (SAMPLES, *signature.shape)
    targets, given = (
        np.arange(SAMPLES) % (len(signature.classes) or SAMPLES),
        np.full(SAMPLES, FREE),
    )
    if signature.kind == "images":
        found = ImageSet(
            rng.integers(0, 256, shape, np.uint8), targets, given, shape, signature.classes
        )
        return divide(image_samples(found, data, silent), data)
    values = rng.standard_normal(shape, np.float32)
    names = tuple(f"column_{index + 1}" for index in range(values[0].size))
    interface = Interface(
        kind=signature.kind, task=signature.task, shape=signature.shape, inputs=(SERIES_INPUT,),
        table_columns=names, value_columns=names,
    )  # fmt: skip
    samples = Samples(
        SeriesInputs(values, data.scale),
        interface,
        None if signature.reconstructs else targets,
        given,
    )
    samples.original_labels = signature.classes
    if signature.kind == "table":
        samples.inputs = records = RecordInputs.of(
            [Column(n, "number", v, {}) for n, v in zip(names, values.T, strict=True)], data
        )
        samples.interface = interface.changed(inputs=tuple(records.inputs), value_columns=())
    return divide(samples, data)
