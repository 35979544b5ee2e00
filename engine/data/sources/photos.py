"""Image files in class folders, on disk or in a zip."""

import re
import unicodedata
from pathlib import Path

import numpy as np

from engine.data.decoding.image_files import find
from engine.data.images import ImageSet
from engine.data.samples import FREE, TEST, VALIDATION
from engine.errors import InputError
from engine.project.data import Data

_PART_NAMES = {"train(ing)?": FREE, "val(id(ation)?)?|dev": VALIDATION, "test(ing)?": TEST}


def read(path: Path, data: Data) -> ImageSet:
    found = list(find(path))
    if not found:
        raise InputError(f"There are no images in {path.name}.")
    rows = [folders for folders, _, _ in found]
    while all(rows) and len({each[0] for each in rows}) == 1 and all(each[1:] for each in rows):
        rows = [each[1:] for each in rows]  # one folder wraps all, as in most zips
    tops = {each[0]: _part(each[0]) for each in rows if each}
    in_parts = FREE in tops.values()
    given = [tops[each[0]] if in_parts and each else FREE for each in rows]
    classes = [each[in_parts:][:1] for each in rows]
    labelled = any(classes) and data.task != "denoising"
    # Images outside any class or part, such as a competition's unlabelled test, cannot be used.
    kept = [i for i, part in enumerate(given) if part is not None and (classes[i] or not labelled)]
    labels = (
        np.array([unicodedata.normalize("NFC", classes[i][0]) for i in kept], object)
        if labelled
        else None
    )
    identity = [found[i][2] for i in kept]
    images = ImageSet(
        [found[i][1] for i in kept], labels, np.array([given[i] for i in kept]), identity
    )
    images.left_out = len(found) - len(kept)
    return images


def _part(folder: str) -> int | None:
    for names, part in _PART_NAMES.items():
        if re.fullmatch(rf"(\w+[\W_])?({names})([\W_]?(set|data|images))?", folder, re.IGNORECASE):
            return part
    return None
