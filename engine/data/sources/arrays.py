"""NumPy's `.npz` files, and the IDX files that MNIST and its kin come in."""

import gzip
import re
import struct
import zipfile
import zlib
from collections.abc import Sequence
from math import prod
from pathlib import Path

import numpy as np
import psutil

from engine.base.errors import InputError
from engine.data import cache
from engine.data.decoding.arrays import are_images, as_pixels
from engine.data.images import ImageSet
from engine.data.samples import FREE, TEST, VALIDATION

_INPUTS = r"x|images?|inputs?|data|features|arr0"
_TARGETS = r"y|labels?|targets?|arr1"
_PARTS = {"(train|training)?": FREE, "(val|valid|validation)": VALIDATION, "(test|testing)": TEST}
_IDX_NAME = re.compile(
    r"images[-._]idx3([-._]ubyte)?(\.gz)?$|labels[-._]idx1([-._]ubyte)?(\.gz)?$", re.I
)
_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
Arrays = tuple[np.ndarray, np.ndarray | None, np.ndarray]
"""Inputs, targets and the part that each sample is given to."""


def read_npz(path: Path) -> Arrays:
    try:
        with zipfile.ZipFile(path) as archive:
            _require_memory(sum(member.file_size for member in archive.infolist()), path)
        with np.load(path, allow_pickle=False) as file:
            keys = {re.sub(r"[\W_]", "", key).lower(): key for key in file}

            def find(role: str, part: str) -> np.ndarray | None:
                pattern = f"({role}){part}|{part}({role})"
                return next((file[keys[key]] for key in keys if re.fullmatch(pattern, key)), None)

            found = [(find(_INPUTS, part), find(_TARGETS, part), to) for part, to in _PARTS.items()]
    except InputError:
        raise
    except Exception as error:  # NumPy and zipfile raise many kinds for a damaged file
        raise InputError(
            f"{path.name} is damaged, or holds more than plain arrays ({error})."
        ) from error
    if found[0][0] is None:
        raise InputError(
            f"{path.name} needs arrays named x and y, or x_train and y_train. "
            f"It has {', '.join(keys.values()) or 'none'}."
        )
    return _joined([(x, y, part) for x, y, part in found if x is not None], path.name)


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
        part = TEST if len(files) > 1 and _is_test(file.name) else FREE
        parts.append((read_idx(file), read_idx(labels), part))
        stamps += [cache.stamp(file), cache.stamp(labels)]
    x, y, given = _joined(parts, files[0].name)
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
            _require_memory(prod(shape) * dtype.itemsize, path)
            return np.frombuffer(file.read(prod(shape) * dtype.itemsize), dtype).reshape(shape)
    except (struct.error, ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path.name} is damaged or cut short.") from error


def _joined(parts: Sequence[tuple[np.ndarray, np.ndarray | None, int]], name: str) -> Arrays:
    targets = []
    for x, y, _ in parts:
        if (
            x.dtype.kind not in "biuf"
            or x.ndim < 2
            or not x.size
            or x.shape[1:] != parts[0][0].shape[1:]
        ):
            raise InputError(f"The inputs in {name} must be samples of numbers, all of one shape.")
        if y is None:
            continue
        if y.ndim == 2 and y.dtype.kind in "biuf" and y.shape[1] > 1 and (y.sum(1) == 1).all():
            y = y.argmax(1)
        if y.size != len(x) or y.dtype.kind not in "biufSU":
            raise InputError(f"{name} has {len(x):,} samples but {y.size:,} labels.")
        if y.dtype.kind == "f" and not np.isfinite(y).all():
            raise InputError(f"Some labels in {name} are not numbers.")
        targets.append(y.ravel())
    if 0 < len(targets) < len(parts):
        parts = [part for part in parts if part[1] is not None]
    given = np.concatenate([np.full(len(x), part) for x, _, part in parts])
    inputs = np.concatenate([x for x, _, _ in parts])
    return inputs, np.concatenate(targets) if targets else None, given


def _is_test(name: str) -> bool:
    return bool(re.search("t10k|test", name, re.I))


def _require_memory(size: int, path: Path) -> None:
    if size > (limit := psutil.virtual_memory().total // 3):
        raise InputError(
            f"{path.name} unpacks to {size / 1e9:,.0f} GB, above the limit of {limit / 1e9:.0f} GB, "
            "a third of this computer's memory."
        )
