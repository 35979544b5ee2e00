"""A run is a folder that holds all it needs. A project's runs lie beside it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from engine.errors import InputError, explain
from engine.project import file
from engine.project.document import Document
from engine.results.history import History
from engine.settings import Settings
from engine.storage import replacing, write_file

Status = Literal["running", "finished", "stopped", "failed", "imported"]
Trouble = Literal["diverged", "out_of_memory"] | None
Stored = TypeVar("Stored", bound=BaseModel)
CHECKPOINTS_KEPT = 5


class Record(Settings):
    version: Literal[1] = 1
    status: Status = "running"
    message: str = ""
    trouble: Trouble = None
    name: str = ""
    notes: str = ""
    created: datetime
    seed: int = 0
    device: str = ""
    versions: dict[str, str] = {}
    data: str = ""
    """The identity of the samples and their split."""
    contents: str = ""
    """The checksum of the data's files."""
    parent: str | None = None
    """The run whose weights it started from."""
    unknown_past: bool = False
    """Its first weights were trained elsewhere, on samples that are not known."""
    overrides: tuple[str, ...] = ()
    """The settings that were changed for this run alone."""
    remarks: tuple[str, ...] = ()
    """Where its split or its first weights are not what the settings suggest."""
    parameters: int = 0
    chance_loss: float | None = None
    """The loss of always giving the same answer."""
    epochs: int = 0
    kept_epoch: int | None = None
    """The epoch that ended with the kept weights. None if they are from within one."""
    seconds: float = 0
    scores: dict[str, float] = {}
    """Of the kept model, on the validation part."""


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def model_file(self) -> Path:
        """The whole ONNX model. It is there only once it has agreed with Keras."""
        return self.folder / "model.onnx"

    @property
    def network_file(self) -> Path:
        """The bare network as ONNX, with every layer's output."""
        return self.folder / "network.onnx"

    def record(self) -> Record:
        return self.read("run", Record)

    def update(self, **values: Any) -> None:
        """The window names a run while its worker scores it."""
        with FileLock(self.folder / ".record.lock"):
            self.write("run", self.record().changed(**values))

    def document(self) -> Document:
        return file.load(self.folder / "project.convas")

    @property
    def title(self) -> str:
        name = self.record().name
        return f"Run {self.id} ({name})" if name else f"Run {self.id}"

    def save_document(self, document: Document) -> None:
        file.save(document, self.folder / "project.convas")

    def history(self) -> History:
        return self.read("history", History) if self.has("history.json") else History()

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def read(self, name: str, kind: type[Stored]) -> Stored:
        try:
            return kind.model_validate_json((self.folder / f"{name}.json").read_bytes())
        except (OSError, ValidationError) as error:
            raise InputError(
                f"Run {self.id} is damaged: {name}.json ({explain(error)})."
            ) from error

    def write(self, name: str, content: BaseModel) -> None:
        write_file(self.folder / f"{name}.json", content.model_dump_json())

    def read_arrays(self, name: str) -> dict[str, np.ndarray]:
        try:
            with np.load(self.folder / f"{name}.npz", allow_pickle=False) as arrays:
                return dict(arrays)
        except Exception as error:  # NumPy and zipfile raise many kinds for a damaged file
            raise InputError(f"Run {self.id} is damaged: {name}.npz cannot be read.") from error

    def write_arrays(self, name: str, arrays: dict[str, Any]) -> None:
        with replacing(self.folder / f"{name}.npz") as scratch:
            np.savez(scratch, **arrays)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """The system frees the lock when its process dies, which tells a killed run from a live one."""
        try:
            with FileLock(self.folder / ".lock", timeout=0.3):
                yield
        except Timeout as error:
            raise InputError(f"Run {self.id} is being trained by another process.") from error

    def is_interrupted(self) -> bool:
        if self.record().status != "running":
            return False
        with suppress(Timeout), FileLock(self.folder / ".lock", timeout=0):
            return True
        return False

    def check_resumable(self, epochs: int | None) -> None:
        """`epochs` is the new total, if there is one."""
        record = self.record()
        if record.status != "running" and not self.has("checkpoint.npz"):
            raise InputError(
                f"Run {self.id} has no checkpoint. Name it under Start from to train on its weights."
            )
        if record.status == "finished" and (epochs or 0) <= record.epochs:
            raise InputError(
                f"Run {self.id} has finished its {record.epochs} epochs. Ask for more than that to train on."
            )

    def kept_a_model(self) -> bool:
        with suppress(InputError):
            return self.has("weights.npz") and self.record().status != "failed"
        return False


