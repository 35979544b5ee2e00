"""No worker outlives its window, however that ends."""

import subprocess
import sys
import time

import psutil
import pytest

from engine.layers import Dense, Flatten
from engine.project import edits, file
from engine.runs.runs import Runs
from engine.system.watchdog import GRACE_SECONDS, kill_with_children
from tests import mouse
from tests.helpers import ROOT, design, refusing

TRAINING = """
import sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from gui.app import start
window = start(Path(sys.argv[1]))
def report():
    if window.training.history.points:
        window.training.advanced.disconnect(report)
        print(window.workspace.trainer.process.processId(), flush=True)
window.training.advanced.connect(report)
window.training.train()
QApplication.exec()
"""
# The real worker, in a job that never lets another thread run: this match takes years.
STUCK = """
import re
from engine.worker import server
from engine.runs.events import Working
def stuck(job, context):
    context.emit(Working(doing="Matching", share=0))
    re.match("(a+)+b", "a" * 60)
server.perform = stuck
server.main()
"""
WAITING = f"""
import sys
from PySide6.QtCore import QCoreApplication
from engine.worker import jobs
from gui.state import worker
worker.worker_command = lambda: [sys.executable, "-c", {STUCK!r}]
app = QCoreApplication()
helper = worker.Worker(app)
helper.working.connect(lambda *_: print(helper.process.processId(), flush=True))
helper.submit(jobs.ProbeDevices())
app.exec()
"""


@pytest.fixture
def orphan(qtbot):
    """Kills a program once it has named its worker, and waits for that worker's end."""
    workers = []

    def has_ended():
        try:
            return not workers[0].is_running() or workers[0].status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    def killed(*program):
        command = [sys.executable, "-c", *program]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as window:
            workers.append(psutil.Process(int(window.stdout.readline())))
            time.sleep(2)  # to be well into the job
            assert not has_ended()
            window.kill()
        qtbot.waitUntil(has_ended, timeout=4000 * GRACE_SECONDS)

    yield killed
    for worker in workers:
        kill_with_children(worker)


def test_closing_on_a_held_project_starts_no_new_worker(
    open_window, table_project, qtbot, monkeypatch
):
    """Setting the edits aside asks for a check of the data, which falls due after the close."""
    window = open_window(table_project)
    mouse.settle(qtbot, window)
    monkeypatch.setattr("engine.base.storage.patience", 0.02)
    refusing(monkeypatch, lambda _, path: path == table_project)
    window.project.edit(lambda document: edits.set_training(document, epochs=77))
    window.close()
    assert window.data.watcher.timer.isActive()
    window.data.watcher.timer.timeout.emit()
    assert window.workspace.helper.process.processId() == 0


def test_a_run_saves_itself_and_ends_when_the_window_is_killed(orphan, digits_file, tmp_path):
    file.save(design(digits_file, Flatten(), Dense(), epochs=100_000), tmp_path / "a.convas")
    orphan(TRAINING, tmp_path / "a.convas")
    assert Runs.of(tmp_path / "a.convas").with_model().record().status == "stopped"


def test_a_worker_that_is_stuck_in_native_code_ends_too(orphan):
    orphan(WAITING)
