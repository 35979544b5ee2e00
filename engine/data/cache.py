"""Prepared pixels on disk, so that photos are decoded once."""

import hashlib
from contextlib import suppress
from pathlib import Path

from engine.base.storage import cache_folder

SIZE_LIMIT = 20_000_000_000


def entry(*identity: object) -> Path:
    """The file for this identity, which may not exist yet. Its companions differ in suffix."""
    name = hashlib.blake2b(repr(identity).encode(), digest_size=16).hexdigest()
    return cache_folder("pixels") / f"{name}.pixels"


def stamp(path: Path) -> tuple[str, int, int]:
    """Changes when the file does."""
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns


def trim(keep: Path, limit: int = SIZE_LIMIT) -> None:
    """Deletes the entries unused for longest until the rest fit."""
    keep.touch()
    total = 0
    with suppress(OSError):  # another process may be trimming too
        entries = [each for each in keep.parent.glob("*.pixels") if not each.name.startswith(".")]
        for pixels in sorted(entries, key=lambda each: -each.stat().st_mtime_ns):
            total += pixels.stat().st_size
            if total > limit and pixels != keep:
                with suppress(OSError):  # Windows keeps one that is mapped
                    pixels.unlink()
                    for companion in keep.parent.glob(f"{pixels.stem}.*"):
                        companion.unlink()
