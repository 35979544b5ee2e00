"""What the window and the command line can ask of the engine."""

from pathlib import Path
from typing import Generic, Literal, TypeVar

from engine.data.summary import Pixels, Summary
from engine.project.data import Cost, Data, SetName
from engine.project.document import Document
from engine.project.training import Augmentation
from engine.runs.events import Message
from engine.studies.plan import Plan
from engine.worker.replies import (
    Adapted,
    Augmented,
    Described,
    DevicesProbed,
    Evaluated,
    EvaluatedOn,
    Exported,
    Illustrated,
    Imported,
    Predicted,
    Published,
    RateFound,
    Rescaled,
    Result,
    RowRead,
    Studied,
    Summed,
    ThresholdSet,
    Trained,
)

ExportForm = Literal["whole", "network", "int8"]
R = TypeVar("R", bound=Result)


class Job(Message, Generic[R]):
    """Its parameter is the type of its result."""


class Steer(Message):
    """Acts on the job that is running."""

    stop: bool = False
    pause: bool | None = None
    learning_rate: float | None = None
    watch: bool | None = None
    """Whether somebody wants to try the model while it learns."""


class Describe(Job[Described]):
    data: Data
    project: Path | None = None
    """Whose runs' samples stay in their sets."""
    before: Summary | None = None
    """Of the data that this replaces. Only the settings that still apply are then kept."""


class Checksum(Job[Summed]):
    data: Data


class PreviewAugmentation(Job[Augmented]):
    kind: str
    pixels: Pixels
    augmentation: Augmentation
    seed: int = 0


class ProbeDevices(Job[DevicesProbed]):
    """Loads Keras, and finds the devices that work."""

    warm_up: bool = False


class Train(Job[Trained]):
    project: Path
    document: Document
    device: str = "auto"
    cluster: str | None = None
    name: str = ""


class Resume(Job[Trained]):
    project: Path
    run: str
    document: Document
    epochs: int | None = None
    device: str = "auto"


class FindRate(Job[RateFound]):
    project: Path
    document: Document
    device: str = "auto"


class Study(Job[Studied]):
    project: Path
    document: Document
    plan: Plan | None
    """None resumes the latest study."""
    device: str = "auto"
    cluster: str | None = None


class RunJob(Job[R], Generic[R]):
    project: Path
    run: str | None = None
    """None is the latest run that kept a model."""
    document: Document | None = None
    """The project as it is now."""


class Publish(RunJob[Published]):
    """Makes the run's ONNX model, if it has none."""


class Evaluate(RunJob[Evaluated]):
    sets: tuple[SetName, ...] = ()
    """None means the test set, or validation if there is none."""


class EvaluateOn(RunJob[EvaluatedOn]):
    """Scores the run, and any others beside it, on a labelled file or folder."""

    source: str
    others: list[str] = []


class PermutationImportance(RunJob[Published]):
    """Stores each column's importance and effect in the run."""


class SetThreshold(RunJob[ThresholdSet]):
    threshold: float | None = None
    """None takes the cheapest on the validation set, and has later runs do the same."""
    costs: tuple[Cost, Cost] | None = None


class FitTrees(RunJob[Published]):
    """Adds boosted trees to the run's baselines, and to the scores that it has stored."""


class Illustrate(RunJob[Illustrated]):
    """Shows some of the samples that a run was scored on, by their places among its answers."""

    part: SetName
    places: list[int]


class ReadRow(RunJob[RowRead]):
    """Gives the whole row of a table's sample, by its place among the run's answers."""

    part: SetName
    place: int


class Export(RunJob[Exported]):
    path: Path
    form: ExportForm = "whole"
    batch: int | None = None


class Import(Job[Imported]):
    model: Path
    project: Path
    source: str = ""
    target: str | None = None
    pixels: tuple[float, float] | None = None
    """What the model takes for black and for white, if that is not to be guessed."""


class FollowScaling(Job[Rescaled]):
    project: Path
    document: Document


class Predict(Job[Predicted]):
    model: Path
    inputs: list[Path]
    output: Path | None = None
    project: Path | None = None
    most_kept: int | None = None
    """Only so many predictions come back. The output file gets them all."""
    explain: bool = False


class PredictRow(Job[Predicted]):
    model: Path
    texts: dict[str, str]
    explain: bool = False


class Adapt(Job[Adapted]):
    """Makes a folder that the Try panel can open, from any ONNX file."""

    model: Path
