"""What is shown about data. These travel from the worker to the window."""

import hashlib
from collections.abc import Sequence

import numpy as np

from engine.base.settings import Settings
from engine.base.storage import replacing
from engine.data import cache
from engine.project.schema import ColumnFormat, ColumnType, Schema
from engine.project.signature import Signature


class Finding(Settings):
    kind: str
    message: str


def in_a_list(names: Sequence[str], last: str = "and") -> str:
    """As a sentence has them: a, b and c. Beyond ten, they are counted."""
    shown = [*names[:10], f"{len(names) - 10:,} more"] if names[10:] else names
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


class ColumnSummary(Settings):
    name: str
    type: ColumnType
    missing: int
    used: bool
    role: str = ""
    format: ColumnFormat = ColumnFormat()
    read_as: str = ""
    """Its format, in words."""
    marks: tuple[str, ...] = ()
    """What counts as missing in it, apart from empty cells."""
    histogram: tuple[int, ...] = ()
    spread: str = ""
    """Its range or its commonest values, in words."""


class Pixels(Settings):
    """Prepared images in the cache, for the window to map into memory."""

    path: str
    shape: tuple[int, ...]

    @classmethod
    def of(cls, images: np.ndarray) -> "Pixels":
        """A few images, through the cache."""
        if not len(images):
            return cls(path="", shape=images.shape)
        path = cache.entry("shown", hashlib.sha256(content := images.tobytes()).hexdigest())
        if not path.exists():
            with replacing(path, keeps_other=True) as scratch:
                scratch.write_bytes(content)
        return cls(path=str(path), shape=images.shape)

    def open(self) -> np.ndarray:
        if not self.path:
            return np.zeros(self.shape, np.uint8)
        return np.memmap(self.path, np.uint8, "r", shape=self.shape)


class Summary(Settings):
    signature: Signature
    source_schema: Schema | None = None
    complete: bool = True
    """False while only the first rows of a large table are read."""
    target: str | None = None
    original_labels: tuple[str, ...] = ()
    class_counts: tuple[int, ...] = ()
    sets: tuple[int, ...] = ()
    findings: tuple[Finding, ...] = ()
    columns: tuple[ColumnSummary, ...] = ()
    preview: tuple[tuple[str, ...], ...] = ()
    sheets: tuple[str, ...] = ()
    pixels: Pixels | None = None
    photos: bool = False
    """The images are files, larger than what the network sees."""
    targets_path: str = ""
    """A `.npy` file with each image's class."""
    series: tuple[tuple[int, tuple[float, ...]], ...] = ()
    """A few series to plot, each with its class."""
