"""Trying image models: from a stroke or a picture on the pad to answers and feature maps."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLayout, QWidget

from engine.data.decoding.images import decode_image
from engine.inference import writing
from engine.onnx_tools.runner import Feed
from engine.project.data import DIGITS
from engine.project.document import INPUT
from gui.state.data import DataState
from gui.state.models import IN_PROGRESS, ModelSlot, Tried
from gui.state.notice import Notice
from gui.trying.answer import Answer
from gui.trying.pad import Pad
from gui.widgets.basics import STRETCH, button, column, row


class ImageTrial(QWidget):
    answered = Signal()

    def __init__(self, data: DataState, models: list[tuple[ModelSlot, Answer]]) -> None:
        super().__init__()
        self.data, self.models, self.first = data, models, models[0][0]
        self.maps: Feed = {}
        """What leaves each layer of the first model."""
        self.pad = Pad()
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
        takes_ink = interface.drawn or (digits and interface.shape[-1] == 1)
        prompt = "Draw a digit, or a whole number" if digits else "Draw here"
        self.pad.invite(prompt if takes_ink else "Drop an image here", takes_ink)
        self.undo.setVisible(takes_ink)

    def open_image(self, path: Path) -> None:
        self.pad.show_image(decode_image(path, max(self.data.project.document.signature.shape)))

    def show_sample(self) -> None:
        if pixels := self.data.summary and self.data.summary.pixels:
            document, rng = self.data.project.document, np.random.default_rng()
            image = pixels.open()[rng.integers(pixels.shape[0])]
            noise = 255 * document.data.noise * (document.signature.task == "denoising")
            self.pad.show_image(rng.normal(image, noise).clip(0, 255).astype(np.uint8))
        else:
            text = "The project has no images ready to take one from."
            self.data.workspace.tell(Notice(text, "advice"))

    def answer_soon(self) -> None:
        self.timer.start()

    def answer(self) -> None:
        self.pad.boxes, self.maps = (), {}
        for slot, answer in self.models:
            if slot.tried and slot.tried.interface.kind == "images":
                maps = self._ask(slot.tried, answer)
                self.maps = maps if slot is self.first else self.maps
        self.pad.update()  # its boxes are newer than its ink
        live = any(slot.wanted == IN_PROGRESS for slot, _ in self.models)
        self.first.training.steer(watch=live and not self.pad.is_empty)
        self.answered.emit()

    def drawn_maps(self) -> Feed:
        """The maps of those layers that are on the canvas as they are in the model."""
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
        if tried.interface.task == "denoising":
            seen = np.array(prediction["value"])
        answer.show_answer(tried, prediction, probabilities, np.clip(seen, 0, 255))
        return maps
