"""Trying a model of series, on numbers that are pasted or taken from the data."""

import random
import re
from math import prod

import numpy as np
from PySide6.QtWidgets import QPlainTextEdit

from engine.base.errors import InputError
from engine.layers.base import count
from gui.state.data import DataState
from gui.state.models import ModelSlot, Tried
from gui.state.notice import Notice
from gui.trying.answer import Answer
from gui.views.base import Trial
from gui.widgets.basics import STRETCH, button, column, row
from gui.widgets.plot import Plot, Series

MOST_LINES = 4


class SeriesTrial(Trial):
    def __init__(self, data: DataState, models: list[tuple[ModelSlot, Answer]]) -> None:
        super().__init__(data, models)
        self.answer = models[0][1]
        self.tried: Tried | None = None
        self.plot, self.numbers = Plot("Step", "Value", 190), QPlainTextEdit()
        self.numbers.setAccessibleName("The series, as numbers")
        self.numbers.setProperty("role", "entry")
        self.numbers.setTabChangesFocus(True)
        self.numbers.setFixedHeight(84)
        self.numbers.textChanged.connect(self._ask)
        tools = row(
            button("Clear", self.numbers.clear, "tab"),
            STRETCH,
            button("Sample", self.show_sample, "tab", "Try a series from the data"),
        )
        self.setLayout(column(self.plot, self.numbers, tools, spacing=4))

    def use(self, tried: Tried) -> None:
        before, self.tried = self.tried, tried
        steps, channels = tried.interface.shape
        wanted = f"{steps:,} rows of {channels} numbers" if channels > 1 else count(steps, "number")
        self.numbers.setPlaceholderText(f"Paste {wanted}, oldest first")
        if before and before.interface.shape != tried.interface.shape:
            self.numbers.clear()
        self._ask()

    def show_sample(self) -> None:
        summary, shape = self.data.summary, self.tried and self.tried.interface.shape
        # A summary holds one channel, and thins a long series out.
        if whole := [s for _, s in (summary.series if summary else ()) if (len(s), 1) == shape]:
            self.numbers.setPlainText(", ".join(f"{each:.6g}" for each in random.choice(whole)))
        else:
            text = "The project has no short series ready to take one from. Paste the numbers."
            self.data.workspace.tell(Notice(text, "advice"))

    def _ask(self) -> None:
        if not (tried := self.tried):
            return
        text, lines = self.numbers.toPlainText(), []
        try:
            values = _read(text, tried.interface.shape)
        except InputError as error:
            self.answer.show_answer(tried, {"error": str(error)} if text.strip() else None)
        else:
            prediction, probabilities = tried.ask("series", values)
            self.answer.show_answer(tried, prediction, probabilities)
            steps = range(len(values))
            lines = [Series("given", steps, each, "accent") for each in values.T[:MOST_LINES]]
            if tried.interface.task.in_time:
                lines.append(
                    Series("forecast", [len(values)], [prediction["value"]], "second", "marked")
                )
            elif tried.interface.task.corrupts:
                lines.append(
                    Series("denoised", steps, np.array(prediction["value"])[:, 0], "second")
                )
        self.plot.draw(lines)


def _read(text: str, shape: tuple[int, ...]) -> np.ndarray:
    words = re.findall(r"[^\s,;\[\]]+", text)
    for word in words:
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word):
            raise InputError(f"“{word[:20]}” is no number.")
        if abs(float(word)) > 1e30:
            raise InputError(f"{word[:20]} is too large.")
    if len(words) != prod(shape):
        raise InputError(f"This model takes {count(prod(shape), 'number')}, not {len(words):,}.")
    return np.array([*map(float, words)], np.float32).reshape(shape)
