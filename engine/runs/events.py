"""What a training run tells whoever watches it, and how it is steered."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from engine.base.progress import Cancelled, Progress
from engine.base.settings import Settings
from engine.runs.history import Epoch, History, Point, RateChange
from engine.runs.records import LayerHealth, Trouble


class Message(Settings):
    """Travels between processes as one line: its class's name, then its JSON."""

    kinds: ClassVar[dict[str, type["Message"]]] = {}

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        Message.kinds[cls.__name__] = cls

    def line(self) -> bytes:
        return f"{type(self).__name__} {self.model_dump_json()}\n".encode()

    @staticmethod
    def parse(line: bytes) -> "Message":
        name, content = line.split(b" ", 1)
        return Message.kinds[name.decode()].model_validate_json(content)


class Event(Message):
    pass


class Working(Event):
    doing: str
    share: float


class Started(Event):
    run: str
    device: str
    epochs: int
    history: History
    """Not empty when the run is resumed."""


class Stepped(Event):
    point: Point
    seconds_left: float


class EpochEnded(Event):
    number: int
    epoch: Epoch


class RateChanged(Event):
    change: RateChange


class HealthSeen(Event):
    layers: tuple[LayerHealth, ...]


class Snapshot(Event):
    """The model as it stands is in this folder."""

    folder: Path
    epoch: float


class Paused(Event):
    paused: bool


class Halted(Event):
    """Training is over and its weights are safe. Converting and scoring them follows."""

    trouble: Trouble


class Controls:
    """Set from any thread, and obeyed between steps."""

    def __init__(self) -> None:
        self.stopped = False
        self.paused = False
        self.watched = False
        self._rate: float | None = None
        self._changed = threading.Condition()

    def stop(self) -> None:
        with self._changed:
            self.stopped = True
            self._changed.notify_all()

    def pause(self, paused: bool) -> None:
        with self._changed:
            self.paused = paused
            self._changed.notify_all()

    def set_rate(self, rate: float) -> None:
        with self._changed:
            self._rate = rate

    def take_rate(self) -> float | None:
        with self._changed:
            rate, self._rate = self._rate, None
        return rate

    def wait_while_paused(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.stopped or not self.paused)


def reporter(emit: Callable[[Event], None], controls: Controls) -> Progress:
    """Progress as at most ten events a second. It ends the work when Stop is pressed."""
    last = 0.0

    def progress(doing: str, share: float) -> None:
        nonlocal last
        if controls.stopped:
            raise Cancelled
        if time.monotonic() - last > 0.1:
            last = time.monotonic()
            emit(Working(doing=doing, share=share))

    return progress
