"""A small process that kills the workers which outlive the window's process.

A worker ends by itself when its input closes, but only if its Python gets to run. Native code that
keeps the interpreter's lock, as a library does while it loads, prevents that for as long as it likes.
"""

import sys
from contextlib import suppress

import psutil

GRACE_SECONDS = 5
"""How long a run has to save itself once the window is gone."""


def main() -> None:
    """Takes a process id on each line, until the system closes its input with the window."""
    workers = []
    for line in sys.stdin.buffer:
        with suppress(psutil.Error):
            workers.append(psutil.Process(int(line)))
    # An id may belong to another program by now, which psutil tells by its starting time.
    running = [each for each in workers if each.is_running()]
    for worker in psutil.wait_procs(running, GRACE_SECONDS + 1)[1]:
        kill_with_children(worker)


def kill_with_children(process: psutil.Process) -> None:
    """In a virtual environment on Windows, the process that was started only launches the worker."""
    with suppress(psutil.Error):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                each.kill()
