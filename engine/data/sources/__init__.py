"""One reader for each kind of source."""

from pathlib import Path

import numpy as np

from engine.base.errors import InputError, MissingDataError
from engine.base.progress import Progress
from engine.data.decoding.image_files import is_collection
from engine.data.decoding.strokes import is_strokes
from engine.data.images import ImageSet, image_samples
from engine.data.interface import Interface
from engine.data.samples import TEST, VALIDATION, Samples
from engine.data.sources import arrays, builtin, drawings, photos, tables
from engine.project.data import BUILT_IN_TITLES, Data, Task


def read(
    data: Data, progress: Progress, most_rows: int | None = None, like: Interface | None = None
) -> Samples:
    """With `like`, a table gives that model's columns, however it orders and spells them."""
    if not data.source:
        raise InputError(
            "The project has no data yet. Choose some on the Data page, or with --data."
        )
    sources = [data.source, *filter(None, [data.test_source])]
    found = [_find(source, data, progress) for source in sources]
    images = [each for each in found if isinstance(each, ImageSet)]
    if len(images) == len(found):
        joined = _with_test(images[0], images[1], data.task) if images[1:] else images[0]
        if data.drawings and not Path(data.drawings).is_file():
            raise InputError(
                f"The taught drawings are no longer at {data.drawings}. Put them back, "
                "or go on without them: on the Data page, or with data.drawings=."
            )
        if data.drawings:
            joined = drawings.taught(joined, Path(data.drawings))
        return image_samples(joined, data, progress)
    if images:
        raise InputError("The test data must be of the same kind as the training data.")

    return tables.read([Path(source) for source in sources], data, progress, most_rows, like)


def _find(source: str, data: Data, progress: Progress) -> ImageSet | None:
    """None for what is read as a table."""
    if source in BUILT_IN_TITLES:
        return builtin.read(source, progress)
    path = Path(source)
    if not path.exists():
        raise MissingDataError(
            f"There is no data at {path}. "
            f"Give its new place, or one of {', '.join(BUILT_IN_TITLES)}."
        )
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path.name} is empty.")
    if path.suffix.lower() == ".npz":
        return arrays.npz_images(path, data.table.rows)
    if files := arrays.idx_files(path):
        return arrays.idx_images(files)
    if is_strokes(path.name):
        return drawings.read(path)
    if is_collection(path):
        return photos.read(path, data)
    return None


def _with_test(main: ImageSet, test: ImageSet, task: Task | None) -> ImageSet:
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
