"""Makes the README's pictures from a real run in the real window. It needs a display."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np
from PySide6.QtTest import QTest

from engine.project import edits
from gui.app import start
from gui.theme import theme
from gui.views.images.trial import ImageTrial

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"
ALONG = np.linspace(0, 1, 24)
SEVEN = [(0.26 + 0.46 * t, 0.25 - 0.03 * np.sin(2.5 * t)) for t in ALONG]
SEVEN += [(0.72 - 0.3 * t**0.8, 0.23 + 0.6 * t) for t in ALONG]


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        QTest.qWait(20)


def main(folder: Path) -> None:
    window = start()
    training, trying = window.training, window.build.trying
    window.resize(1440, 900)
    window.files.save_as(folder / "Digits.convas")
    theme.choose("light")
    training.train(edits.set_training(window.project.document, learning_rate=0.001), "A lower rate")
    wait_until(lambda: not training.busy)
    training.train()
    window.selection.select(["conv2d_2"])
    wait_until(lambda: training.phase == "training")
    cast(ImageTrial, trying.trials["images"]).pad.strokes = [SEVEN]
    cast(ImageTrial, trying.trials["images"]).pad.drawn.emit()
    wait_until(lambda: len(training.history.epochs) == 12)
    window.grab().save(str(PICTURES / "build.png"))
    wait_until(lambda: not training.busy)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CONVAS_HOME"] = scratch
        main(Path(scratch))
