"""Images in their own formats: folders, zips, arrays, strokes and the built-in sets."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.base.progress import Progress
from engine.data.decoding.image_files import is_collection
from engine.data.decoding.strokes import is_strokes
from engine.data.samples import TEST, VALIDATION, Samples
from engine.kinds.images import arrays, builtin, drawings, photos
from engine.kinds.images.samples import ImageSet, image_samples, look
from engine.project.data import BUILT_IN_TITLES, Data
from engine.project.schema import INPUT, InputSchema, Schema


@dataclass
class ImageSource:
    found: ImageSet
    data: Data
    progress: Progress

    @classmethod
    def open(cls, data: Data, progress: Progress) -> "ImageSource | None":
        found = [_find(each, data, progress) for each in (data.source, data.test_source) if each]
        images = [each for each in found if each]
        if not images:
            return None
        if len(images) < len(found):
            raise InputError("The test data must be of the same kind as the training data.")
        joined = _with_test(images[0], images[1], data.task) if images[1:] else images[0]
        if data.drawings and not Path(data.drawings).is_file():
            raise InputError(
                f"The taught drawings are no longer at {data.drawings}. Put them back, "
                "or go on without them: on the Data page, or with data.drawings=."
            )
        taught = drawings.taught(joined, Path(data.drawings)) if data.drawings else joined
        return cls(taught, data, progress)

    def infer(self) -> Schema:
        shape, fit = look(self.found, self.data)
        layout = InputSchema(kind="images", shape=shape, fit=fit)
        return Schema(task_name=self.data.task or _task(self.found.labels), inputs={INPUT: layout})

    def read(self, schema: Schema) -> Samples:
        return image_samples(self.found, schema, self.data, self.progress)


def _task(values: np.ndarray | None) -> str:
    if values is None:
        return "denoising"
    return "regression" if values.dtype.kind == "f" and (values % 1).any() else "classification"


def _find(source: str, data: Data, progress: Progress) -> ImageSet | None:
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
        return photos.read(path, data)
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
    identity, left_out = (main.identity, test.identity), main.left_out + test.left_out
    return ImageSet(images, labels, given, identity, names, groups, main.drawn, left_out)
