"""The real program on a real X server, with the system's own drag and drop."""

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
import json, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from gui.app import start
window = start(Path(sys.argv[1]))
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


@pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
def test_a_layer_dragged_from_the_palette_lands_on_the_wire_and_survives_a_kill(tmp_path):
    file.save(template("digits"), project := tmp_path / "a.convas")
    server = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp"],
        stdout=subprocess.PIPE,
        text=True,
    )
    environment = os.environ | {
        "DISPLAY": f":{server.stdout.readline().strip()}",
        "QT_QPA_PLATFORM": "xcb",
    }
    app = subprocess.Popen(
        [sys.executable, "-c", REPORT_PLACES, project],
        stdout=subprocess.PIPE,
        env=environment,
        cwd=ROOT,
    )
    try:
        (x1, y1), (x2, y2) = json.loads(app.stdout.readline())
        moves = " ".join(
            f"mousemove {x1 + (x2 - x1) * i // 20} {y1 + (y2 - y1) * i // 20} sleep 0.05"
            for i in range(1, 21)
        )
        subprocess.run(
            f"xdotool mousemove {x1} {y1} sleep 0.3 mousedown 1 {moves} sleep 0.5 mouseup 1".split(),
            env=environment,
            check=True,
        )
        deadline = time.monotonic() + 20
        while len(file.load(project).nodes) == 7 and time.monotonic() < deadline:
            time.sleep(0.05)
    finally:
        for process, end in ((app, app.kill), (server, server.terminate)):
            end()
            process.wait()
    assert [node.layer.kind for node in file.load(project).nodes[:3]] == [
        "Conv2D",
        "Dropout",
        "MaxPooling2D",
    ]
