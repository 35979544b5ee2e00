"""Image files in class folders, on disk or in a zip."""

import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from engine.data import cache
from engine.data.decoding.cells import natural_order
from engine.data.decoding.images import decode_image, is_image
from engine.data.images import ImageSet, Picture
from engine.data.samples import FREE, TEST, VALIDATION
from engine.errors import InputError
from engine.project.data import Data

MOST_IMAGES = 5_000_000
LARGEST_MEMBER = 500_000_000
_PART_NAMES = {"train(ing)?": FREE, "val(id(ation)?)?|dev": VALIDATION, "test(ing)?": TEST}
_Found = tuple[tuple[str, ...], Picture, object]
"""The folders above an image, the image, and what changes when it does."""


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


def find(path: Path) -> Iterator[_Found]:
    """Every image in a folder or zip, in natural order."""
    for number, each in enumerate(_in_folder(path) if path.is_dir() else _in_zip(path)):
        if number == MOST_IMAGES:
            raise InputError(f"{path.name} has more than the limit of {MOST_IMAGES:,} images.")
        yield each


def file_picture(path: Path, name: str) -> Picture:
    return Picture(name, partial(decode_image, path))


def _in_folder(root: Path) -> Iterator[_Found]:
    seen = set()
    for folder, below, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:  # a link that leads back up
            below.clear()
            continue
        seen.add(real)
        below[:] = sorted((name for name in below if not _is_hidden(name)), key=natural_order)
        above = Path(folder).relative_to(root).parts
        for name in sorted(names, key=natural_order):
            if is_image(name) and not _is_hidden(name):
                path = Path(folder, name)
                stamp = cache.stamp(path) if path.exists() else name
                yield above, file_picture(path, "/".join([*above, name])), stamp


def _in_zip(path: Path) -> Iterator[_Found]:
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{path.name} is damaged or no zip file.") from error
    stamp = cache.stamp(path)
    for member in sorted(archive.infolist(), key=lambda each: natural_order(each.filename)):
        parts = PurePosixPath(_member_name(member)).parts
        if is_image(member.filename) and not member.is_dir() and not any(map(_is_hidden, parts)):
            picture = Picture("/".join(parts), partial(_decode_member, archive, member))
            yield parts[:-1], picture, (stamp, member.header_offset)


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    if member.flag_bits & 0x800:
        return name
    # macOS writes UTF-8 without saying so.
    meant = name.encode("cp437", "replace").decode(errors="replace")
    return name if "\ufffd" in meant else meant


def _decode_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, side: int) -> np.ndarray:
    if member.file_size > LARGEST_MEMBER:
        raise InputError("it is larger than 500 MB")
    try:
        content = archive.read(member)
    except Exception as error:  # damage, a password, or an unknown compression
        raise InputError(f"it cannot be unpacked: {error}") from error
    return decode_image(io.BytesIO(content), side)


def _part(folder: str) -> int | None:
    for names, part in _PART_NAMES.items():
        if re.fullmatch(rf"(\w+[\W_])?({names})([\W_]?(set|data|images))?", folder, re.IGNORECASE):
            return part
    return None


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"
