"""A data set as the Data page and `convas data` show it."""

import hashlib

import numpy as np

from engine.base.storage import replacing, write_file
from engine.data import cache
from engine.data.audit import audit
from engine.data.dataset import Dataset
from engine.data.images import ImageInputs
from engine.data.series import SeriesInputs
from engine.data.summary import Pixels, Summary

SERIES_SHOWN = 24


def describe(dataset: Dataset) -> Summary:
    samples, inputs = dataset.samples, dataset.samples.inputs
    classes = samples.targets if samples.original_labels else None
    classes = np.zeros(len(samples), np.int32) if classes is None else classes
    summary = Summary(
        signature=dataset.signature,
        target=dataset.interface.target,
        original_labels=samples.original_labels,
        class_counts=tuple(dataset.class_counts().tolist()),
        parts=tuple(map(len, dataset.parts)),
        findings=tuple(audit(dataset)),
        columns=tuple(samples.columns),
        preview=tuple(map(tuple, samples.preview)),
        sheets=samples.sheets,
    )
    if isinstance(inputs, ImageInputs) and inputs.file:
        path = inputs.file.with_suffix(".classes.npy")
        with replacing(path) as scratch:
            np.save(scratch, classes)
        pixels = Pixels(path=str(inputs.file), shape=(len(samples), *dataset.signature.shape))
        return summary.changed(pixels=pixels, photos=inputs.are_photos(), targets_path=str(path))
    if isinstance(inputs, SeriesInputs):
        rows = np.unique(np.linspace(0, len(samples) - 1, SERIES_SHOWN, dtype=int))
        every = inputs.values.shape[1] // 500 + 1
        lines = np.nan_to_num(inputs.values[rows, ::every, 0]).tolist()
        return summary.changed(series=tuple(zip(classes[rows].tolist(), lines, strict=True)))
    return summary


def for_the_window(images: np.ndarray) -> Pixels:
    """A few images, through the cache."""
    if not len(images):
        return Pixels(path="", shape=images.shape)
    path = cache.entry("shown", hashlib.sha256(content := images.tobytes()).hexdigest())
    if not path.exists():
        write_file(path, content)
    return Pixels(path=str(path), shape=images.shape)
