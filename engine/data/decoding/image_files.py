"""Finding the image files in a folder or a zip."""

import io
import mimetypes
import os
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from engine.base.errors import InputError
from engine.data import cache
from engine.data.decoding.cells import natural_order
from engine.data.decoding.images import Picture, decode_image, is_image

MOST_IMAGES = 5_000_000
LARGEST_MEMBER = 500_000_000
ABSENT = "there is no such file near the table"
_SIGNATURES = {b"\xff\xd8\xff": ".jpg", b"\x89PNG": ".png", b"GIF8": ".gif"}
_UNREAD = (".cr2", ".cr3", ".nef", ".arw", ".dng", ".raf", ".orf", ".rw2", ".psd", ".svg", ".dcm")
"""Images too, so their absence from the data must be told."""
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_Found = tuple[tuple[str, ...], Picture, object]
"""The folders above an image, the image, and what changes when it does."""


def find(path: Path) -> Iterator[_Found]:
    """Every image in a folder or zip, in natural order."""
    for number, each in enumerate(_in_folder(path) if path.is_dir() else _in_zip(path)):
        if number == MOST_IMAGES:
            raise InputError(f"{path.name} has more than the limit of {MOST_IMAGES:,} images.")
        yield each


def is_collection(path: Path) -> bool:
    """A folder, or a zip with images. One without them is taken for a table."""
    if path.is_dir() or path.suffix.lower() != ".zip":
        return path.is_dir()
    with open_zip(path) as archive:
        return any(map(is_image, archive.namelist()))


def open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{path.name} is damaged or no zip file.") from error


def file_picture(path: Path | None, name: str) -> Picture:
    if path is None:
        return Picture(name, _absent)
    return Picture(name, partial(decode_image, path), partial(_file_key, path))


def tables_near(folder: Path) -> list[str]:
    """Those in the folder and beside it, by their paths from it."""
    places = {"": folder, "../": folder.parent} if folder.is_dir() else {}
    return [
        above + path.name
        for above, place in places.items()
        for path in sorted(place.glob("*.*"))
        if path.suffix.lower() in _TABLES and not is_hidden(path.name) and path.is_file()
    ]


def _file_key(path: Path) -> bytes:
    content = path.read_bytes()
    return _key(zlib.crc32(content), len(content))


def _key(crc: int, size: int) -> bytes:
    """Of what a zip lists anyway, so that a photo is the same in a zip and in a folder."""
    return struct.pack("<II", crc, size % 2**32)


def _absent(side: int) -> np.ndarray:
    raise InputError(ABSENT)


def _of_another_format(side: int) -> np.ndarray:
    raise InputError("Convas does not read this format; save it as JPEG or PNG")


def _misnamed(suffix: str, side: int) -> np.ndarray:
    raise InputError(f"it is an image, but its name does not say so; add {suffix} to the name")


def _lacking_suffix(path: Path) -> str | None:
    """The one that its content calls for, if its name tells no type at all."""
    if is_hidden(path.name) or mimetypes.guess_type(path.name)[0] or not path.is_file():
        return None
    with suppress(OSError), path.open("rb") as file:
        start = file.read(4)
        return next((end for mark, end in _SIGNATURES.items() if start.startswith(mark)), None)
    return None


def _in_folder(root: Path) -> Iterator[_Found]:
    seen = set()
    for folder, below, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:  # a link that leads back up
            below.clear()
            continue
        seen.add(real)
        below[:] = sorted((name for name in below if not is_hidden(name)), key=natural_order)
        above = Path(folder).relative_to(root).parts
        for name in sorted(names, key=natural_order):
            if name.lower().endswith(_UNREAD) and not is_hidden(name):
                yield above, Picture("/".join([*above, name]), _of_another_format), name
            elif is_image(name) and not is_hidden(name):
                path = Path(folder, name)
                stamp = cache.stamp(path) if path.exists() else name
                yield above, file_picture(path, "/".join([*above, name])), stamp
            elif suffix := _lacking_suffix(Path(folder, name)):
                yield above, Picture("/".join([*above, name]), partial(_misnamed, suffix)), name


def _in_zip(path: Path) -> Iterator[_Found]:
    archive, stamp = open_zip(path), cache.stamp(path)
    for member in sorted(archive.infolist(), key=lambda each: natural_order(each.filename)):
        parts = PurePosixPath(_member_name(member)).parts
        if member.is_dir() or any(map(is_hidden, parts)):
            continue
        if member.filename.lower().endswith(_UNREAD):
            yield parts[:-1], Picture("/".join(parts), _of_another_format), parts
        elif is_image(member.filename):
            key = partial(_key, member.CRC, member.file_size)
            picture = Picture("/".join(parts), partial(_decode_member, archive, member), key)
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


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in (
        "__MACOSX",
        "@eaDir",
    )  # @eaDir holds a Synology's thumbnails
