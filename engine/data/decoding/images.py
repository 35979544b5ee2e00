"""An image file as upright 8-bit pixels."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import pi_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from engine.base.errors import InputError

SUFFIXES = {
    ".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".webp", ".avif", ".tif", ".tiff", ".heic", ".heif",
    ".pbm", ".pgm", ".ppm", ".pnm",
}  # fmt: skip
# Pillow knows more formats, one of which starts Ghostscript.
FORMATS = ["JPEG", "PNG", "BMP", "GIF", "WEBP", "AVIF", "TIFF", "HEIF", "PPM"]
MOST_PIXELS = 250_000_000
SMALLEST_DRAFT = 384
"""No JPEG is decoded with a shorter side than this, unless it has one."""

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MOST_PIXELS // 2  # Pillow refuses at twice this
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Picture:
    """An image that is yet to be decoded."""

    name: str
    decode: Callable[[int], np.ndarray]
    """Takes the side that the network sees. Raises InputError."""
    key: Callable[[], bytes] | None = None
    """Eight bytes that stand for its file's content."""


def is_image(name: str) -> bool:
    return Path(name).suffix.lower() in SUFFIXES


def decode_image(file: Path | IO[bytes], side: int) -> np.ndarray:
    """[height, width, 1 or 3]. A JPEG far larger than `side` is decoded smaller, which is fast."""
    try:
        with Image.open(file, formats=FORMATS) as image:
            image.draft(None, (max(4 * side, SMALLEST_DRAFT),) * 2)
            ImageOps.exif_transpose(image, in_place=True)
            return np.atleast_3d(_eight_bits(image))
    except Image.DecompressionBombError as error:
        raise InputError(f"it has more than {MOST_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise InputError("it is no image of a known format") from error
    except Exception as error:  # decoders raise whatever a damaged file leads them to
        raise InputError(getattr(error, "strerror", None) or f"it is damaged ({error})") from error


def _eight_bits(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image, np.float32)
        white = 65_535 if image.mode.startswith("I") else 1 if values.max() <= 1 else 255
        return np.rint(np.clip(values * (255 / white), 0, 255)).astype(np.uint8)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == mode else image.convert(mode))
