"""The three places where a kind of data or a task has a view of its own."""

from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.data.summary import Summary
from engine.onnx_tools.runner import Feed
from engine.runs.run import Run
from engine.tasks import Task
from engine.tasks.metrics import Scored
from gui.state.data import DataState
from gui.state.models import ModelSlot, Tried
from gui.state.workspace import Workspace
from gui.trying.answer import Answer


class SamplePreview(QWidget):
    """On the Data page."""

    title: ClassVar[str]

    def __init__(self, data: DataState) -> None:
        super().__init__()
        self.data = data

    def show_summary(self, summary: Summary) -> None:
        raise NotImplementedError


class Trial(QWidget):
    """In the Try panel: it takes a sample from the user, and fills the answers in."""

    answered = Signal()
    data_chosen = Signal(str)
    compares: ClassVar[bool] = False
    """It can ask a second model too."""
    below_answer: ClassVar[bool] = False
    """It is so long that it would push the answer out of view."""

    def __init__(self, data: DataState, models: list[tuple[ModelSlot, Answer]]) -> None:
        super().__init__()
        self.data, self.models = data, models
        self.footer: QWidget | None = None
        self.maps: Feed = {}
        """What leaves each layer of the first model."""

    def use(self, tried: Tried) -> None:
        raise NotImplementedError

    def rest(self) -> None:
        """Another trial has the panel."""

    def take(self, path: Path) -> bool:
        """Whether it has taken that dropped file as its sample."""
        return False

    def fill(self, texts: dict[str, str]) -> None:
        """Takes a table's row as its sample."""

    def drawn_maps(self) -> Feed:
        """The maps of those layers that are on the canvas as they are in the model."""
        return {}

    def open_layer(self, name: str) -> None:
        """Looks inside a layer that is among the maps."""


class ResultView(QWidget):
    """A tab of one run on the Results page."""

    title: ClassVar[str]

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()

    @staticmethod
    def suits(run: Run, task: Task) -> bool:
        return True

    def show_run(self, run: Run, scored: Scored) -> None:
        raise NotImplementedError
