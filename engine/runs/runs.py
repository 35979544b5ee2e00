"""A project's runs, which lie beside it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count
from pathlib import Path
from typing import Any

from engine.base.errors import InputError
from engine.base.storage import move
from engine.project.document import Document
from engine.runs.records import Record
from engine.runs.run import Run

CHECKPOINTS_KEPT = 5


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
        if not run.weights.exists:
            raise InputError(f"Run {run.id} kept no model.")
        return run

    def create(self, document: Document, **values: Any) -> Run:
        staged = Run(self.staging_folder())
        staged.save_document(document)
        created = datetime.now().astimezone()
        staged.begin(Record(created=created, seed=document.training.seed, **values))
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
                move(folder, target)
            except OSError:
                if not target.exists():
                    raise
                continue
            (self.folder / f".last-{number}").touch()
            for mark in marks:
                with suppress(OSError):  # a later run removes it
                    mark.unlink()
            return Run(target)
        raise AssertionError

    def clean_up(self) -> None:
        """Only the latest runs, and those that never ended, keep what resuming needs."""
        for run in self.all()[:-CHECKPOINTS_KEPT]:
            with suppress(InputError):
                if run.checkpoint.exists and run.record().status != "running":
                    run.checkpoint.remove()
