"""Numbers as images and as series."""

from math import isqrt

import numpy as np

from engine.base.errors import InputError


def as_pixels(x: np.ndarray, name: str) -> np.ndarray:
    """Bytes in [samples, height, width, channels], from 0–255 or 0–1 in either channel order."""
    x = x[..., None] if x.ndim == 3 else x
    x = x.transpose(0, 2, 3, 1) if x.ndim == 4 and x.shape[3] > 4 else x
    if x.ndim != 4 or x.shape[3] > 4:
        raise InputError(f"The arrays in {name} are no images: their shape is {x.shape}.")
    if x.dtype == np.uint8 and x.max() > 1:
        return x
    if not (x.min() >= 0 and x.max() <= 255):
        raise InputError(
            f"The pixels in {name} must run from 0 to 1 or from 0 to 255, "
            f"not from {x.min():g} to {x.max():g}."
        )
    return np.rint(x * np.float32(255 if x.max() <= 1 else 1)).astype(np.uint8)


def are_images(x: np.ndarray) -> bool:
    """Tells grey images from series of several channels, which have three axes too."""
    if x.dtype == np.uint8 or x.shape[1] == x.shape[2] > 4:
        return True
    few = x[:: len(x) // 200 + 1].astype(float)
    # Pixels side by side are alike. A series' channels are not.
    own = few - few.mean(0)
    is_smooth = np.square(np.diff(own)).mean() < 1.2 * own.var()
    return bool(min(x.shape[1:]) >= 8 and in_pixel_range(few) and is_smooth)


def in_pixel_range(x: np.ndarray) -> bool:
    return bool(x.min() >= 0 and (x.max() <= 1 or (x.max() <= 255 and not (x % 1).any())))


def image_shape(values: int) -> tuple[int, int, int] | None:
    sides = ((isqrt(values // channels), channels) for channels in (1, 3))
    return next(((side, side, c) for side, c in sides if side and side * side * c == values), None)


def windows(steps: np.ndarray, length: int) -> np.ndarray:
    """Every stretch of that length in [steps, channels], without a copy."""
    return np.lib.stride_tricks.sliding_window_view(steps, length, axis=0).swapaxes(1, 2)


def in_time(days: np.ndarray) -> np.ndarray:
    """The dated rows, oldest first."""
    return np.argsort(days, kind="stable")[: np.count_nonzero(~np.isnan(days))]
