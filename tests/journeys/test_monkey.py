"""Random use of the whole window. CONVAS_ACTIONS=10000 makes it the long test."""

import faulthandler
import os
import random
import sys
from collections import Counter
from contextlib import contextmanager

import psutil
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QLineEdit

from engine.layers import LAYERS
from engine.project import edits, file
from engine.worker import jobs
from gui.header import PAGES
from gui.widgets.basics import Choice
from gui.window import Window
from tests import mouse

ACTIONS = int(os.environ.get("CONVAS_ACTIONS", "200"))
SEED = int(os.environ.get("CONVAS_SEED", "0"))
HUNG_AFTER_S = 300
TEXTS = ["", "0", "2", "0.1", "-1", "3x2", "1:", "<i>="]
KEYS = [Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Delete, Qt.Key.Key_Return, Qt.Key.Key_Escape]
OFF_LIMITS = ("Delete", "Cluster address", "Built-in data")
"""The system's trash and the network are not this test's to touch."""
WEIGHTS = {
    "drag": 20, "click": 20, "undo": 16, "key": 14, "type": 8, "choose": 8, "command": 8,
    "drop_layer": 6, "turn_page": 6, "draw": 4, "redo": 2, "pause": 0.5, "switch_project": 0.5,
    "reopen": 0.3, "use_table": 0.3, "stop": 0.3, "train": 0.2,
}  # fmt: skip


class Monkey:
    def __init__(self, open_window, project, table, qtbot):
        self.open_window, self.project, self.table, self.qtbot = open_window, project, table, qtbot
        self.rng, self.window = random.Random(SEED), open_window(project)
        self.sound = edits.set_training(self.window.project.document, epochs=30)

    def drag(self):
        self._scribble(self.window.build.canvas.viewport())

    def draw(self):
        self._scribble(self.window.build.trying.trials["images"].pad)

    def click(self):
        QTest.mouseClick(self._one(QAbstractButton), mouse.LEFT, pos=QPoint(8, 10))

    def undo(self):
        self.window.project.undo()

    def redo(self):
        self.window.project.redo()

    def key(self):
        QTest.keyClick(self.window.build.canvas, self.rng.choice(KEYS))

    def type(self):
        if line := self._one(QLineEdit):
            mouse.type_into(line, self.rng.choice(TEXTS))

    def choose(self):
        if (choice := self._one(Choice)) and choice.count():
            mouse.pick(choice, choice.itemText(self.rng.randrange(choice.count())))

    def command(self):
        self.rng.choice(self.window.build.canvas.actions()).trigger()

    def drop_layer(self):
        name = self.rng.choice([each for each in LAYERS if each != "Pretrained"])
        mouse.drop_layer(self.window, name, self.rng.choice(self.window.project.document.wires()))

    def turn_page(self):
        self.window.go_to(self.rng.choice([*PAGES, "Build", "Build"]))

    def use_table(self):
        self.window.files.use_data(str(self.table))

    def train(self):
        """Random edits seldom leave a network that trains, so this brings one back."""
        self.stop()
        training = self.window.training
        self.window.project.edit(lambda _: self.sound)
        mouse.press(self.window.header, "Train")
        self.qtbot.waitUntil(lambda: training.phase != "starting", timeout=mouse.PATIENCE)
        assert training.busy

    def pause(self):
        self.window.training.pause()

    def stop(self):
        training, trainer = self.window.training, self.window.workspace.trainer
        training.stop()
        for handle in trainer.handles(jobs.Job):
            handle.stop()
        self.qtbot.waitUntil(
            lambda: not training.busy and not trainer.current, timeout=mouse.PATIENCE
        )

    def switch_project(self):
        """During a run that opens a second window, and the first is closed."""
        first = self.window
        with _edits_are_kept(first.project):
            first.files.new(self.rng.choice(["digits", "residual", "forecast", "anomaly"]))
            self.window = Window.open_windows[-1]
            if self.window is not first:
                _close(first)

    def reopen(self):
        with _edits_are_kept(self.window.project):
            _close(self.window)
        self.window = self.open_window(self.project)

    def _scribble(self, widget):
        pick = self.rng.randrange
        mouse.drag(widget, [QPoint(pick(widget.width()), pick(widget.height())) for _ in range(3)])

    def _one(self, kind):
        usable = [
            each
            for each in self.window.findChildren(kind)
            if each.isVisible()
            and each.accessibleName() not in OFF_LIMITS
            and each.property("text") not in OFF_LIMITS
        ]
        return self.rng.choice(usable) if usable else None


@contextmanager
def _edits_are_kept(project):
    path, document, edited = project.path, project.document, bool(project.past)
    yield
    assert not edited or file.load(path) == document


def _close(window):
    """No worker may be left, and nothing that a worker started."""
    ids = [each.process.processId() for each in (window.workspace.helper, window.workspace.trainer)]
    workers = [psutil.Process(each) for each in ids if each]
    started = [child for each in workers for child in each.children(recursive=True)]
    window.close()
    _, alive = psutil.wait_procs(workers + started, timeout=60)
    assert not [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]


def test_no_exception_hang_lost_edit_or_stray_process(
    open_window, digit_project, people_file, qtbot, monkeypatch
):
    monkeypatch.setattr(QFileDialog, "exec", lambda self: 0)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: ("", ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: "")
    monkey, phases = Monkey(open_window, digit_project, people_file, qtbot), Counter()
    actions = [*WEIGHTS, *monkey.rng.choices([*WEIGHTS], [*WEIGHTS.values()], k=ACTIONS)][:ACTIONS]
    monkey.rng.shuffle(actions)
    try:
        for number, action in enumerate([*actions, "reopen"]):
            faulthandler.dump_traceback_later(HUNG_AFTER_S, exit=True, file=sys.__stderr__)
            with qtbot.captureExceptions() as raised:
                getattr(monkey, action)()
                qtbot.wait(1)
                window = monkey.window
                for extra in filter(
                    None, [QApplication.activePopupWidget(), *window.findChildren(QDialog)]
                ):
                    extra.close()
            for _, error, _ in raised:
                raise AssertionError(f"Action {number}, {action}, raised") from error
            assert "went wrong inside" not in window.banner.text.text(), (number, action)
            phases[window.training.phase] += 1
    finally:
        faulthandler.cancel_dump_traceback_later()
    print(f"Actions: {Counter(actions)}. The phase of training after each: {phases}.")
