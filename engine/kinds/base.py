"""What every kind of data declares: reading, prediction, pictures, a network and a snippet."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from engine.base.errors import InputError
from engine.base.progress import Progress
from engine.data.dataset import Dataset
from engine.data.decoding.columns import Column
from engine.data.decoding.tables import Table
from engine.data.interface import Interface
from engine.data.samples import Inputs, Samples
from engine.data.summary import Pixels, Summary
from engine.layers.base import Shape
from engine.layers.calls import Call
from engine.onnx_tools.runner import Feed
from engine.project.data import Data
from engine.project.document import Document
from engine.project.schema import InputSchema, Schema
from engine.project.signature import Input
from engine.project.training import Augmentation
from engine.tasks import Task
from engine.tasks.base import Prediction

GONE = "No longer in the data"


class Source(Protocol):
    """A file or folder that has been opened."""

    def infer(self) -> Schema: ...

    def read(self, schema: Schema) -> Samples: ...


class InTable(NamedTuple):
    """A folder whose files are labelled by a table, and are therefore read through it."""

    data: Data
    """With that table as its source, and as its labels."""


@dataclass(frozen=True)
class Rows:
    """A table's rows, as a kind is offered them, and then reads them."""

    table: Table
    columns: dict[str, Column]
    features: list[Column]
    target: Column | None
    task: type[Task]
    given: np.ndarray
    """The set that the source itself puts each row in."""
    data: Data
    paths: list[Path]
    channels: int
    """Of an `.npz` file's series."""
    groups: np.ndarray | None = None
    """Of the known rows. A kind that leaves rows out gives its samples the groups that remain."""
    totals: np.ndarray | None = None
    """The rows that only sum others up."""

    @property
    def known(self) -> np.ndarray:
        """The rows that are samples: they have a target, if there is one."""
        known = ~self.target.missing if self.target else np.ones(len(self.given), bool)
        return known if self.totals is None else known & ~self.totals

    @property
    def answers(self) -> np.ndarray | None:
        return self.target.values[self.known] if self.target else None

    def matrix(self, what: str, blanked: bool) -> np.ndarray:
        """The known rows' features."""
        if other := next((each for each in self.features if each.type != "number"), None):
            raise InputError(
                f"A row of {what} must be all numbers, and the column {other.name} is not."
            )
        values = [each.numbers if blanked else each.values for each in self.features]
        return np.stack(values, axis=1, dtype=np.float32)[self.known]


class Fed(NamedTuple):
    """A table's rows as a model takes them."""

    feed: Feed
    notes: dict[int, str] = {}
    """By row, why to doubt an answer."""
    rows: np.ndarray | None = None
    """The row that each sample ends in, unless each row is one."""


class Answered(NamedTuple):
    given: dict[str, str]
    """The file's name, or the row's own cells."""
    prediction: Prediction
    """One that failed has `error`, and a doubtful one `note`."""


class Predictor(Protocol):
    """An exported model."""

    interface: Interface
    task: Task

    def run(self, feed: Feed) -> Feed: ...

    def predict(self, feed: Feed) -> list[Prediction]: ...

    def failure(self, reason: str) -> Prediction: ...


class Kind(ABC):
    name: ClassVar[str]
    noun: ClassVar[str]
    """For one sample."""
    tasks: ClassVar[tuple[str, ...]]
    settings: ClassVar[tuple[str, ...]] = ()
    """The groups of settings that only it uses."""
    has_columns: ClassVar[bool] = False
    """Its values are named columns, which have an importance and suit a linear model."""
    takes_folders: ClassVar[bool] = False
    imported_rank: ClassVar[int | None] = None
    """An imported Keras model whose input has so many axes is taken for this kind."""

    # In files of its own

    def is_own(self, path: Path) -> bool:
        return False

    def open(self, data: Data, progress: Progress) -> Source | InTable | None:
        """None for a source that is not its own."""
        return None

    def predict_files(self, model: Predictor, paths: list[Path], alone: bool) -> Iterator[Answered]:
        """`alone` says that there is only one input."""
        raise NotImplementedError

    # In a table

    def claim(self, rows: Rows, each_is: str) -> InputSchema | None:
        """Where its values are, if the table holds this kind. `each_is` says what a row is."""
        return None

    def has_fixed_columns(self, layout: InputSchema) -> bool:
        """Whether any other table must have the very columns that this one had."""
        return bool(layout.columns)

    def read_rows(self, rows: Rows, schema: Schema, progress: Progress) -> Samples:
        raise NotImplementedError

    def feed(self, columns: list[Column], model: Interface) -> Fed:
        raise NotImplementedError

    def feed_arrays(self, x: np.ndarray, model: Interface, name: str) -> Feed | None:
        """From an `.npz` file. None if their shape does not suit."""
        return None

    # For a model

    def like(self, samples: Samples, model: Interface, data: Data) -> Inputs | None:
        """Other samples as that model takes them, or None if they do not suit it."""
        return samples.inputs if samples.interface.shape == model.shape else None

    @abstractmethod
    def takes(self, model: Interface) -> str:
        """In words."""

    def generate(self, schema: Schema, data: Data, size: int) -> Samples:
        """Random samples of the schema's shape, for a model that was imported without any."""
        raise NotImplementedError

    def of_an_import(self, shape: Shape) -> tuple[Input, Data]:
        """What a Keras file with this input most likely takes. Numbers go in as they are."""
        return Input(kind=self.name, shape=shape), Data(scale=False)

    def trials(self, sample: Feed) -> Iterator[Feed]:
        """Other forms of a raw sample, on which an export is checked too."""
        return iter(())

    # Showing samples

    def describe(self, dataset: Dataset, summary: Summary) -> Summary:
        return summary

    @abstractmethod
    def illustrate(self, samples: Samples, rows: np.ndarray) -> Pixels | list[str]:
        """A row of -1 is a sample that the data no longer has."""

    # Training

    @abstractmethod
    def suggest(self, empty: Document, samples: int) -> Document:
        """Layers and settings for so many training samples."""

    def suits_pretrained(self, summary: Summary) -> bool:
        return False

    def transfer(self, empty: Document, samples: int) -> Document:
        """As `suggest`, around a pretrained network."""
        return self.suggest(empty, samples)

    def without_pretrained(self, document: Document) -> Document:
        """Takes back the data settings that `transfer` made."""
        return document

    def augment(
        self, packed: np.ndarray, settings: Augmentation, rng: np.random.Generator
    ) -> np.ndarray:
        return packed

    def augmentation_layers(self, document: Document) -> list[Call]:
        """Keras's layers for the same changes."""
        return []

    # Export

    @abstractmethod
    def port(self, model: Interface) -> tuple[str, str]:
        """The ONNX input's name, and what it holds."""

    @abstractmethod
    def snippet(self, model: Interface) -> tuple[list[str], list[str]]:
        """Imports, and lines that make `inputs`."""
