"""Strokes files."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.data import cache
from engine.data.decoding import strokes
from engine.data.decoding.images import Picture
from engine.data.samples import FREE, TRAINING
from engine.kinds.images.preparation import prepare_images
from engine.kinds.images.samples import ImageSet, left_out
from engine.onnx_tools.runner import run
from engine.onnx_tools.tensor_names import PACKED

TAUGHT_SHARE = 0.03


def read(path: Path) -> ImageSet:
    every = list(strokes.read_drawings(path))
    drawings = [each for each in every if each.label]
    if not drawings:
        raise InputError(f"{path.name} has no drawing with a label.")
    pictures = [Picture(path.name, partial(_render, drawing)) for drawing in drawings]
    labels = np.array([drawing.label for drawing in drawings], object)
    # A model is only known to read new hands if its held-out writers are new.
    writers, groups = np.unique([drawing.writer or "" for drawing in drawings], return_inverse=True)
    identity = (cache.stamp(path), strokes.SIDE, strokes.PEN)
    given = np.full(len(drawings), FREE)
    by_writer = groups if len(writers) >= 10 else None
    findings = left_out(len(every) - len(drawings), "without a label")
    return ImageSet(pictures, labels, given, identity, (), by_writer, True, findings)


def taught(main: ImageSet, path: Path) -> ImageSet:
    """Adds a user's few drawings to the training set, repeated so that they are not drowned out."""

    own = read(path)
    assert own.labels is not None
    if main.labels is None:
        raise InputError("Drawings can only be added to images that have classes.")
    times = int(np.clip(TAUGHT_SHARE * len(main.images) / len(own.images), 1, 100))
    images: np.ndarray | list[Picture]
    if isinstance(main.images, np.ndarray):
        normalise = prepare_images(main.images.shape[1:], "ink", True).packer()
        drawn = [run(normalise, {"image": each.decode(0)[None]})[PACKED] for each in own.images]
        images = np.concatenate([main.images, *drawn * times])
    else:
        images = [*main.images, *list(own.images) * times]
    known = np.array(main.names, object)[main.labels] if main.names else main.labels
    added = len(own.images) * times
    return replace(
        main,
        images=images,
        labels=np.concatenate([known, np.tile(own.labels, times)], dtype=object),
        given=np.append(main.given, np.full(added, TRAINING)),
        groups=None if main.groups is None else np.append(main.groups, np.full(added, -1)),
        identity=(main.identity, own.identity),
        names=(),
    )


def _render(drawing: strokes.Drawing, side: int) -> np.ndarray:
    return strokes.render(drawing.strokes)
