"""The `.convas` file: versioned JSON, with data paths relative to itself."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from engine.base.errors import InputError, explain
from engine.base.storage import read_file, write_file
from engine.project import edits, migration
from engine.project.data import BUILT_IN_TITLES
from engine.project.document import FORMAT_VERSION, Document

SUFFIX = ".convas"
LARGEST_FILE = 20_000_000


def load(path: Path) -> Document:
    if not path.is_file():
        raise InputError(f"There is no project at {path}.")
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path.name} is no Convas project: it is over 20 MB.")
    try:
        content = json.loads(read_file(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is damaged or no Convas project ({error}).") from error
    if not isinstance(content, dict) or content.get("format") != "convas":
        raise InputError(f"{path.name} is no Convas project.")
    if isinstance(content.get("version"), int) and content["version"] > FORMAT_VERSION:
        raise InputError(f"{path.name} was saved by a newer Convas. Update Convas to open it.")
    try:
        document = Document.model_validate(migration.project(content, path))
    except ValidationError as error:
        raise InputError(f"{path.name} is damaged ({explain(error)}).") from error
    return with_paths(document, lambda source: _find(source, path.absolute().parent))


def save(document: Document, path: Path) -> None:
    portable = with_paths(document, lambda source: _relative(source, path.absolute().parent))
    write_file(path, portable.model_dump_json(indent=2) + "\n")


def with_paths(document: Document, convert: Callable[[str], str]) -> Document:
    paths = {name: convert(path) for name, path in document.data.paths().items()}
    earlier = tuple(map(convert, document.earlier_data))
    return edits.set_data(document, **paths).changed(earlier_data=earlier)


def _find(source: str, folder: Path) -> str:
    return os.path.normpath(folder / source)


def _relative(source: str, folder: Path) -> str:
    """Data near the project moves with it. Data that shares only the root stays where it is."""
    path = Path(source)
    if not any(path.is_relative_to(near) for near in [folder, *folder.parents[:-1][:4]]):
        return source
    relative = Path(os.path.relpath(path, folder)).as_posix()
    return f"./{relative}" if relative in BUILT_IN_TITLES else relative


def keep_upgraded(document: Document, path: Path) -> None:
    """Stores what a migration took from the runs, before a new run changes them."""
    if json.loads(read_file(path)).get("version") != FORMAT_VERSION:
        save(document, path)
