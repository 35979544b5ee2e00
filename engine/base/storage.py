"""Where Convas keeps its own files, and how it writes any file."""

import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import platformdirs

from engine.base.errors import HeldError, InputError

T = TypeVar("T")
patience = 10.0
"""Seconds to wait for a file that another program holds. The window waits less."""
_RESERVED = re.compile(r'(?i)^(con|prn|aux|nul|com\d|lpt\d) *\.|[<>:"|?*]|[ .]$')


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


def patiently(action: Callable[[], T], path: Path, only_reads: bool = False) -> T:
    """Windows refuses a file while a virus scanner, OneDrive or any reader has it open.

    A refusal that permissions explain is raised at once, since waiting would not help.
    """
    needed = os.X_OK if only_reads else os.W_OK
    deadline, pause = time.monotonic() + patience, 0.005
    while True:
        try:
            return action()
        except PermissionError as error:
            if not os.access(path.parent, needed) or (
                path.exists() and not os.access(path, os.R_OK)
            ):
                raise
            if time.monotonic() >= deadline:
                raise HeldError(
                    f"{path} is in use by another program. Close it there, and try again."
                ) from error
        time.sleep(pause := min(2 * pause, 0.25))


def read_file(path: Path) -> bytes:
    return path.read_bytes() if path.is_dir() else patiently(path.read_bytes, path, only_reads=True)


def wait_for(path: Path) -> None:
    """Until a file can be read."""
    if path.is_file():
        patiently(lambda: path.open("rb"), path, only_reads=True).close()


def move(source: Path, target: Path) -> None:
    """To a name that is free. A folder cannot be moved while any file in it is open."""
    patiently(partial(source.rename, target), source)


def remove(path: Path) -> None:
    patiently(partial(path.unlink, missing_ok=True), path)


def check_name(path: Path) -> None:
    if sys.platform == "win32" and _RESERVED.search(path.name):
        raise InputError(f"Windows allows no file with the name {path.name}. Choose another.")


@contextmanager
def replacing(path: Path, keeps_other: bool = False) -> Iterator[Path]:
    """Yields a scratch file that takes the place of `path` only once it is whole.

    A link stays a link, a file keeps its mode, and a pipe or device is written into. With
    `keeps_other`, a file that is there by then stays: it has the same content, and may be mapped.
    """
    check_name(path)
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
        if keeps_other and real.exists():
            return
        with patiently(lambda: scratch.open("rb+"), path) as file:
            if is_stream:
                with path.open("wb") as stream:
                    shutil.copyfileobj(file, stream)
                return
            os.fsync(file.fileno())
        with suppress(OSError):  # it is new, or its file system has no modes
            shutil.copymode(real, scratch)
        patiently(partial(scratch.replace, real), path)
    except PermissionError as error:
        if error.filename and Path(error.filename).parent != folder:  # it is about something read
            raise
        raise InputError(f"{path} cannot be written: permission denied.") from error
    finally:
        with suppress(HeldError):
            remove(scratch)


def write_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
