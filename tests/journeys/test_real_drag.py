"""The real program on a real screen, with the system's own drag and drop."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from engine.project import file
from engine.project.templates import template
from tests.helpers import ROOT

REPORT_PLACES = """
import json, os, sys
from pathlib import Path
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication
from gui.app import start
os.environ["QT_QPA_PLATFORM"] = sys.argv[2]
window = start(Path(sys.argv[1]))
window.setWindowFlag(Qt.WindowType.WindowStaysOnTopHint)  # so that no other program is clicked
window.show()
def report():
    palette, canvas = window.build.layers, window.build.canvas
    link = canvas.drawing.links["conv2d_1", "maxpooling2d_1", 0]
    entry = palette.list.visualItemRect(palette.item("Dropout"))
    places = [palette.list.viewport().mapToGlobal(entry.center()),
              canvas.viewport().mapToGlobal(canvas.mapFromScene(link.pos() + link.middle))]
    print(json.dumps([each.toTuple() for each in places]), flush=True)
QTimer.singleShot(500, report)
QApplication.exec()
"""


@pytest.fixture
def screen():
    """The environment of a program that is to show itself. Windows has only its own desktop."""
    if sys.platform == "win32":
        yield os.environ
        return
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


def drag_on_x(points, screen):
    first, *moves = [f"mousemove {x} {y} sleep 0.05" for x, y in points]
    script = f"xdotool {first} sleep 0.3 mousedown 1 {' '.join(moves)} sleep 0.5 mouseup 1"
    subprocess.run(script.split(), env=screen, check=True)


def drag_on_windows(points, screen):
    user, left_down, left_up = ctypes.windll.user32, 2, 4
    user.SetCursorPos(*points[0])
    time.sleep(0.3)
    user.mouse_event(left_down, 0, 0, 0, 0)
    for point in points[1:]:
        user.SetCursorPos(*point)
        time.sleep(0.05)
    time.sleep(0.5)
    user.mouse_event(left_up, 0, 0, 0, 0)


def test_a_layer_dragged_from_the_palette_lands_on_the_wire_and_survives_a_kill(screen, tmp_path):
    file.save(template("digits"), project := tmp_path / "a.convas")
    platform, drag = ("windows", drag_on_windows) if sys.platform == "win32" else ("xcb", drag_on_x)
    command = [sys.executable, "-c", REPORT_PLACES, project, platform]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=screen, cwd=ROOT) as app:
        try:
            (x1, y1), (x2, y2) = json.loads(app.stdout.readline())
            drag([(x1 + (x2 - x1) * i // 20, y1 + (y2 - y1) * i // 20) for i in range(21)], screen)
            deadline = time.monotonic() + 20
            while len(file.load(project).nodes) == 7 and time.monotonic() < deadline:
                time.sleep(0.05)
        finally:
            app.kill()
    assert [node.layer.kind for node in file.load(project).nodes[:3]] == [
        "Conv2D",
        "Dropout",
        "MaxPooling2D",
    ]
