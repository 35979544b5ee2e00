"""Trying image models: from a stroke or a picture on the pad to answers and feature maps."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLayout

from engine.base.errors import InputError
from engine.data.decoding.images import decode_image, is_image
from engine.kinds.images import writing
from engine.onnx_tools.runner import Feed
from engine.project.schema import INPUT
from engine.tasks.base import DIGITS
from gui.state.data import DataState
from gui.state.models import IN_PROGRESS, ModelSlot, Tried
from gui.state.notice import Notice
from gui.trying.answer import Answer
from gui.views.base import Trial
from gui.views.images.layer_window import LayerWindow
from gui.views.images.pad import Pad
from gui.views.images.teach import Teacher
from gui.widgets.basics import STRETCH, button, column, row


class ImageTrial(Trial):
    compares = True

    def __init__(self, data: DataState, models: list[tuple[ModelSlot, Answer]]) -> None:
        super().__init__(data, models)
        self.first = models[0][0]
        self.pad = Pad()
        self.footer = self.teacher = Teacher(self.first.training, self.pad, self.first)
        self.teacher.data_chosen.connect(self.data_chosen)
        self.undo = button("Undo", self.pad.undo, "tab", "Take the last stroke back")
        tools = row(
            button("Clear", self.pad.clear, "tab"),
            self.undo,
            STRETCH,
            button("Sample", self.show_sample, "tab", "Try an image from the data"),
            spacing=0,
        )
        layout = column(self.pad, tools, spacing=4)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetMinAndMaxSize)  # no taller than the pad
        self.setLayout(layout)
        self.timer = QTimer(self, singleShot=True, interval=0)  # one answer for a burst of moves
        self.timer.timeout.connect(self.answer)
        self.pad.drawn.connect(self.answer_soon)

    def use(self, tried: Tried) -> None:
        interface = tried.interface
        digits = interface.labels == DIGITS
        takes_ink = interface.main.drawn or (digits and interface.shape[-1] == 1)
        prompt = "Draw a digit, or a whole number" if digits else "Draw here"
        self.pad.invite(prompt if takes_ink else "Drop an image here", takes_ink)
        self.undo.setVisible(takes_ink)
        self.teacher.setVisible(takes_ink)
        self.answer_soon()

    def rest(self) -> None:
        self.teacher.hide()
        self.answer_soon()

    def take(self, path: Path) -> bool:
        if not is_image(path.name) or not path.is_file():
            return False
        try:
            self.pad.show_image(decode_image(path, max(self.data.project.document.signature.shape)))
        except InputError as error:
            self.data.workspace.tell(Notice(f"{path.name} cannot be read: {error}.", "error"))
        return True

    def open_layer(self, name: str) -> None:
        if self.first.tried:
            LayerWindow(self.window(), self.first.tried, self.maps, name).show()

    def show_sample(self) -> None:
        if pixels := self.data.summary and self.data.summary.pixels:
            document, rng = self.data.project.document, np.random.default_rng()
            image = pixels.open()[rng.integers(pixels.shape[0])]
            noise = 255 * document.data.noise * (document.signature.task.corrupts)
            self.pad.show_image(rng.normal(image, noise).clip(0, 255).astype(np.uint8))
        else:
            text = "The project has no images ready to take one from."
            self.data.workspace.tell(Notice(text, "advice"))

    def answer_soon(self) -> None:
        self.timer.start()

    def answer(self) -> None:
        self.pad.boxes, self.maps = (), {}
        for slot, answer in self.models:
            if slot.tried and slot.tried.interface.main.kind == "images":
                maps = self._ask(slot.tried, answer)
                self.maps = maps if slot is self.first else self.maps
        self.pad.update()  # its boxes are newer than its ink
        live = any(slot.wanted == IN_PROGRESS for slot, _ in self.models)
        self.first.training.steer(watch=live and not self.pad.is_empty)
        self.answered.emit()

    def drawn_maps(self) -> Feed:
        graph, drawn = self.first.tried and self.first.tried.graph, self.data.project.graph.steps
        return {
            name: self.maps[name]
            for name, step in (graph.steps.items() if graph else ())
            if name in self.maps
            and name in drawn
            and (drawn[name].layer, drawn[name].shape) == (step.layer, step.shape)
        }

    def _ask(self, tried: Tried, answer: Answer) -> Feed:
        model = tried.opened.model
        if self.pad.strokes:
            characters = writing.read(model, self.pad.strokes)
            image, probabilities = characters[-1].image, characters[-1].probabilities
            prediction = writing.joined(characters)
            self.pad.boxes = self.pad.boxes or [
                (each.box, str(each.prediction.get("label"))) for each in characters
            ]
        elif self.pad.image is not None:
            image = self.pad.image
            prediction, probabilities = tried.ask("image", image)
        else:
            answer.show_answer(tried)
            return {}
        maps = tried.opened.maps(image)
        seen = maps[INPUT] * (255 if maps[INPUT].max() <= 1 else 1)
        if tried.interface.task.corrupts:
            seen = np.array(prediction["value"])
        answer.show_answer(tried, prediction, probabilities, np.clip(seen, 0, 255))
        return maps
