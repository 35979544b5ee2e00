"""Images in `.npz` files, and in the IDX files that MNIST and its kin come in."""

import gzip
import re
import struct
import zlib
from math import prod
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.data import cache
from engine.data.decoding.arrays import are_images, as_pixels
from engine.data.npz import joined_parts, read_npz, require_memory
from engine.data.samples import FREE, TEST
from engine.kinds.images.samples import ImageSet

_IDX_NAME = re.compile(
    r"images[-._]idx3([-._]ubyte)?(\.gz)?$|labels[-._]idx1([-._]ubyte)?(\.gz)?$", re.I
)
_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def npz_images(path: Path, rows: str) -> ImageSet | None:
    """None if the arrays are records or series. `rows` is what the user says that they are."""
    x, y, given = read_npz(path)
    if x.ndim == 4 or (x.ndim == 3 and (are_images(x) if rows == "auto" else rows != "series")):
        return ImageSet(as_pixels(x, path.name), y, given, cache.stamp(path))
    return None


def idx_files(path: Path) -> list[Path]:
    """The image files of the set that a folder holds, or that one of its files belongs to."""
    if path.is_file() and not _IDX_NAME.search(path.name):
        return []
    folder = path if path.is_dir() else path.parent
    names = sorted(
        each.name for each in folder.iterdir() if each.is_file() and _IDX_NAME.search(each.name)
    )
    images = [name for name in names if "idx3" in name.lower() and f"{name}.gz" not in names]
    if path.is_file():
        family = re.split(r"train|t10k|test|images|labels", path.name)[0]
        images = [name for name in images if name.startswith(family)]
        if _is_test(path.name):
            images = [name for name in images if _is_test(name)]
        if not images:
            raise InputError(
                f"{path.name} holds labels, and no file with their images is beside it."
            )
    return [folder / name for name in sorted(images, key=_is_test)]


def idx_images(files: list[Path]) -> ImageSet:
    parts, stamps = [], []
    for file in files:
        stem = re.sub(r"(?i)images([-._]idx)3", r"labels\g<1>1", file.name).removesuffix(".gz")
        labels = next(
            (
                each
                for each in file.parent.iterdir()
                if each.name.lower().removesuffix(".gz") == stem.lower()
            ),
            None,
        )
        if labels is None:
            raise InputError(f"The labels of {file.name} are missing: {stem} must be beside it.")
        code = TEST if len(files) > 1 and _is_test(file.name) else FREE
        parts.append((read_idx(file), read_idx(labels), code))
        stamps += [cache.stamp(file), cache.stamp(labels)]
    x, y, given = joined_parts(parts, files[0].name)
    return ImageSet(as_pixels(x, files[0].name), y, given, stamps)


def read_idx(path: Path) -> np.ndarray:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            zeros, code, rank = struct.unpack(">HBB", file.read(4))
            if zeros or code not in _IDX_TYPES or not 1 <= rank <= 4:
                raise InputError(f"{path.name} is no IDX file.")
            shape, dtype = (
                struct.unpack(f">{rank}I", file.read(4 * rank)),
                np.dtype(_IDX_TYPES[code]),
            )
            require_memory(prod(shape) * dtype.itemsize, path)
            return np.frombuffer(file.read(prod(shape) * dtype.itemsize), dtype).reshape(shape)
    except (struct.error, ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path.name} is damaged or cut short.") from error


def _is_test(name: str) -> bool:
    return bool(re.search("t10k|test", name, re.I))
