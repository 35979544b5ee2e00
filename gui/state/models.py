"""The models that can be tried: the built-in one, any run, the run in progress, or an ONNX file."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from engine.errors import InputError
from engine.events import Snapshot
from engine.inference.inside import OpenModel
from engine.inference.model import BUILT_IN
from engine.project.document import Document
from engine.project.graph import Graph, trace
from engine.results.runs import Run
from engine.worker import jobs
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
        runs = [
            run for run in self.workspace.project.runs.all()[::-1][:40] if run.has("weights.npz")
        ]
        live = [("This run", IN_PROGRESS)] * (
            self.training.busy and self.training.document.signature.kind == "images"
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
        if isinstance(source, Run) and not source.model_file.exists():
            self.workspace.ask(
                jobs.Publish(**self.workspace.about(source)), lambda _: self._open(source)
            )
            self.tried = None
        elif isinstance(source, Run | Path):
            return self._open(source)
        elif source is None:
            self.tried = None
        return self.changed.emit()

    def open_file(self, path: Path) -> None:
        def adapted(result: jobs.Adapted) -> None:
            self.outside[result.folder] = path.name
            self.choose(result.folder)

        self.workspace.ask(jobs.Adapt(model=path), adapted)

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
