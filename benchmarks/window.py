"""How promptly the real window answers. It needs a display; on a server, use `xvfb-run`."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from statistics import median
from typing import cast

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.common import ROOT, convas, new, python, report, run_chosen
from engine.layers import Conv2D
from engine.project import edits
from engine.runs.runs import Runs
from gui.app import start
from gui.views.images.trial import ImageTrial
from gui.window import Window

USABLE = """
import os
from PySide6.QtWidgets import QApplication
from gui.app import start
window = start()
while not (window.windowHandle().isExposed() and window.build.trying.tried):
    QApplication.processEvents()
window.repaint()
print(window.build.trying.tried.title, flush=True)
window.close()
"""


def wait_until(condition: Callable[[], object]) -> float:
    began = time.perf_counter()
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    return time.perf_counter() - began


def timed(action: Callable[[], object]) -> float:
    """Milliseconds until the action and all that it set off, painting included, are done."""
    began = time.perf_counter()
    action()
    for _ in range(3):
        QApplication.processEvents()
    return 1000 * (time.perf_counter() - began)


def opening() -> None:
    def once() -> float:
        began = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-c", USABLE], stdout=subprocess.PIPE, cwd=ROOT
        ) as process:
            assert process.stdout and process.stdout.readline()
            return time.perf_counter() - began

    ours, keras = (
        median(once() for _ in range(3)),
        median(python("-c", "import keras, os; os._exit(0)").seconds for _ in range(3)),
    )
    report(
        "Window usable, as a share of `import keras`",
        f"{ours / keras:.2f} ({ours:.2f} s against {keras:.2f} s)",
        "under 0.33",
    )


def pen_moves(window: Window) -> str:
    pad, times = cast(ImageTrial, window.build.trying.trials["images"]).pad, []
    QTest.mousePress(pad, Qt.MouseButton.LeftButton, pos=QPoint(170, 120))
    for turn in np.linspace(0, 6.2, 80):
        times.append(
            timed(
                partial(
                    QTest.mouseMove,
                    pad,
                    QPoint(int(120 + 50 * np.cos(turn)), int(120 + 80 * np.sin(turn))),
                )
            )
        )
        QTest.qWait(10)
    QTest.mouseRelease(pad, Qt.MouseButton.LeftButton)
    return f"median {median(times):.1f} ms, 95% within {np.quantile(times, 0.95):.1f} ms"


def training() -> None:
    window, ticks = start(new("starter")), list[float]()
    state, clock = window.training, QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    clock.timeout.connect(lambda: ticks.append(time.perf_counter()))
    clock.start()
    wait_until(lambda: state.probe and not window.workspace.helper.current)
    report("Pen move to answer, built-in model", pen_moves(window), "10 ms")
    cast(ImageTrial, window.build.trying.trials["images"]).pad.clear()
    ticks.clear()
    state.train()
    first = wait_until(lambda: state.history.points)
    whole = first + wait_until(lambda: not state.busy)
    QTest.qWait(300)
    report("Train to the first curve point, warm worker", f"{first:.2f} s", "2 s")
    report(
        "Longest stall during a whole run",
        f"{1000 * max(b - a for a, b in pairwise(ticks)):.0f} ms",
        "50 ms",
    )
    accuracy = convas("evaluate", window.project.path).facts["metrics"]["accuracy"]
    report(
        "The starter, from Train to its model on the pad",
        f"{whole:.1f} s, test accuracy {accuracy:.1%}",
        "97% in about 20 s",
    )
    report("Pen move to answer and feature maps", pen_moves(window), "33 ms")
    state.train()
    wait_until(lambda: state.phase == "training" and len(state.history.epochs) == 3)
    cast(ImageTrial, window.build.trying.trials["images"]).pad.clear()
    report("The same, during training", pen_moves(window), "33 ms")
    state.stop()
    kept = wait_until(lambda: state.phase == "finishing")
    report(
        "Stop to kept weights",
        f"{kept:.2f} s; the pad has the model after {kept + wait_until(lambda: not state.busy):.2f} s",
        "1 s",
    )
    report("The window's process", f"{psutil.Process().memory_info().rss / 1e6:.0f} MB", "350 MB")
    window.close()


def editing() -> None:
    window = start(new("edited"))
    window.workspace.trainer.close()
    window.workspace.helper.close()
    for layers, target in ((30, 16), (300, 50)):
        project = window.project
        more = edits.stack(*[Conv2D()] * (layers - len(project.document.nodes)))
        project.edit(
            partial(edits.insert, wire=project.document.wire_into("conv2d_1"), fragment=more)
        )
        window.selection.select([project.document.nodes[0].id])
        QTest.qWait(300)
        times = [
            timed(action)
            for _ in range(10)
            for action in (partial(window.selection.add, "Dropout"), window.selection.delete)
        ]
        report(
            f"Inserting or deleting at the top of {layers} layers",
            f"{median(times):.0f} ms",
            f"{target} ms",
        )
    window.close()


def fifty_runs() -> None:
    window = start(new("fifty", "--template", "dense-baseline", training__epochs=1))
    sizes = []
    for _ in range(50):
        window.training.train()
        wait_until(lambda: not window.training.busy)
        processes = [psutil.Process(), psutil.Process(window.workspace.trainer.process.processId())]
        sizes.append([each.memory_info().rss / 1e6 for each in processes])
    for name, early, late in zip(
        ("window", "worker"), np.max(sizes[:10], 0), np.max(sizes[-10:], 0), strict=True
    ):
        report(
            f"The {name}'s most in runs 1 to 10, and 41 to 50",
            f"{early:.0f} MB, {late:.0f} MB",
            "flat",
        )
    window.close()
    report("Processes left behind", str(len(psutil.Process().children(recursive=True))), "none")


def many_runs() -> None:
    convas("train", project := new("many", "--template", "dense-baseline"))
    runs = Runs.of(project)
    for number in range(2, 501):
        (folder := runs.folder / f"{number:04}").mkdir()
        for each in (
            runs.get("1").folder.iterdir() if number == 2 else (runs.folder / "0002").iterdir()
        ):
            os.link(each, folder / each.name)
    window = start(project)
    window.workspace.trainer.close()
    QTest.qWait(1500)
    report(
        "Opening Results with 500 runs, the first time",
        f"{timed(partial(window.go_to, 'Results')):.0f} ms",
        "200 ms",
    )
    window.close()


if __name__ == "__main__":
    run_chosen(
        {
            "opening": opening,
            "training": training,
            "editing": editing,
            "runs": many_runs,
            "fifty": fifty_runs,
        }
    )
