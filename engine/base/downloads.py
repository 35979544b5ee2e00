"""Downloads that the user asked for, with progress, a checksum and a cache."""

from dataclasses import dataclass
from pathlib import Path

from engine.base.errors import InputError
from engine.base.lazy import pooch
from engine.base.progress import Progress
from engine.base.storage import cache_folder


@dataclass(frozen=True)
class Download:
    url: str
    checksum: str

    @property
    def name(self) -> str:
        return self.url.rsplit("/", 1)[1]


@dataclass
class _Bar:
    """The part of tqdm that pooch calls."""

    doing: str
    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, size: int) -> None:
        self.done += size
        self.progress(self.doing, min(self.done / max(self.total, 1), 1))

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def is_fetched(download: Download, folder_name: str) -> bool:
    return (cache_folder(f"downloads/{folder_name}") / download.name).is_file()


def fetch(download: Download, folder_name: str, progress: Progress) -> Path:
    """A file that is in its place is taken as it is, since users may put their own copy there."""
    path = cache_folder(f"downloads/{folder_name}") / download.name
    if path.is_file():
        return path

    pooch.get_logger().setLevel("ERROR")
    bar = _Bar(f"Downloading {download.name}", progress)
    downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=1 << 16, timeout=15)
    by_hand = f"Get {download.url} on any computer, and put it in {path.parent}."
    try:
        pooch.retrieve(
            download.url, download.checksum, path.name, path.parent, downloader=downloader
        )
    except ValueError as error:
        raise InputError(f"{path.name} arrived with the wrong checksum. {by_hand}") from error
    except OSError as error:
        if error.errno:  # the disk's fault, not the network's
            raise
        raise InputError(f"{path.name} could not be downloaded. {by_hand}") from error
    return path
