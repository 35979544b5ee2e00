"""Correcting the pad: the drawing joins the user's own set, to train on."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.base.storage import user_folder
from engine.data.decoding.strokes import Drawing, append_drawing, read_drawings
from engine.layers.base import count
from engine.project import edits
from engine.runs.projects import keep_drawings
from engine.runs.run import Run
from gui.state.models import ModelSlot
from gui.state.notice import Notice
from gui.state.training import TrainingState
from gui.views.images.pad import Pad
from gui.widgets.basics import button, column, holder, row

REFRESHER_EPOCHS = 3


def own_drawings() -> Path:
    return user_folder("drawings") / "My drawings.jsonl"


class Teacher(QWidget):
    data_chosen = Signal(str)

    def __init__(self, training: TrainingState, pad: Pad, slot: ModelSlot) -> None:
        super().__init__()
        self.training, self.project, self.pad, self.slot = training, training.project, pad, slot
        self.answer = QLineEdit()
        self.answer.setPlaceholderText("Right answer")
        self.answer.setAccessibleName("The right answer, which may be a new class")
        self.answer.setMaxLength(60)
        self.answer.returnPressed.connect(self.keep)
        self.entry = holder(row(self.answer, button("Add", self.keep)))
        self.link = button("Wrong? Teach it the right answer", self._begin, "link")
        self.setLayout(column(self.link, self.entry))
        self.entry.hide()

    def keep(self) -> None:
        if not self.pad.strokes or not self.answer.text().strip():
            self.training.workspace.tell(
                Notice("Draw something, and type what it is. Any name will do.", "advice")
            )
            return
        append_drawing(
            own_drawings(),
            Drawing(label=self.answer.text().strip(), strokes=list(self.pad.strokes)),
        )
        self.pad.clear()
        self.answer.selectAll()
        labels = [each.label for each in read_drawings(own_drawings())]
        actions = (
            {"Train on them too": self.train} if self.project.document.signature.main.drawn else {}
        )
        actions |= (
            {"Make them the data": lambda: self.data_chosen.emit(str(self._copy()))}
            if len({*labels}) > 1
            else {}
        )
        text = f"You have {count(len(labels), 'drawing')} in {count(len({*labels}), 'class')}, "
        text += f"kept in {own_drawings()}."
        self.training.workspace.tell(Notice(text, "good", dict(actions)))

    def train(self) -> None:
        """With the project's data and from the tried run's weights, so nothing is forgotten."""
        self.project.edit(partial(edits.set_data, drawings=str(self._copy())))
        document, run = self.project.document, self.slot.wanted
        if isinstance(run, Run):
            rate = document.training.learning_rate / 4
            document = edits.set_training(
                document, start_from=run.id, epochs=REFRESHER_EPOCHS, learning_rate=rate
            )
        self.training.train(document, "With my drawings")

    def _copy(self) -> Path:
        return keep_drawings(own_drawings(), self.project.path)

    def _begin(self) -> None:
        self.link.hide()
        self.entry.show()
        self.answer.setFocus()
