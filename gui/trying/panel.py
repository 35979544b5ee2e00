"""The Try panel: it picks the models, and shows the way to try them that suits their input."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.inference.reasons import why_unexplained
from engine.kinds import kind_of
from engine.runs.run import Run
from gui.state.data import DataState
from gui.state.models import ModelPair, Tried
from gui.state.training import TrainingState
from gui.trying.answer import Answer
from gui.trying.bulk import predict_to_csv
from gui.trying.picker import ModelPicker
from gui.views.base import Trial
from gui.views.registry import VIEWS
from gui.widgets.basics import STRETCH, ask_to_open, button, column, holder, label, row


class TryPanel(QWidget):
    answered = Signal()
    data_chosen = Signal(str)

    def __init__(self, training: TrainingState, data: DataState) -> None:
        super().__init__()
        self.workspace, self.slots = training.workspace, (models := ModelPair(training)).slots
        self.choices = [
            ModelPicker("Model", self.slots[0]),
            ModelPicker("Second model", self.slots[1], optional=True),
        ]
        self.answers = [Answer(), Answer()]
        asked = list(zip(self.slots, self.answers, strict=True))
        self.trials = {name: each.trial(data, asked) for name, each in VIEWS.items() if each.trial}
        self.trial: Trial | None = None
        """That of the first model's kind of data."""
        self.waiting_row: tuple[Run, dict[str, str]] | None = None
        """A row to try, until its run's model has been loaded."""
        trials = self.trials.values()
        self.empty = label("Train the network, and you can try it here.", "note", wrap=True)
        self.many = button(
            "Predict a file…",
            lambda: self.predict_many(ask_to_open(self, "Predict a file")),
            "link",
            "A table, an image, a zip or a strokes file",
        )
        self.folder = button(
            "A folder…",
            lambda: self.predict_many(ask_to_open(self, "Predict a folder", None)),
            "link",
        )
        self.explained = button(
            "With reasons…",
            lambda: self.predict_many(ask_to_open(self, "Predict a file"), explain=True),
            "link",
            "Predict a file, and add each column's effect on each row",
        )
        self.second = holder(row(label("Compare", "field"), STRETCH, self.choices[1]))
        layout = column(
            row(label("Try it", "heading"), STRETCH, self.choices[0]),
            self.empty,
            *(each for each in trials if not each.below_answer),
            self.answers[0],
            *(each for each in trials if each.below_answer),
            self.second,
            self.answers[1],
            *(each.footer for each in trials if each.footer),
            row(self.many, self.folder, self.explained, STRETCH, spacing=14),
            STRETCH,
            margin=14,
            spacing=6,
        )
        for trial in trials:
            grows = trial.compares or trial.below_answer  # a pad or a form takes spare room
            layout.setStretchFactor(trial, 1000 if grows else 0)
            trial.answered.connect(self.answered)
            trial.data_chosen.connect(self.data_chosen)
        self.setLayout(layout)
        models.changed.connect(self._show_models)
        self.workspace.row_opened.connect(self._open_row)

    @property
    def tried(self) -> Tried | None:
        return self.slots[0].tried

    def predict_many(self, source: Path | None, explain: bool = False) -> None:
        if source and self.tried:
            model = (
                self.tried.source if isinstance(self.tried.source, Run) else self.tried.model_file
            )
            predict_to_csv(self, self.workspace, model, source, explain)

    def _open_row(self, run: Run, texts: dict[str, str]) -> None:
        self.slots[0].choose(run)
        self.waiting_row = run, texts

    def _show_models(self) -> None:
        tried, other = (slot.tried for slot in self.slots)
        self.trial = trial = self.trials[tried.interface.main.kind] if tried else None
        may_compare = bool(trial and trial.compares)
        compares = may_compare and bool(other and self.trials[other.interface.main.kind] is trial)
        for widget, shown in (
            (self.empty, not trial),
            *((each, each is trial) for each in self.trials.values()),
            (self.answers[0], trial),
            (self.second, may_compare),
            (self.answers[1], compares),
            (self.many, trial),
            (self.folder, tried and kind_of(tried.interface).takes_folders),
            (self.explained, tried and not why_unexplained(tried.interface)),
        ):
            widget.setVisible(bool(shown))
        for choice, answer in zip(self.choices, self.answers, strict=True):
            choice.refresh()
            answer.brief = compares
        for each in self.trials.values():
            each.use(tried) if tried and each is trial else each.rest()
        if self.waiting_row and trial and tried and tried.source == self.waiting_row[0]:
            trial.fill(self.waiting_row[1])
            self.waiting_row = None
