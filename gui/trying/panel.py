"""The Try panel: it picks the models, and shows the way to try them that suits their input."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.runs.run import Run
from gui.state.data import DataState
from gui.state.models import ModelPair, Tried
from gui.state.training import TrainingState
from gui.trying.answer import Answer
from gui.trying.bulk import predict_to_csv
from gui.trying.images import ImageTrial
from gui.trying.picker import ModelPicker
from gui.trying.row_form import RowForm
from gui.trying.series import SeriesTrial
from gui.trying.teach import Teacher
from gui.widgets.basics import STRETCH, ask_to_open, button, column, holder, label, row


class TryPanel(QWidget):
    def __init__(self, training: TrainingState, data: DataState) -> None:
        super().__init__()
        self.workspace, self.slots = training.workspace, (models := ModelPair(training)).slots
        self.choices = [
            ModelPicker("Model", self.slots[0]),
            ModelPicker("Second model", self.slots[1], optional=True),
        ]
        self.answers = [Answer(), Answer()]
        self.images = ImageTrial(data, list(zip(self.slots, self.answers, strict=True)))
        self.pad, self.clear = self.images.pad, self.images.pad.clear
        self.series = SeriesTrial(data, self.answers[0])
        self.form = RowForm(self.workspace, self.answers[0])
        self.teacher = Teacher(training, self.pad, self.slots[0])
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
        self.second = holder(row(label("Compare", "field"), STRETCH, self.choices[1]))
        layout = column(
            row(label("Try it", "heading"), STRETCH, self.choices[0]),
            self.empty,
            self.images,
            self.series,
            self.answers[0],
            self.form,  # below its answer, which a long form would push out of view
            self.second,
            self.answers[1],
            self.teacher,
            row(self.many, self.folder, STRETCH, spacing=14),
            STRETCH,
            margin=14,
            spacing=6,
        )
        layout.setStretchFactor(self.images, 1000)  # spare room goes to the pad, until it is square
        self.setLayout(layout)
        models.changed.connect(self._show_models)

    @property
    def tried(self) -> Tried | None:
        return self.slots[0].tried

    def predict_many(self, source: Path | None) -> None:
        if source and self.tried:
            model = (
                self.tried.source if isinstance(self.tried.source, Run) else self.tried.model_file
            )
            predict_to_csv(self, self.workspace, model, source)

    def _show_models(self) -> None:
        kind, other = (slot.tried and slot.tried.interface.kind for slot in self.slots)
        compares = kind == other == "images"
        for widget, shown in (
            (self.empty, not kind),
            (self.images, kind == "images"),
            (self.series, kind == "series"),
            (self.form, kind == "table"),
            (self.answers[0], kind),
            (self.second, kind == "images"),
            (self.answers[1], compares),
            (self.many, kind),
            (self.folder, kind == "images"),
        ):
            widget.setVisible(bool(shown))
        for choice, answer in zip(self.choices, self.answers, strict=True):
            choice.refresh()
            answer.brief = compares
        if self.tried and kind:
            trials = {"images": self.images.use, "series": self.series.use, "table": self.form.use}
            trials[kind](self.tried)
        self.teacher.setVisible(kind == "images" and self.pad.takes_ink)
        self.images.answer_soon()
