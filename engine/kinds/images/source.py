"""Images in their own formats: folders, zips, arrays, strokes and the built-in sets."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.base.errors import InputError, UnlabelledError
from engine.base.progress import Progress
from engine.data.decoding.image_files import is_collection
from engine.data.decoding.strokes import is_strokes
from engine.data.samples import TEST, VALIDATION, Samples
from engine.data.summary import Finding
from engine.kinds.base import InTable
from engine.kinds.images import arrays, builtin, drawings
from engine.kinds.images.labelling import label_tables, labelling
from engine.kinds.images.photos import Photos
from engine.kinds.images.samples import NO_LABELS, ImageSet, image_samples, look
from engine.project.data import BUILT_IN_TITLES, Data
from engine.project.schema import FOLDERS, INPUT, NAMES, InputSchema, Schema


@dataclass
class ImageSource:
    found: ImageSet
    data: Data
    progress: Progress
    labels: str
    """What labels them, if they are a folder's photos."""

    @classmethod
    def open(cls, data: Data, progress: Progress) -> "ImageSource | InTable | None":
        main = _find(data.source, data, progress)
        test = _find(data.test_source, data, progress) if data.test_source else None
        way = labelling(main, data) if isinstance(main, Photos) else ""
        if way not in ("", FOLDERS, NAMES):
            return _in_table(data.changed(labels=way), test)
        if not (main or test):
            return None
        if not main or (data.test_source and not test):
            raise InputError("The test data must be of the same kind as the training data.")
        joined = _labelled(main, way, data) if isinstance(main, Photos) else main
        if test:
            held_out = _labelled_like(test, way) if isinstance(test, Photos) else test
            joined = _with_test(joined, held_out, data.task)
        if data.task == "anomaly" and not _has_classes(joined.labels):
            joined.labels = None  # they are all normal, and their one folder marks no anomalies
        if data.drawings and not Path(data.drawings).is_file():
            raise InputError(
                f"The taught drawings are no longer at {data.drawings}. Put them back, "
                "or go on without them: on the Data page, or with data.drawings=."
            )
        taught = drawings.taught(joined, Path(data.drawings)) if data.drawings else joined
        return cls(taught, data, progress, way)

    def infer(self) -> Schema:
        task = self.data.task or _task(self.found.labels, self.labels)
        shape, fit = look(self.found, self.data)
        return Schema(
            task_name=task,
            inputs={INPUT: InputSchema(kind="images", shape=shape, fit=fit)},
            labels=self.labels,
            file_name=Path(self.data.source).name if self.labels else "",
            chosen=("labels",) if self.data.labels else (),
        )

    def read(self, schema: Schema) -> Samples:
        return image_samples(self.found, schema, self.data, self.progress)


def _has_classes(values: np.ndarray | None) -> bool:
    """One alone is none: it is the folder that a zip wraps its photos in."""
    return values is not None and bool((values != values[0]).any())


def _task(values: np.ndarray | None, way: str) -> str:
    if values is None or not _has_classes(values):
        on_names = (
            "Their names hold no word that sets two classes apart, as in cat.1.jpg and dog.1.jpg."
            if way == NAMES
            else "If their names hold the classes, pass --set data.labels=names."
        )
        raise UnlabelledError(
            f"{NO_LABELS} {on_names} "
            "To learn without classes, choose --task denoising or --task anomaly."
        )
    return "regression" if values.dtype.kind == "f" and (values % 1).any() else "classification"


def _in_table(data: Data, test: ImageSet | Photos | None) -> InTable:
    if isinstance(test, Photos) and (name := next(label_tables(test.path), None)):
        data = data.changed(test_source=os.path.normpath(test.path / name))
    elif test:
        raise InputError("A table labels the training photos, so the test photos need one too.")
    return InTable(data.changed(source=str(data.label_table())))


def _labelled_like(test: Photos, way: str) -> ImageSet:
    """By their names if the training photos are, since a few could not convince by themselves."""
    in_folders = len({*test.classes(FOLDERS)} - {""}) > 1
    by_name = any(test.classes(NAMES)) if way == NAMES else test.are_named_by_class()
    return test.images(NAMES if by_name and not in_folders else FOLDERS)


def _labelled(photos: Photos, way: str, data: Data) -> ImageSet:
    images = photos.images(way)
    if way == FOLDERS and not data.labels:  # they may only be the parts of a download
        for name in label_tables(photos.path, beside=False):
            message = (
                f"{name} labels these photos too. To use it, choose it under Labels from, "
                f"or pass --set data.labels={name}."
            )
            images.findings.append(Finding(kind="labels", message=message))
    return images


def _find(source: str, data: Data, progress: Progress) -> ImageSet | Photos | None:
    if source in BUILT_IN_TITLES:
        return builtin.read(source, progress)
    path = Path(source)
    if path.suffix.lower() == ".npz":
        return arrays.npz_images(path, data.table.rows)
    if files := arrays.idx_files(path):
        return arrays.idx_images(files)
    if is_strokes(path.name):
        return drawings.read(path)
    if is_collection(path):
        return Photos(path, data)
    return None


def _with_test(main: ImageSet, test: ImageSet, task: str | None) -> ImageSet:
    if main.labels is not None and test.labels is None and task != "denoising":
        raise InputError(
            "The test images have no classes, so they cannot give a score. "
            "Put them in class folders, or predict them after training."
        )
    if main.labels is None or test.labels is None:
        labels = None
    else:
        alike = main.labels.dtype == test.labels.dtype
        labels = np.concatenate([main.labels, test.labels], dtype=None if alike else object)
    if (
        isinstance(main.images, np.ndarray)
        and getattr(test.images, "shape", ())[1:] == main.images.shape[1:]
    ):
        images: np.ndarray | list = np.concatenate([main.images, np.asarray(test.images)])
    else:
        images = [*main.pictures(), *test.pictures()]
    own = np.where(main.given == TEST, VALIDATION, main.given)
    given = np.concatenate([own, np.full(len(test.given), TEST)])
    groups = None if main.groups is None else np.append(main.groups, np.full(len(test.given), -1))
    names = main.names if main.names == test.names else ()
    identity, findings = (main.identity, test.identity), main.findings + test.findings
    return ImageSet(images, labels, given, identity, names, groups, main.drawn, findings)
