"""What the window and the command line can ask of the engine, and what they get back."""

from pathlib import Path
from typing import Any, ClassVar, Literal

from engine.data.summary import Pixels, Summary
from engine.devices import Device
from engine.events import Event, Message
from engine.project.data import Data, Part
from engine.project.document import Document
from engine.project.training import Augmentation
from engine.results.runs import Status
from engine.results.stored import Evaluation
from engine.studies.plan import Findings, Plan

ExportForm = Literal["whole", "network", "int8"]
GONE = "No longer in the data"


class Job(Message):
    handlers: ClassVar[str] = "training_jobs"
    """The module that does it."""


class Result(Event):
    """The last event of a job."""


class Failed(Result):
    message: str
    kind: Literal["input", "missing_data", "cancelled", "crash"]


class Steer(Message):
    """Acts on the job that is running."""

    stop: bool = False
    pause: bool | None = None
    learning_rate: float | None = None
    watch: bool | None = None
    """Whether somebody wants to try the model while it learns."""


class Describe(Job):
    handlers = "data_jobs"
    data: Data
    project: Path | None = None
    """Whose runs' samples stay in their sets."""
    before: Summary | None = None
    """Of the data that this replaces. Only the settings that still apply are then kept."""


class Checksum(Job):
    handlers = "data_jobs"
    data: Data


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


class PreviewAugmentation(Job):
    handlers = "data_jobs"
    pixels: Pixels
    augmentation: Augmentation
    seed: int = 0


class Augmented(Result):
    pixels: Pixels


class Survey(Job):
    """Loads Keras, and finds the devices that work."""

    warm_up: bool = False


class Surveyed(Result):
    backend: str
    devices: list[Device]
    why_no_gpu: str


class Train(Job):
    project: Path
    document: Document
    device: str = "auto"
    cluster: str | None = None
    name: str = ""


class Resume(Job):
    project: Path
    run: str
    document: Document
    epochs: int | None = None
    device: str = "auto"


class Trained(Result):
    run: str
    status: Status
    message: str


class FindRate(Job):
    project: Path
    document: Document
    device: str = "auto"


class RateFound(Result):
    rates: list[float]
    losses: list[float]
    suggested: float


class Study(Job):
    project: Path
    document: Document
    plan: Plan | None
    """None resumes the latest study."""
    device: str = "auto"
    cluster: str | None = None


class StudyAdvanced(Event):
    findings: Findings


class Studied(Result):
    study: str
    findings: Findings


class RunJob(Job):
    handlers = "run_jobs"
    project: Path
    run: str | None = None
    """None is the latest run that kept a model."""
    document: Document | None = None
    """The project as it is now."""


class Publish(RunJob):
    """Makes the run's ONNX model, if it has none."""

    handlers = "export_jobs"


class Published(Result):
    run: str
    outdated: str = ""
    """How the project has moved on since that run."""


class Evaluate(RunJob):
    parts: tuple[Part, ...] = ()
    """None means the test part, or validation if there is none."""


class Evaluated(Published):
    evaluations: list[Evaluation]


class EvaluateOn(RunJob):
    """Scores the run, and any others beside it, on a labelled file or folder."""

    source: str
    others: list[str] = []


class EvaluatedOn(Result):
    runs: list[Evaluated]


class Weigh(RunJob):
    """Stores each column's importance in the run."""


class SetThreshold(RunJob):
    threshold: float


class ThresholdSet(Published):
    settings: dict[str, Any]
    """What makes it the project's choice. Empty if the project now predicts something else."""


class Illustrate(RunJob):
    """Shows some of the samples that a run was scored on, by their places among its answers."""

    part: Part
    places: list[int]


class Illustrated(Result):
    pixels: Pixels | None = None
    """A black image for each sample that the data no longer has."""
    texts: list[str] = []


class Export(RunJob):
    handlers = "export_jobs"
    path: Path
    form: ExportForm = "whole"
    batch: int | None = None


class Exported(Published):
    path: Path
    facts: dict[str, str]


class Import(Job):
    handlers = "data_jobs"
    model: Path
    project: Path
    source: str = ""
    target: str | None = None


class Imported(Result):
    document: Document
    set_aside: Path | None


class Predict(Job):
    handlers = "prediction_jobs"
    model: Path
    inputs: list[Path]
    output: Path | None = None
    project: Path | None = None
    most_kept: int | None = None
    """Only so many predictions come back. The output file gets them all."""


class PredictRow(Job):
    handlers = "prediction_jobs"
    model: Path
    texts: dict[str, str]


class Adapt(Job):
    """Makes a folder that the Try panel can open, from any ONNX file."""

    handlers = "prediction_jobs"
    model: Path


class Adapted(Result):
    folder: Path


class Predicted(Result):
    predictions: list[dict[str, Any]]
    total: int = 1
    failed: int = 0
    doubted: int = 0
    """Those with a note, such as for a category that training never saw."""
