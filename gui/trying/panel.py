"""Trying a model: a pad or a picture for images, a form for a table's row, and a file for many."""

from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from engine.data.decoding.images import decode_image
from engine.data.interface import Interface
from engine.inference import writing
from engine.onnx_runner import Feed
from engine.project.document import INPUT
from engine.results.runs import Run
from gui.state.models import BUILT_IN_MODEL, IN_PROGRESS, ModelSlot, Source, Tried
from gui.state.training import TrainingState
from gui.trying.answer import Answer
from gui.trying.bulk import predict_to_csv
from gui.trying.pad import Pad
from gui.trying.row_form import RowForm
from gui.trying.teach import Teacher
from gui.widgets.basics import (
    STRETCH,
    Choice,
    ask_to_open,
    button,
    column,
    holder,
    label,
    row,
)
from gui.widgets.pictures import as_image

OPEN_FILE = "open a file"


class TryPanel(QWidget):
    mapped = Signal(object)
    """Gives the output of each layer that is on the canvas as it is in the model."""
    sample_wanted = Signal()

    def __init__(self, training: TrainingState) -> None:
        super().__init__()
        self.training, self.workspace, self.project = training, training.workspace, training.project
        self.slots = [ModelSlot(training), ModelSlot(training)]
        self.choices, self.answers = [Choice("Model"), Choice("Second model")], [Answer(), Answer()]
        self.image: np.ndarray | None = None
        self.maps: Feed = {}
        self.pad, self.form = Pad(), RowForm(self.workspace)
        self.teacher = Teacher(training, self.pad, self.slots[0])
        self.empty = label(role="note", wrap=True)
        self.undo = button("Undo", self.pad.undo, "tab", "Take the last stroke back")
        tools = row(
            button("Clear", self.clear, "tab"),
            self.undo,
            STRETCH,
            button("Sample", self.sample_wanted.emit, "tab", "Try an image from the data"),
            spacing=0,
        )
        self.images = holder(column(self.pad, tools, spacing=4))
        self.many = button(
            "Predict a file…",
            self._ask_for_file,
            "link",
            "A table, an image, a zip or a strokes file",
        )
        self.folder = button(
            "A folder…",
            lambda: self.predict_many(ask_to_open(self, "Predict a folder", None)),
            "link",
        )
        self.second = holder(row(label("Compare", "field"), self.choices[1]))
        self.choices[0].setMinimumWidth(150)
        heading = row(label("Try it", "heading"), STRETCH, self.choices[0])
        links = row(self.many, self.folder, STRETCH, spacing=14)
        self.setLayout(
            column(
                heading,
                self.empty,
                self.images,
                self.answers[0],
                self.form,  # below its answer, which a long form would push out of view
                self.teacher,
                links,
                self.second,
                self.answers[1],
                STRETCH,
                margin=14,
                spacing=6,
            )
        )
        self.timer = QTimer(self, singleShot=True, interval=0)
        self.timer.timeout.connect(self.answer)
        self.pad.drawn.connect(self.timer.start)
        self.form.answered.connect(lambda prediction: self._show(0, prediction=prediction))
        for slot, choice in zip(self.slots, self.choices, strict=True):
            slot.changed.connect(self._show_models)
            choice.chosen.connect(lambda source, slot=slot: self._choose(slot, source))
        self.workspace.runs_changed.connect(self._follow_runs)
        self.project.replaced.connect(self._choose_usual)
        self.project.changed.connect(self._follow_document)
        training.finished.connect(self._take_run)
        self.signature = self.project.document.signature

    @property
    def tried(self) -> Tried | None:
        return self.slots[0].tried

    def clear(self) -> None:
        self.image = None
        self.pad.clear()

    def show_image(self, image: np.ndarray) -> None:
        self.pad.clear()
        self.image, self.pad.picture = image, as_image(image)

    def open_image(self, path: Path) -> None:
        self.show_image(decode_image(path, max(self.project.document.signature.shape)))

    def answer(self) -> None:
        self.image = self.image if self.pad.picture else None
        self.pad.boxes, self.maps = (), {}
        for index, slot in enumerate(self.slots):
            if slot.tried and slot.tried.opened.model.interface.kind == "images":
                self._answer_with(index, slot.tried)
        self.pad.update()  # its boxes are newer than its ink
        has_input = bool(self.pad.strokes) or self.image is not None
        self.training.steer(watch=has_input and IN_PROGRESS in (slot.wanted for slot in self.slots))
        self.teacher.refresh()
        self._send_maps()

    def predict_many(self, source: Path | None) -> None:
        if source and self.tried:
            predict_to_csv(self, self.workspace, self.tried.opened.folder / "model.onnx", source)

    def _answer_with(self, index: int, tried: Tried) -> None:
        model = tried.opened.model
        if self.pad.strokes:
            characters = writing.read(model, self.pad.strokes)
            image, prediction, chances = (
                characters[-1].image,
                writing.joined(characters),
                characters[-1].probabilities,
            )
            self.pad.boxes = self.pad.boxes or [
                (each.box, str(each.prediction.get("label"))) for each in characters
            ]
        elif self.image is not None:
            image, answers = self.image, model.run({"image": self.image[None]})
            prediction, chances = (
                model.predictions(answers)[0],
                answers.get("probabilities", np.zeros((1, 0)))[0],
            )
        else:
            return self._show(index)
        maps = tried.opened.maps(image)
        self.maps = self.maps if index else maps
        seen = (
            np.array(prediction["value"])
            if model.interface.task == "denoising"
            else maps[INPUT] * (255 if maps[INPUT].max() <= 1 else 1)
        )
        return self._show(index, prediction=prediction, chances=chances, seen=np.clip(seen, 0, 255))

    def _show(self, index: int, **answer: Any) -> None:
        if tried := self.slots[index].tried:
            self.answers[index].show_answer(tried.opened.model.interface, tried.title, **answer)

    def _send_maps(self) -> None:
        graph = self.tried and self.tried.graph
        drawn = self.project.graph.steps
        same = (
            [
                n
                for n, step in graph.steps.items()
                if n in drawn and (drawn[n].layer, drawn[n].shape) == (step.layer, step.shape)
            ]
            if graph and self.maps
            else []
        )
        self.mapped.emit({name: self.maps[name] for name in same if name in self.maps})

    def _show_models(self) -> None:
        interface = self.tried.opened.model.interface if self.tried else None
        kind = interface.kind if interface else None
        for index, (slot, choice) in enumerate(zip(self.slots, self.choices, strict=True)):
            choice.offer(
                [("None", None)] * bool(index or not slot.wanted)
                + [*slot.options(), ("An ONNX file…", OPEN_FILE)],
                slot.wanted,
            )
            self.answers[index].setVisible(
                bool(slot.tried) and (kind == "images" or (kind == "table" and not index))
            )
        for shown, wanted in (
            (self.images, "images"),
            (self.second, "images"),
            (self.folder, "images"),
            (self.form, "table"),
        ):
            shown.setVisible(kind == wanted)
        self.many.setVisible(interface is not None)
        self.empty.setVisible(kind in (None, "series"))
        self.empty.setText(
            "This model reads series. Drop a table of them here, and it writes a CSV of answers."
            if kind
            else "Train the network, and you can try it here."
        )
        if interface and self.tried:
            self._suit(interface, self.tried)
        self.timer.start()

    def _suit(self, interface: Interface, tried: Tried) -> None:
        digits = interface.labels == tuple("0123456789")
        self.pad.takes_ink = interface.drawn or (digits and interface.shape[-1] == 1)
        self.pad.prompt = (
            "Drop an image here"
            if not self.pad.takes_ink
            else "Draw a digit, or a whole number"
            if digits
            else "Draw here"
        )
        self.undo.setVisible(self.pad.takes_ink)
        self.pad.strokes = self.pad.strokes if self.pad.takes_ink else []
        self.pad.update()
        if interface.kind == "table":
            examples = (
                tried.source.read("interface", Interface)
                if isinstance(tried.source, Run)
                else interface
            )
            self._show(0)
            self.form.ask_about(tried.opened.folder / "model.onnx", examples)

    def _choose(self, slot: ModelSlot, source: Source) -> None:
        if source != OPEN_FILE:
            return slot.choose(source)
        if path := ask_to_open(self, "Try an ONNX model", "ONNX (*.onnx)"):
            slot.open_file(path)
        return self._show_models()

    def _choose_usual(self) -> None:
        self.signature, latest = self.project.document.signature, self.project.runs.latest_model()
        digits = self.signature.drawn and self.signature.classes == tuple("0123456789")
        self.slots[0].choose(latest or (BUILT_IN_MODEL if digits else None))
        self.slots[1].choose(None)

    def _follow_document(self) -> None:
        if self.project.document.signature != self.signature and not isinstance(
            self.slots[0].wanted, Run
        ):
            self._choose_usual()
        self._send_maps()

    def _follow_runs(self) -> None:
        if self.training.phase == "training" and self.training.document.signature.drawn:
            self.slots[0].choose(IN_PROGRESS)
        gone = [
            slot
            for slot in self.slots
            if isinstance(slot.wanted, Run) and not slot.wanted.folder.exists()
        ]
        if gone or (self.slots[0].wanted == IN_PROGRESS and not self.training.busy):
            self._choose_usual()
        self._show_models()

    def _take_run(self, run: Run) -> None:
        if run.model_file.exists():
            self.slots[0].choose(run)

    def _ask_for_file(self) -> None:
        self.predict_many(ask_to_open(self, "Predict a file"))
