"""Finding the images that a table names: by path, by file name, or by an id."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.data.decoding.image_files import is_hidden
from engine.data.decoding.image_folders import Fits, meant
from engine.data.decoding.images import is_image

NARROW = 4
"""A table of so few columns has little to learn from but the images that it names."""
MOST_WRAPPED = 4
"""A folder of so few folders may only wrap those that hold the images."""
_IMAGE_COLUMN = re.compile(r"image|img|photo|picture|file", re.IGNORECASE)


@dataclass(frozen=True)
class Listed:
    """A column that names images."""

    column: str
    names: list[str]
    places: list[Path | None]
    doubt: str
    """Why the names may as well mean other images."""

    def require_certain(self) -> None:
        if self.doubt:
            raise InputError(self.doubt)

    @property
    def found(self) -> set[Path]:
        return {*filter(None, self.places)}

    @property
    def is_convincing(self) -> bool:
        """Row numbers fit any numbered images by chance, so they must fit both ways."""
        found = len(self.found)
        sizes = len(self.names), found + len(unlisted(self.places))
        if all(name.isdecimal() for name in self.names if name):
            return found >= 0.8 * max(sizes)
        return found >= 0.5 * min(sizes)

    def as_paths(self, start: Path) -> list[str]:
        """From that folder. A missing image is named as if it lay beside the first."""
        first = next(filter(None, self.places))
        paths = (
            place or first.parent / (leaf if is_image(leaf) else leaf + first.suffix)
            for place, leaf in zip(self.places, (_split(n)[1] for n in self.names), strict=True)
        )
        return [(p.relative_to(start) if p.is_relative_to(start) else p).as_posix() for p in paths]


def image_column(table: Path, frame: pd.DataFrame, expected: bool) -> Listed | None:
    """The column that names most images near the table.

    Unless one is `expected`, a wide table's ids are those of its own rows.
    """
    few, options = frame.iloc[:: len(frame) // 200 + 1], []
    for name in frame.columns[:50]:
        cells = few[name].dropna()
        if not len(cells) or (cells.dtype.kind == "f" and (cells % 1).any()):
            continue
        has_suffix = is_image(str(cells.iloc[0]))
        may_be_ids = expected or frame.shape[1] <= NARROW or _IMAGE_COLUMN.search(name)
        if not has_suffix and not (may_be_ids and 2 * cells.nunique() > len(cells)):
            continue
        # A few rows first, so that an ordinary table pays next to nothing for this.
        if has_suffix or expected or any(listed(table, map(_as_name, cells))):
            names = [*map(_as_name, frame[name])]
            option = Listed(name, names, *_located(table, names))
            if option.found and (has_suffix or expected or option.is_convincing):
                options.append((has_suffix, len(option.found), option))
    return max(options, key=lambda each: each[:2])[2] if options else None


def listed(table: Path, names: Iterable[str]) -> list[Path | None]:
    """Where the images are that the table names, or None if nowhere."""
    return _located(table, names)[0]


def _located(table: Path, names: Iterable[str]) -> tuple[list[Path | None], str]:
    parts = [*map(_split, names)]
    wanted: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, (folder, leaf) in enumerate(parts):
        wanted[folder][_loosely(leaf)].append(row)
    few = [*wanted][:: len(wanted) // 20 + 1]
    matches: dict[Path, Fits] = defaultdict(dict)
    for root in [table.parent] if all(map(os.path.isabs, few)) else _near(table.parent):
        if not any(map(os.path.isdir, (root / folder for folder in few))):
            continue
        for folder, rows in wanted.items():
            for key, files in _by_id(root / folder).items():
                for row in rows.get(key, ()):
                    closest = _closest(parts[row][1], files)
                    matches[root][row] = [root / folder / file for file in closest]
    fits, doubt = meant(table, matches)
    return [fits[row][0] if row in fits else None for row in range(len(parts))], doubt


def unlisted(places: Sequence[Path | None]) -> list[Path]:
    """The images that lie beside these, and are not among them."""
    known = {*filter(None, places)}
    folders = sorted({each.parent for each in known})
    return [
        path for each in folders for name in _images_in(each) if (path := each / name) not in known
    ]


def _as_name(cell: object) -> str:
    if isinstance(cell, float):  # whole numbers in a column with empty cells
        return "" if pd.isna(cell) else f"{cell:.0f}"
    return str(cell).strip()


def _split(name: str) -> tuple[str, str]:
    folder, slash, leaf = name.replace("\\", "/").rpartition("/")
    return folder + slash, leaf


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if is_image(name) else name


def _loosely(name: str) -> str:
    """Without what lists get wrong: the extension, letter case, and a number's leading zeros."""
    stem = unicodedata.normalize("NFC", _stem(name)).casefold()
    return stem.lstrip("0") or "0" if stem.isdecimal() else stem


def _closest(name: str, files: list[str]) -> list[str]:
    """Several if it could as well mean each of them."""
    same_name = [each for each in files if each == name]
    same_stem = [each for each in files if _stem(each) == _stem(name)] or files
    return same_name or [e for e in same_stem if Path(e).suffix == Path(name).suffix] or same_stem


def _by_id(folder: Path) -> dict[str, list[str]]:
    """Where names differ only in a last number, as cell_007 does, that is an id too."""
    files = defaultdict(list)
    for name in _images_in(folder):
        files[_loosely(name)].append(name)
    prefixes = {key.rstrip("0123456789") for key in files}
    if len(prefixes) == 1 and (prefix := prefixes.pop()):
        for key in [key for key in files if key != prefix]:
            files[_loosely(key.removeprefix(prefix))] = files[key]
    return files


def _near(folder: Path) -> list[Path]:
    beside = _folders_in(folder)
    wrapped = (inner for inner in map(_folders_in, beside) if len(inner) <= MOST_WRAPPED)
    return [folder, *beside, *(each for inner in wrapped for each in inner)]


def _folders_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(Path(each) for each in _entries(folder) if each.is_dir())
    return []


def _images_in(folder: Path) -> list[str]:
    return sorted(each.name for each in _entries(folder) if is_image(each.name))


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError, ValueError), os.scandir(folder) as entries:
        return [each for each in entries if not is_hidden(each.name)]
    return []
