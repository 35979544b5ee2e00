"""Makes format1.zip: projects as commit 5235157 stored them, with the answers that it gave.

    python -m tests.released.make_format1 CHECKOUT_OF_THAT_COMMIT

All of its data is generated.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests import samples

CONVAS = [sys.executable, "-P", "-m", "gui"]


def convas(line):
    return json.loads(subprocess.check_output([*CONVAS, *line.split(), "--json"]))


def drawings(path, count):
    rng, shapes = np.random.default_rng(count), {"7": samples.CROSSED_SEVEN, "0": samples.ZERO}
    with Path(path).open("w") as file:
        for label in list(shapes) * count:
            strokes = [rng.normal(each, 0.3).round(2).tolist() for each in shapes[label]]
            print(json.dumps({"label": label, "strokes": strokes}), file=file)


def interrupted(line, how):
    with subprocess.Popen([*CONVAS, *line.split()], stderr=subprocess.PIPE, text=True) as training:
        next(said for said in training.stderr if said.startswith("Epoch 2"))
        training.send_signal(how)
        training.communicate()


def make():
    samples.readings(0, 120).to_csv("readings.csv", index=False)
    samples.seasons("sales.csv", 120)
    drawings("pen.jsonl", 10)
    drawings("pen drawings 1.jsonl", 1)

    small = "--set dense_1.units=4 --set dense_2.units=4"
    convas(f"new table --data readings.csv --target size {small}")
    convas("train table --epochs 3")
    convas("evaluate table --threshold 0.3 --importance")
    convas("train table --epochs 2 --set training.start_from=1")
    convas("study table --folds 2 --epochs 1")
    convas("export table table.onnx --run 1")
    convas(f"new unfinished --data readings.csv --target size {small}")
    for how in (signal.SIGINT, signal.SIGKILL):
        interrupted("train unfinished --epochs 200", how)

    convas("new sales --data sales.csv --template forecast --set gru_1.units=4")
    convas("train sales --epochs 2")
    convas("new pen --data pen.jsonl --template dense-baseline --set dense_1.units=2")
    project = json.loads(Path("pen.convas").read_text())
    project["data"]["drawings"] = "pen drawings 1.jsonl"
    Path("pen.convas").write_text(json.dumps(project))
    convas("train pen --epochs 2")

    asked = [
        *(f"evaluate {name}.convas --run 1" for name in ("table", "sales", "pen")),
        "evaluate table.convas --run 2 --part validation",
        "predict table.convas readings.csv --run 1",
        "predict table.onnx readings.csv",
        "predict sales.convas sales.csv",
        "study table.convas --resume",
    ]
    Path("replies.json").write_text(json.dumps({line: convas(line) for line in asked}))


if __name__ == "__main__":
    os.environ["PYTHONPATH"] = str(Path(sys.argv[1]).resolve())
    archive = Path(__file__).resolve().with_name("format1")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make()
        shutil.make_archive(str(archive), "zip")
