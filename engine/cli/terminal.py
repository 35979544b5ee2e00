"""What commands share: doing a job with progress on stderr, and printing."""

import shutil
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.base.errors import InputError
from engine.project import file
from engine.project.data import BUILT_IN_TITLES, SOURCE_SETTINGS
from engine.project.document import Document
from engine.project.paths import parse_value
from engine.results.tables import Grid, shown
from engine.runs.events import Controls, EpochEnded, Event, HealthSeen, Started, Working
from engine.runs.projects import open_project
from engine.runs.runs import Runs
from engine.worker.context import Context
from engine.worker.jobs import Job, R
from engine.worker.perform import perform


@dataclass(frozen=True)
class Reply:
    facts: dict[str, Any]
    text: Callable[[], str]
    status: int = 0


def do(job: Job[R]) -> R:
    """The first Ctrl+C stops as the window's Stop does. The second gives up at once."""
    controls = Controls()

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        controls.stop()

    catches = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGINT, stop) if catches else None
    try:
        return perform(job, Context(_show, controls))
    finally:
        if catches:
            signal.signal(signal.SIGINT, before)
        _status_line("")


def note(*messages: str) -> None:
    _status_line("")
    for message in filter(None, messages):
        print(message, file=sys.stderr, flush=True)


def as_text(table: Grid) -> str:
    """Control characters in users' text are left out, so that it cannot steer the terminal."""
    rows = [["".join(filter(str.isprintable, shown(cell))) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def opened(path: Path) -> tuple[Path, Document]:
    path = (
        path
        if path.suffix.lower() == file.SUFFIX or path.is_file()
        else Path(f"{path}{file.SUFFIX}")
    )
    if path.is_symlink() and not Runs.of(path).folder.exists():
        path = path.resolve()  # its runs and its relative paths are where the file itself is
    return path, open_project(path)


def source_of(text: str | None) -> str:
    return (
        text or ""
        if not text or text in BUILT_IN_TITLES
        else str(Path(text).expanduser().resolve())
    )


def settings_in(options: Namespace) -> dict[str, Any]:
    """Those given as NAME=VALUE, with paths taken from the current folder."""
    values, texts = assignments(options.set), assignments(options.set, str)
    paths = values.keys() & SOURCE_SETTINGS
    return values | {name: "" if values[name] is None else source_of(texts[name]) for name in paths}


def assignments(texts: Sequence[str], parse: Callable[[str], Any] = parse_value) -> dict[str, Any]:
    if wrong := next((text for text in texts if "=" not in text), None):
        raise InputError(f"{wrong} must have the form NAME=VALUE, such as training.epochs=20.")
    return {name: parse(value) for name, value in (text.split("=", 1) for text in texts)}


def _show(event: Event) -> None:
    if isinstance(event, Working):
        _status_line(event.doing + (f" {event.share:.0%}" if event.share else ""))
    elif isinstance(event, Started):
        note(f"Training on the {event.device}. Ctrl+C stops and keeps the model.")
    elif isinstance(event, EpochEnded):
        scores = (
            event.epoch.model_dump(exclude={"metrics", "learning_rate"}, exclude_none=True)
            | event.epoch.metrics
        )
        note(
            f"Epoch {event.number}: "
            + ", ".join(f"{name} {value:.4g}" for name, value in scores.items())
        )
    elif isinstance(event, HealthSeen):
        for layer in event.layers:
            note(f"{layer.node}: {layer.message}")


def _status_line(text: str) -> None:
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1  # old Windows consoles know no code to erase
        print(f"\r{text[:width]:{width}}\r", end="", file=sys.stderr, flush=True)
