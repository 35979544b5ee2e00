"""Image files in folders, on disk or in a zip."""

import re
import unicodedata
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.data.decoding.image_files import find
from engine.data.samples import FREE, TEST, VALIDATION
from engine.data.summary import Finding
from engine.kinds.images.named_classes import are_convincing, classes_in, follow_one_pattern
from engine.kinds.images.samples import ImageSet, left_out
from engine.project.data import Data
from engine.project.schema import NAMES

_SET_NAMES = {
    "train(ing)?": FREE,
    "val(id(ation)?)?|dev": VALIDATION,
    "test(ing)?|eval(uation)?": TEST,
}
Folders = tuple[str, ...]
"""Those above an image, outermost first."""


class Photos:
    """All images of a folder or zip, whatever labels them."""

    def __init__(self, path: Path, data: Data) -> None:
        self.path, self.needs_labels = path, data.task != "denoising"
        self.found = list(find(path))
        if not self.found:
            raise InputError(f"There are no images in {path.name}.")
        rows = [tuple(unicodedata.normalize("NFC", n) for n in each[0]) for each in self.found]
        places = _places(list(dict.fromkeys(rows)), data)
        self.places = [*map(places.get, rows)]
        """Each image's set and folder class. None outside the sets, if there are any."""

    def classes(self, way: str) -> list[str]:
        """Empty for an image that has none. Held-out images need none, and then do not count."""
        return [
            name
            for name, place in zip(self._labels(way), self.places, strict=True)
            if place and (name or place[0] == FREE)
        ]

    def are_named_by_class(self) -> bool:
        """So plainly that nobody need be asked."""
        names = (each[1].name for each in self.found)
        return are_convincing(self.classes(NAMES)) and follow_one_pattern(names)

    def images(self, way: str) -> ImageSet:
        names = self._labels(way)
        labelled = any(names) and self.needs_labels
        # Images outside any class or set, such as a competition's unlabelled test, cannot be used.
        sets = {i: p[0] for i, p in enumerate(self.places) if p and (names[i] or not labelled)}
        images = ImageSet(
            [self.found[i][1] for i in sets],
            np.array([names[i] for i in sets], object) if labelled else None,
            np.array([*sets.values()]),
            [self.found[i][2] for i in sets],
        )
        if labelled and way == NAMES:
            first = next(iter(sets))
            example = f"{names[first]} for {self.found[first][1].name}"
            message = f"The labels come from the files' names, such as {example}."
            images.findings.append(Finding(kind="labels", message=message))
        others = [each[1].name for i, each in enumerate(self.found) if i not in sets]
        why = "with no class in the name" if way == NAMES else "outside any class folder"
        images.findings += left_out(len(others), why, *others[:1])
        return images

    def _labels(self, way: str) -> list[str]:
        if way == NAMES:
            return classes_in(each[1].name for each in self.found)
        return [place[1] if place else "" for place in self.places]


def _places(folders: list[Folders], data: Data) -> dict[Folders, tuple[int, str]]:
    """The set and the class, if any, of the images in each folder."""
    rows = _unwrapped({each: each for each in folders}, set())
    swapped: dict[Folders, Folders] = {
        key: (row[1], row[0]) for key, row in rows.items() if row[1:]
    }
    if len(swapped) == len(rows) and all(_set_of(row[0]) is not None for row in swapped.values()):
        # Each class has its own train and test.
        rows = swapped if _has_sets(swapped) and not _has_sets(rows) else rows
    if not _has_sets(rows):
        held_out = {_set_of(row[0]): row[0] for row in rows.values() if row}
        if VALIDATION in held_out and TEST in held_out and FREE not in held_out:
            raise InputError(
                f"There are the folders {held_out[VALIDATION]} and {held_out[TEST]}, but none "
                "to train on. Add one named train, or choose one of the two as the data."
            )
        return {key: (FREE, "".join(row[:1])) for key, row in rows.items()}
    places: dict[Folders, tuple[int, str]] = {}
    learned: set[str] = set()
    tops = {row[0]: code for row in rows.values() if row and (code := _set_of(row[0])) is not None}
    for top in sorted(tops, key=tops.__getitem__):
        inside = {key: row[1:] for key, row in rows.items() if row[:1] == (top,)}
        names = {key: "".join(row[:1]) for key, row in _unwrapped(inside, learned).items()}
        if tops[top] == FREE:
            learned |= {*names.values()}
        elif len({*names.values()}) == 1 and data.task not in ("anomaly", "regression"):
            # A lone folder such as test/unknown is no class.
            names = {key: name if name in learned else "" for key, name in names.items()}
        places |= {key: (tops[top], name) for key, name in names.items()}
    return places


def _unwrapped(rows: dict[Folders, Folders], classes: set[str]) -> dict[Folders, Folders]:
    """Without a folder that wraps all others, as in most zips."""
    while len(tops := {row[0] for row in rows.values() if row}) == 1 and not tops & classes:
        deeper = {row[1] for row in rows.values() if row[1:]}
        if not deeper or (len(deeper) == 1 and any(len(row) == 1 for row in rows.values())):
            break
        rows = {key: row[1:] for key, row in rows.items()}
    return rows


def _has_sets(rows: dict[Folders, Folders]) -> bool:
    """A folder named train among others that hold images alone is a class."""
    parts = [(_set_of(row[0]), row) for row in rows.values() if row]
    training = [row for code, row in parts if code == FREE]
    others = any(code is None for code, _ in parts)
    return bool(training) and (not others or any(row[1:] for row in training))


def _set_of(folder: str) -> int | None:
    for names, code in _SET_NAMES.items():
        pattern = rf"(\w+[\W_])?({names})([\W_]?(set|data|images|\d+))?"
        if re.fullmatch(pattern, folder, re.IGNORECASE):
            return code
    return None
