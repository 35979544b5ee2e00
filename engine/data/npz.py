"""NumPy's `.npz` files, which may hold images, series or records."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import psutil

from engine.base.errors import InputError
from engine.data.samples import FREE, TEST, VALIDATION

_INPUTS = r"x|images?|inputs?|data|features|arr0"
_TARGETS = r"y|labels?|targets?|arr1"
_SETS = {"(train|training)?": FREE, "(val|valid|validation)": VALIDATION, "(test|testing)": TEST}
Arrays = tuple[np.ndarray, np.ndarray | None, np.ndarray]
"""Inputs, targets and the set that each sample is given to."""


def read_npz(path: Path) -> Arrays:
    try:
        with zipfile.ZipFile(path) as archive:
            require_memory(sum(member.file_size for member in archive.infolist()), path)
        with np.load(path, allow_pickle=False) as file:
            keys = {re.sub(r"[\W_]", "", key).lower(): key for key in file}

            def find(role: str, set_name: str) -> np.ndarray | None:
                pattern = f"({role}){set_name}|{set_name}({role})"
                return next((file[keys[key]] for key in keys if re.fullmatch(pattern, key)), None)

            found = [(find(_INPUTS, name), find(_TARGETS, name), to) for name, to in _SETS.items()]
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
    return joined_parts([(x, y, code) for x, y, code in found if x is not None], path.name)


def joined_parts(parts: Sequence[tuple[np.ndarray, np.ndarray | None, int]], name: str) -> Arrays:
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
        parts = [(x, y, code) for x, y, code in parts if y is not None]
    given = np.concatenate([np.full(len(x), code) for x, _, code in parts])
    inputs = np.concatenate([x for x, _, _ in parts])
    return inputs, np.concatenate(targets) if targets else None, given


def require_memory(size: int, path: Path) -> None:
    if size > (limit := psutil.virtual_memory().total // 3):
        raise InputError(
            f"{path.name} unpacks to {size / 1e9:,.0f} GB, above the limit of {limit / 1e9:.0f} GB, "
            "a third of this computer's memory."
        )
