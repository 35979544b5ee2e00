"""A checksum of the data's files, to tell that they have changed without reading them as data."""

import hashlib
import os
import zlib
from pathlib import Path

from engine.base.errors import HeldError
from engine.base.storage import wait_for
from engine.data.decoding.image_files import is_hidden
from engine.data.decoding.images import is_image
from engine.project.data import Data


def checksum(data: Data) -> str:
    """It stays the same when they are moved or copied. Empty if one cannot be read."""
    try:
        found = [*map(_of, (data.source, data.test_source, data.drawings))]
        found += [_of(str(table))] if (table := data.label_table()) else []
    except (OSError, HeldError):
        return ""
    return hashlib.sha256(repr(found).encode()).hexdigest()[:16]


def _of(source: str) -> object:
    path = Path(source)
    if not path.is_absolute():  # none, or a built-in name
        return source
    if path.is_dir():
        return sorted(_listing(path))
    total = 0
    wait_for(path)
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            total = zlib.crc32(block, total)
    return total


def _listing(root: Path) -> list[tuple[str, int]]:
    """Names and sizes alone, since reading every photo would take too long."""
    found, waiting, visited = [], [("", root.resolve())], set()
    while waiting:
        above, folder = waiting.pop()
        visited.add(folder)
        for entry in (each for each in os.scandir(folder) if not is_hidden(each.name)):
            if entry.is_dir() and (real := Path(entry).resolve()) not in visited:
                waiting.append((f"{above}{entry.name}/", real))
            elif entry.is_file() and (is_image(entry.name) or "idx" in entry.name.lower()):
                found.append((above + entry.name, entry.stat().st_size))
    return found
