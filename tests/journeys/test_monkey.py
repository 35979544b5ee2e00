"""Random use of the whole window. CONVAS_ACTIONS=10000 makes it the long test."""

import os
import random

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit, QPushButton

from engine.layers import LAYERS
from engine.project import file
from gui.header import PAGES
from gui.widgets.basics import Choice
from tests import mouse

ACTIONS = int(os.environ.get("CONVAS_ACTIONS", "400"))
TEXTS = ["", "0", "2", "0.1", "-1", "3x2", "<i>="]
KEYS = [Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Delete, Qt.Key.Key_Return, Qt.Key.Key_Escape]
OFF_LIMITS = ("Delete", "Cluster address", "Built-in data")
"""The system's trash and the network are not this test's to touch."""


def test_no_exception_lost_edit_or_stray_process(
    open_window, digit_project, people_file, qtbot, monkeypatch
):
    monkeypatch.setattr(QFileDialog, "exec", lambda self: 0)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: ("", ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: "")
    rng, window = random.Random(0), open_window(digit_project)

    def somewhere(widget):
        return [
            QPoint(rng.randrange(widget.width()), rng.randrange(widget.height())) for _ in range(3)
        ]

    def one(kind):
        usable = [
            each
            for each in window.findChildren(kind)
            if each.isVisible() and each.accessibleName() not in OFF_LIMITS
        ]
        return rng.choice(
            [each for each in usable if kind is not QPushButton or each.text() not in OFF_LIMITS]
            or [None]
        )

    def reopen():
        nonlocal window
        path, document, edited = (
            window.project.path,
            window.project.document,
            bool(window.project.past),
        )
        window.close()
        assert not edited or file.load(path) == document
        window = open_window(digit_project)

    viewport = lambda: window.build.canvas.viewport()  # noqa: E731
    actions = {
        lambda: mouse.drop_layer(
            window,
            rng.choice([n for n in LAYERS if n != "Pretrained"]),
            rng.choice(window.project.document.wires()),
        ): 6,
        lambda: mouse.drag(viewport(), somewhere(viewport())): 20,
        lambda: mouse.drag(window.build.trying.pad, somewhere(window.build.trying.pad)): 4,
        lambda: QTest.keyClick(window.build.canvas, rng.choice(KEYS)): 14,
        lambda: QTest.mouseClick(one(QPushButton), mouse.LEFT): 20,
        lambda: (line := one(QLineEdit)) and mouse.type_into(line, rng.choice(TEXTS)): 8,
        lambda: (
            (choice := one(Choice))
            and choice.count()
            and choice.activated.emit(rng.randrange(choice.count()))
        ): 8,
        lambda: rng.choice(window.build.canvas.actions()).trigger(): 8,
        lambda: window.project.undo(): 16,
        lambda: window.project.redo(): 2,
        lambda: window.go_to(rng.choice([*PAGES, "Build", "Build"])): 6,
        lambda: window.files.use_data(str(people_file)): 0.3,
        lambda: (
            window.training.busy or window.files.new(rng.choice(["digits", "residual", "forecast"]))
        ): 0.5,
        reopen: 0.4,
    }
    for action in rng.choices(list(actions), list(actions.values()), k=ACTIONS):
        action()
        qtbot.wait(1)
        for extra in [QApplication.activePopupWidget(), *window.findChildren(QDialog)]:
            if extra:
                extra.close()
        assert not (window.banner.notice and "went wrong inside" in window.banner.notice.text), (
            window.banner.notice.text
        )
    reopen()
