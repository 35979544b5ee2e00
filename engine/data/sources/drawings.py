"""Strokes files."""

from functools import partial
from pathlib import Path

import numpy as np

from engine.data import cache
from engine.data.decoding import strokes
from engine.data.images import ImageSet, Picture
from engine.data.samples import FREE
from engine.errors import InputError


def read(path: Path) -> ImageSet:
    drawings = [each for each in strokes.read_drawings(path) if each.label]
    if not drawings:
        raise InputError(f"{path.name} has no drawing with a label.")
    pictures = [picture(path.name, drawing) for drawing in drawings]
    labels = np.array([drawing.label for drawing in drawings], object)
    # A model is only known to read new hands if its held-out writers are new.
    writers, groups = np.unique([drawing.writer or "" for drawing in drawings], return_inverse=True)
    identity = (cache.stamp(path), strokes.SIDE, strokes.PEN)
    given = np.full(len(drawings), FREE)
    return ImageSet(
        pictures, labels, given, identity, (), groups if len(writers) >= 10 else None, True
    )


def picture(name: str, drawing: strokes.Drawing) -> Picture:
    return Picture(name, partial(_render, drawing))


def _render(drawing: strokes.Drawing, side: int) -> np.ndarray:
    return strokes.render(drawing.strokes)
