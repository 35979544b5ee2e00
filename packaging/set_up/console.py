"""What the set-up says and asks."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def agrees(question: str) -> bool:
    if not sys.stdin.isatty():
        return False
    try:
        return input(f"{question} [Y/n] ").strip().lower() in ("", "y", "yes")
    except EOFError:  # Windows calls its empty device a terminal
        return False


def run(doing: str, *command: object, **environment: str) -> None:
    """Shows one line meanwhile, and the end of the command's own output only if it fails."""
    began, live = time.monotonic(), sys.stderr.isatty()
    if not live:
        say(f"{doing}...")
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [str(each) for each in command],
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        while process.poll() is None:
            if live:
                _overwrite(f"{doing}... {time.monotonic() - began:.0f} s")
            time.sleep(0.1)
        if live:
            _overwrite("")
        if process.returncode:
            log.seek(0)
            said = log.read().decode(errors="replace")
            say("\n".join(said.splitlines()[-15:]))
            offline = re.search("(?i)retrying|failed to (fetch|download)|connect", said)
            cure = "Check the network connection and any proxy, and run" if offline else "Run"
            sys.exit(f"{doing} failed, as said above. {cure} this again to go on.")


def _overwrite(text: str) -> None:
    width = shutil.get_terminal_size().columns - 1
    print(f"\r{text[:width]:{width}}\r", end="", file=sys.stderr, flush=True)
