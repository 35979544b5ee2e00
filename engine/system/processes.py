"""Starting a worker, and the log that all of Convas's processes share."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from engine.base.storage import user_folder

LARGEST_LOG = 2_000_000


def worker_command() -> list[str]:
    return _command("--worker", "engine.worker.server")


def watch_over(pid: int) -> None:
    """That worker is killed if it outlives this process for long."""
    with suppress(OSError):  # without a watchdog, all but a stuck worker still end by themselves
        if pipe := _watchdog().stdin:
            pipe.write(b"%d\n" % pid)


@cache
def _watchdog() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        _command("--watchdog", "engine.system.watchdog"),
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        start_new_session=True,  # Ctrl+C in the window's terminal is not for it
    )


def _command(option: str, module: str) -> list[str]:
    """A bundle has no Python to call, and on Windows only its console program has pipes."""
    if getattr(sys, "frozen", False):
        return [str(Path(sys.executable).with_stem("convas")), option]
    # Not -m, which would import from the user's current folder, whatever lies there.
    start = f"import sys; sys.path[0] = sys.argv.pop(1); from {module} import main; main()"
    return [sys.executable, "-c", start, str(Path(__file__).parents[2])]


def end_with_parent(**environment: str) -> None:
    """For a child process. Otherwise a killed worker would leave it behind, holding its memory."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to pass on
    threading.Thread(target=watch, daemon=True).start()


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
