"""Arrays as images, and drawings as files."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QRectF, QSize
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator

from engine.base.errors import InputError
from engine.base.storage import write_file

_GLOW = np.array([[21, 27, 45], [47, 111, 223], [120, 220, 220], [255, 255, 255]])
_SIGNED = np.array([[217, 130, 43], [21, 27, 45], [106, 165, 255]])


def as_image(pixels: np.ndarray) -> QImage:
    """From bytes in [height, width, 1 or 3]."""
    pixels = np.ascontiguousarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)), np.uint8)
    height, width, _ = pixels.shape
    return QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888).copy()


def as_glow(values: np.ndarray, signed: bool = False) -> np.ndarray:
    """Colours for a map of values: brighter for stronger, and orange for negative if signed."""
    values = np.nan_to_num(values)
    if signed:
        shares, stops = values / (2 * np.abs(values).max() or 1) + 0.5, _SIGNED
    else:
        shares, stops = (values - values.min()) / (np.ptp(values) or 1), _GLOW
    places = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(shares, places, channel) for channel in stops.T], axis=-1).astype(
        np.uint8
    )


def save_picture(
    path: Path, size: QSize, ground: str, draw: Callable[[QPainter, QRectF], None]
) -> None:
    """SVG if the name says so, else PNG at twice the size."""
    target: QSvgGenerator | QImage
    buffer = QBuffer()
    if path.suffix.lower() == ".svg":
        target = QSvgGenerator()
        target.setOutputDevice(buffer)
        target.setSize(size)
        target.setViewBox(QRectF(0, 0, size.width(), size.height()))
    else:
        size = size * min(2, 30_000 / max(size.width(), size.height()))
        target = QImage(size, QImage.Format.Format_RGB32)
    area = QRectF(0, 0, size.width(), size.height())
    with QPainter(target) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(area, QColor(ground))
        draw(painter, area)
    if isinstance(target, QImage) and not target.save(buffer, "PNG"):  # type: ignore[call-overload]
        raise InputError(f"{path} could not be written.")
    write_file(path, bytes(buffer.data().data()))
