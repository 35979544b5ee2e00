import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QWidget

from engine.kinds import kind_of
from engine.tasks.base import Prediction
from gui.state.models import Tried
from gui.widgets.bars import Bars
from gui.widgets.basics import STRETCH, column, label, restyle, row
from gui.widgets.pictures import as_image

MOST_BARS, BRIEF_BARS, MOST_LARGE, MOST_MEDIUM = 10, 3, 3, 10


class Answer(QWidget):
    """A model's answer, how sure it is, and what it saw."""

    def __init__(self) -> None:
        super().__init__()
        self.best, self.sure, self.by = (
            label(role="answer"),
            label(wrap=True),
            label(role="note", wrap=True),
        )
        self.seen, self.bars = label(), Bars("Probabilities", 18)
        self.brief = False
        """With few bars, to leave room for a second answer."""
        self.best.setAccessibleName("Answer")
        self.long = label(wrap=True)
        words = column(STRETCH, self.long, self.sure, self.by, STRETCH, spacing=0)
        top = row(self.best, words, self.seen, spacing=10)
        top.setStretch(1, 1)
        self.target = label(role="heading", wrap=True)
        self.target.setContentsMargins(0, 6, 0, 0)
        top.addStrut(56)  # so that what is below stays put while the answer changes
        self.setLayout(column(self.target, top, self.bars, spacing=6))

    def show_answer(
        self,
        tried: Tried,
        prediction: Prediction | None = None,
        probabilities: np.ndarray | None = None,
        seen: np.ndarray | None = None,
    ) -> None:
        interface, task, kind = tried.interface, tried.interface.task, kind_of(tried.interface)
        best, sure = "", prediction.get("error", "") if prediction else "No answer yet"
        if prediction and not sure:
            best, sure = task.in_words(prediction, interface.main.drawn)
        for shown, fits in (
            (self.best, len(best) <= MOST_LARGE),
            (self.long, len(best) > MOST_LARGE),
        ):
            shown.setText(best if fits else "")
            shown.setVisible(fits and bool(best))
        restyle(self.long, "role", "figure" if len(best) <= MOST_MEDIUM else "title")
        self.sure.setText(sure)
        self.sure.setVisible(bool(sure))
        restyle(
            self.sure,
            "role",
            "error"
            if prediction and (prediction.get("familiar") is False or "error" in prediction)
            else "",
        )
        self.by.setText("\n".join(filter(None, [tried.title, (prediction or {}).get("note")])))
        self.target.setText(task.caption())
        self.target.setVisible(bool(task.caption()))
        self.seen.setVisible(interface.main.pixels)
        denoises = task.corrupts  # then the picture is the answer
        side = 150 if denoises else 56
        self.seen.setFixedSize(side, side)
        self.seen.setToolTip("The denoised image" if denoises else "What the network sees")
        self.seen.setAccessibleName(self.seen.toolTip())
        self.seen.clear()
        if seen is not None:
            ratio = self.devicePixelRatioF()
            pixmap = QPixmap.fromImage(
                as_image(seen).scaled(QSize(side, side) * ratio, Qt.AspectRatioMode.KeepAspectRatio)
            )
            pixmap.setDevicePixelRatio(ratio)
            self.seen.setPixmap(pixmap)
        labels = interface.labels if task.classifies and not kind.has_columns else ()
        shares = (
            probabilities
            if probabilities is not None and len(probabilities)
            else np.zeros(len(labels))
        )
        likeliest = sorted(
            np.argsort(-shares, kind="stable")[: BRIEF_BARS if self.brief else MOST_BARS]
        )
        self.bars.show_bars(
            [
                (labels[i], float(shares[i]), f"{shares[i]:.0%}" if prediction else "")
                for i in likeliest
            ]
        )
