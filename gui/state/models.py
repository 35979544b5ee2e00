"""The models that can be tried: the built-in one, any run, the run in progress, or an ONNX file."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine.base.errors import InputError
from engine.data.interface import Interface
from engine.inference.inside import OpenModel
from engine.inference.model import BUILT_IN
from engine.project.document import Document
from engine.project.graph import Graph, trace
from engine.runs.events import Snapshot
from engine.runs.run import Run
from engine.tasks.base import DIGITS, Prediction
from engine.worker import jobs, replies
from gui.state.notice import Notice
from gui.state.training import TrainingState

BUILT_IN_MODEL, IN_PROGRESS = BUILT_IN.parent, "in progress"
Source = Path | Run | str | None
_LOADER = ThreadPoolExecutor(1)


@dataclass(frozen=True)
class Tried:
    source: Source
    title: str
    opened: OpenModel
    graph: Graph | None = None
    """Of the network inside, where it was drawn in Convas."""

    @property
    def interface(self) -> Interface:
        return self.opened.model.interface

    @property
    def model_file(self) -> Path:
        return self.opened.folder / "model.onnx"

    def ask(self, name: str, sample: np.ndarray) -> tuple[Prediction, np.ndarray]:
        """The answer to one image or series, and the probability of each class."""
        answers = self.opened.model.run({name: sample[None]})
        probabilities = self.opened.model.task.scores(answers)[0]
        return self.opened.model.task.predictions(answers)[0], probabilities


class ModelSlot(QObject):
    changed = Signal()
    _loaded = Signal(object, object)

    def __init__(self, training: TrainingState) -> None:
        super().__init__(training)
        self.training, self.workspace = training, training.workspace
        self.wanted: Source = None
        self.tried: Tried | None = None
        self.outside: dict[Path, str] = {}
        self.loading = 0
        self._loaded.connect(self._take)
        training.snapshot.connect(self._take_snapshot)

    def options(self) -> list[tuple[str, Source]]:
        runs = [run for run in self.workspace.project.runs.all()[::-1][:40] if run.weights.exists]
        live = (
            [("This run", IN_PROGRESS)]
            if self.training.busy and self.training.document.signature.main.pixels
            else []
        )
        files = [(name, folder) for folder, name in self.outside.items()]
        return [
            *live,
            *((f"Run {run.id}", run) for run in runs),
            ("Built-in digits", BUILT_IN_MODEL),
            *files,
        ]

    def choose(self, source: Source) -> None:
        self.wanted = source
        shown = self.tried and self.tried.source
        if isinstance(shown, Run) and shown.folder.parent != self.workspace.project.runs.folder:
            self.tried = None  # it is another project's, or has moved with this one
        if isinstance(source, Run) and not source.has_whole_model():
            self.workspace.helper.submit(jobs.Publish(**self.workspace.about(source))).then(
                lambda _: self._open(source)
            )
            self.tried = None
        elif isinstance(source, Run | Path):
            return self._open(source)
        elif source is None:
            self.tried = None
        return self.changed.emit()

    def open_file(self, path: Path) -> None:
        def adapted(result: replies.Adapted) -> None:
            self.outside[result.folder] = path.name
            self.choose(result.folder)

        self.workspace.helper.submit(jobs.Adapt(model=path)).then(adapted)

    def _open(self, source: Run | Path) -> None:
        if source == self.wanted and isinstance(source, Run):
            self._load(source, f"Run {source.id}", source.folder, source.document)
        elif source == self.wanted and isinstance(source, Path):
            self._load(source, self.outside.get(source, "Built-in model"), source, None)

    def _take_snapshot(self, snapshot: Snapshot) -> None:
        if self.wanted == IN_PROGRESS:
            title, document = f"This run, epoch {int(snapshot.epoch) + 1}", self.training.document
            self._load(IN_PROGRESS, title, snapshot.folder, lambda: document)

    def _load(
        self, source: Source, title: str, folder: Path, document: Callable[[], Document] | None
    ) -> None:
        """On another thread, since a large model would stall the window."""

        def load() -> None:
            try:
                result: Tried | InputError = Tried(
                    source, title, OpenModel(folder), trace(document()) if document else None
                )
            except InputError as error:
                result = error
            with suppress(RuntimeError):  # the window has closed meanwhile
                self._loaded.emit(source, result)

        self.loading += 1
        _LOADER.submit(load)

    def _take(self, source: Source, result: Tried | InputError) -> None:
        self.loading -= 1
        if source != self.wanted:
            return
        if isinstance(result, Tried):
            self.tried = result
        elif source != IN_PROGRESS:  # whose folder goes when the run ends
            self.tried = None
            self.workspace.tell(Notice(str(result), "error"))
        self.changed.emit()


class ModelPair(QObject):
    """The model that is tried, which follows the project's runs, and one to compare it with."""

    changed = Signal()

    def __init__(self, training: TrainingState) -> None:
        super().__init__(training)
        self.training, self.project = training, training.project
        self.slots = [ModelSlot(training), ModelSlot(training)]
        self.signature = self.project.document.signature
        for slot in self.slots:
            slot.changed.connect(self.changed)
        self.project.replaced.connect(self._choose_usual)
        self.project.changed.connect(self._follow_data)
        training.workspace.runs_changed.connect(self._follow_runs)
        training.finished.connect(self._take_run)

    def _choose_usual(self) -> None:
        self.signature, latest = self.project.document.signature, self.project.runs.latest_model()
        digits = self.signature.main.drawn and self.signature.classes == DIGITS
        self.slots[0].choose(latest or (BUILT_IN_MODEL if digits else None))
        self.slots[1].choose(None)

    def _follow_data(self) -> None:
        is_new = self.project.document.signature != self.signature
        if is_new and not isinstance(self.slots[0].wanted, Run):
            self._choose_usual()

    def _follow_runs(self) -> None:
        if self.training.phase == "training" and self.training.document.signature.main.drawn:
            self.slots[0].choose(IN_PROGRESS)
        wanted = [slot.wanted for slot in self.slots]
        deleted = any(isinstance(each, Run) and not each.folder.exists() for each in wanted)
        if deleted or (wanted[0] == IN_PROGRESS and not self.training.busy):
            self._choose_usual()
        self.changed.emit()

    def _take_run(self, run: Run) -> None:
        if run.model_file.exists():
            self.slots[0].choose(run)
