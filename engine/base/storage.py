"""Where Convas keeps its own files, and how it writes any file."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from engine.base.errors import InputError


def user_folder(name: str) -> Path:
    """A folder for what must not be lost, such as untitled projects."""
    return _folder(platformdirs.user_data_path("convas", appauthor=False), name)


def cache_folder(name: str) -> Path:
    """A folder for what can be downloaded or computed again."""
    return _folder(platformdirs.user_cache_path("convas", appauthor=False), name)


def _folder(usual: Path, name: str) -> Path:
    folder = Path(os.environ.get("CONVAS_HOME") or usual) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch file that takes the place of `path` only once it is whole.

    A link stays a link, a file keeps its mode, and a pipe or device is written into.
    """
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} cannot be written: it is read-only.")
    is_stream = path.exists() and not path.is_file()
    real = Path(os.path.realpath(path))
    folder = cache_folder("scratch") if is_stream else real.parent
    scratch = folder / f".{uuid.uuid4().hex}.part{path.suffix}"
    try:
        if path.exists():
            scratch.touch(0o600)  # the file may be private, so nobody reads it meanwhile
        yield scratch
        with scratch.open("rb+") as file:
            if is_stream:
                with path.open("wb") as stream:
                    shutil.copyfileobj(file, stream)
                return
            os.fsync(file.fileno())
        with suppress(OSError):  # it is new, or its file system has no modes
            shutil.copymode(real, scratch)
        scratch.replace(real)
    except PermissionError as error:
        raise InputError(f"{path} cannot be written: permission denied.") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
