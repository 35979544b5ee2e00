"""What jobs give back."""

from pathlib import Path
from typing import Any, Literal

from engine.data.summary import Pixels, Summary
from engine.project.data import Data
from engine.project.document import Document
from engine.runs.events import Event
from engine.runs.records import Evaluation, Status
from engine.studies.plan import Findings
from engine.system.devices import Device


class Result(Event):
    """The last event of a job."""


class Failed(Result):
    message: str
    kind: Literal["input", "missing_data", "unlabelled", "cancelled", "crash"]


class Summed(Result):
    contents: str


class Previewed(Event):
    summary: Summary


class Described(Result):
    summary: Summary
    data: Data
    contents: str
    """The checksum of its files."""
    is_sequel: bool = False
    """It is more of the same as the data before, such as next month's file."""


class Augmented(Result):
    pixels: Pixels


class DevicesProbed(Result):
    backend: str
    devices: list[Device]
    why_no_gpu: str


class Trained(Result):
    run: str
    status: Status
    message: str


class RateFound(Result):
    rates: list[float]
    losses: list[float]
    suggested: float


class StudyAdvanced(Event):
    findings: Findings


class Studied(Result):
    study: str
    findings: Findings


class Published(Result):
    run: str
    outdated: str = ""
    """How the project has moved on since that run."""


class Evaluated(Published):
    evaluations: list[Evaluation]


class EvaluatedOn(Result):
    runs: list[Evaluated]


class ThresholdSet(Published):
    settings: dict[str, Any]
    """What makes it the project's choice. Empty if the project now predicts something else."""


class Illustrated(Result):
    pixels: Pixels | None = None
    """A black image for each sample that the data no longer has."""
    texts: list[str] = []


class RowRead(Result):
    texts: dict[str, str]


class Exported(Published):
    path: Path
    facts: dict[str, str]


class Imported(Result):
    document: Document
    set_aside: Path | None
    remarks: tuple[str, ...]


class Rescaled(Result):
    run: str | None
    """None if no imported model had to follow."""

    @property
    def in_words(self) -> str:
        return f"Run {self.run} is the imported model with the new scaling." if self.run else ""


class Adapted(Result):
    folder: Path


class Predicted(Result):
    predictions: list[dict[str, Any]]
    total: int = 1
    failed: int = 0
    doubted: int = 0
    """Those with a note, such as for a category that training never saw."""
