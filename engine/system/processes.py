"""Starting a worker, and the log that all of Convas's processes share."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.base.storage import user_folder

LARGEST_LOG = 2_000_000


def worker_command() -> list[str]:
    """A bundle has no Python to call, and on Windows only its console program has pipes."""
    if getattr(sys, "frozen", False):
        return [str(Path(sys.executable).with_stem("convas")), "--worker"]
    # Not -m, which would import from the user's current folder, whatever lies there.
    start = (
        "import sys; sys.path[0] = sys.argv.pop(1); from engine.worker.server import main; main()"
    )
    return [sys.executable, "-c", start, str(Path(__file__).parents[2])]


def start_unseen(command: list[str], **environment: str) -> subprocess.Popen[str]:
    """With its output in one pipe, and without the console window that Windows would open."""
    return subprocess.Popen(
        command,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def log_file() -> Path:
    path = user_folder("logs") / "convas.log"
    if path.exists() and path.stat().st_size > LARGEST_LOG:
        with suppress(OSError):  # on Windows, a worker has it open
            path.write_bytes(path.read_bytes()[-LARGEST_LOG // 4 :])
    return path


@contextmanager
def stderr_to_log() -> Iterator[None]:
    """Catches what native code writes too."""
    sys.stderr.flush()
    kept = os.dup(2)
    try:
        with log_file().open("ab") as log:
            os.dup2(log.fileno(), 2)
            yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
