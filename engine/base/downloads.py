"""Downloads that the user asked for, with progress, retries, a checksum and a cache."""

import hashlib
import time
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from filelock import FileLock

from engine.base.errors import InputError
from engine.base.lazy import requests
from engine.base.progress import Progress
from engine.base.storage import cache_folder, move, remove

PAUSES = (0.5, 2, 5)
"""Seconds before each further try. Any progress begins them anew."""
TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rsplit("/", 1)[1]


def is_fetched(download: Download, folder_name: str) -> bool:
    return (cache_folder(f"downloads/{folder_name}") / download.name).is_file()


def fetch(download: Download, folder_name: str, progress: Progress) -> Path:
    """A file that is in its place is taken as it is, since users may put their own copy there."""
    path = cache_folder(f"downloads/{folder_name}") / download.name
    if path.is_file():
        return path
    by_hand = f"Get {download.url} on any computer, and put it in {path.parent}."
    part = path.with_name(f"{path.name}.part")  # it outlasts a failure, and is then continued
    with FileLock(path.with_name(f".{path.name}.lock")):
        if path.is_file():  # another process was downloading it
            return path
        try:
            _with_retries(download, part, progress)
        except requests.RequestException as error:
            raise InputError(f"{path.name} could not be downloaded. {by_hand}") from error
        with part.open("rb") as file:
            is_right = hashlib.file_digest(file, "sha256").hexdigest() == download.sha256
        if not is_right:
            remove(part)
            raise InputError(f"{path.name} arrived with the wrong checksum. {by_hand}")
        move(part, path)
    return path


def _with_retries(download: Download, part: Path, progress: Progress) -> None:
    part.touch()
    pauses, most = iter(PAUSES), part.stat().st_size
    while True:
        try:
            return _continue(download, part, progress)
        except requests.RequestException as error:
            status = error.response.status_code if error.response is not None else None
            if (size := part.stat().st_size) > most:
                pauses, most = iter(PAUSES), size
            is_final = (status and status < 500 and status != 429) or not (status or most)
            if is_final or (pause := next(pauses, None)) is None:  # offline is told at once
                raise
            time.sleep(pause)


def _continue(download: Download, part: Path, progress: Progress) -> None:
    done = part.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
    with requests.get(
        download.url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS
    ) as answer:
        if answer.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # it is whole already
            return
        answer.raise_for_status()
        done = done if answer.status_code == HTTPStatus.PARTIAL_CONTENT else 0
        total = done + int(answer.headers.get("Content-Length", 0))
        with part.open("ab" if done else "wb") as file:
            for block in answer.iter_content(1 << 16):
                done += file.write(block)
                progress(f"Downloading {download.name}", done / total if total >= done else 0)