@dataclass(frozen=True)
class Runs:
    folder: Path

    @classmethod
    def of(cls, project: Path) -> "Runs":
        return cls(project.absolute().with_suffix(".runs"))

    def all(self) -> list[Run]:
        """Oldest first, the damaged ones included."""
        folders = self.folder.iterdir() if self.folder.is_dir() else ()
        return sorted((Run(f) for f in folders if f.name.isdecimal()), key=lambda run: int(run.id))

    @property
    def studies(self) -> "Runs":
        """A study's folder is numbered and stored like a run's, and holds its own runs."""
        return Runs(self.folder / "studies")

    def documents(self) -> Iterator[tuple[Run, Document]]:
        """Of every run, study and run of a study that can be read, the newest runs first."""
        studies = self.studies.all()[::-1]
        inner = (run for study in studies for run in Runs(study.folder).all())
        for run in chain(self.all()[::-1], studies, inner):
            with suppress(InputError):
                yield run, run.document()

    def get(self, run_id: str) -> Run:
        found = (run for run in self.all() if run.id.lstrip("0") == run_id.lstrip("0"))
        if run := next(found, None):
            return run
        raise InputError(f"There is no run {run_id} in {self.folder}.")

    def latest_model(self) -> Run | None:
        return next((run for run in reversed(self.all()) if run.kept_a_model()), None)

    def with_model(self, run_id: str | None = None) -> Run:
        run = self.get(run_id) if run_id else self.latest_model()
        if run is None:
            raise InputError("The project has no trained model yet. Train it first.")
        if not run.has("weights.npz"):
            raise InputError(f"Run {run.id} kept no model.")
        return run

    def create(self, document: Document, **values: Any) -> Run:
        staged = Run(self.staging_folder())
        staged.save_document(document)
        created = datetime.now().astimezone()
        staged.write("run", Record(created=created, seed=document.training.seed, **values))
        return self.adopt(staged.folder)

    def staging_folder(self) -> Path:
        self.folder.mkdir(exist_ok=True)
        for number in count():
            with suppress(FileExistsError):
                (folder := self.folder / f".new-{number}").mkdir()
                return folder
        raise AssertionError

    def adopt(self, folder: Path) -> Run:
        """Gives a whole folder the next number, even while others are doing the same.

        A deleted run's number is not given again, since other runs may name it as their parent.
        """
        marks = list(self.folder.glob(".last-*"))
        given = [*(run.id for run in self.all()), *(mark.name[6:] for mark in marks)]
        for number in count(max(map(int, filter(str.isdecimal, given)), default=0) + 1):
            target = self.folder / f"{number:04}"
            try:
                folder.rename(target)
            except OSError:
                if not target.exists():
                    raise
                continue
            (self.folder / f".last-{number}").touch()
            for mark in marks:
                mark.unlink(missing_ok=True)
            return Run(target)
        raise AssertionError

    def clean_up(self) -> None:
        """Only the latest runs, and those that never ended, keep what resuming needs."""
        for run in self.all()[:-CHECKPOINTS_KEPT]:
            with suppress(InputError):
                if run.has("checkpoint.npz") and run.record().status != "running":
                    (run.folder / "checkpoint.npz").unlink()
