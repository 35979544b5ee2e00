"""PyTorch beside TensorFlow. Each has a process of its own, as it has for users."""

import json
import os
import subprocess
import sys

import pytest

from engine.runs.runs import Runs
from engine.system.installation import versions
from tests.helpers import ROOT, convas, on_tensorflow

pytestmark = [
    on_tensorflow,
    pytest.mark.skipif("torch" not in versions(), reason="PyTorch is an optional extra"),
]
UNINSTALLED = """
import sys
from engine.system import installation as system
installed = system.versions()
del installed["tensorflow"], installed["tf2onnx"]
system.versions = lambda: installed
sys.modules["tensorflow"] = sys.modules["tf2onnx"] = None
from gui.launcher import main
main()
"""


def elsewhere(*arguments, **environment):
    command = [sys.executable, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, cwd=ROOT, env=os.environ | environment)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_a_run_moves_from_tensorflow_to_pytorch_and_scores_the_same_on_both(digit_project):
    more = ["train", digit_project, "--resume", "--epochs", 8]
    epochs = elsewhere("-m", "gui", *more, CONVAS_BACKEND="torch")["epochs"]
    assert len(epochs) == 8 and epochs[6]["loss"] < epochs[0]["loss"] / 2
    scored = convas("evaluate", digit_project, "--part", "validation")["metrics"]
    assert scored["accuracy"] == pytest.approx(epochs[-1]["val_accuracy"])


def test_pytorch_trains_where_tensorflow_is_missing_and_the_export_follows_later(table_project):
    trained = elsewhere("-c", UNINSTALLED, "train", table_project, CONVAS_BACKEND="")
    run = Runs.of(table_project).get(trained["run"])
    assert run.record().versions["backend"] == "torch" and not run.model_file.exists()
    assert trained["status"] == "finished" and "need TensorFlow" in trained["message"]
    scored = convas("evaluate", table_project, "--part", "validation")["metrics"]
    assert any(scored["accuracy"] == pytest.approx(e["val_accuracy"]) for e in trained["epochs"])
    assert run.model_file.exists()
