"""The set-up's own logic. Nothing here installs a package."""

import json
import os
import subprocess
import sys

import pytest
from set_up import console
from set_up.computer import Computer, obstacles, suits, this_computer
from set_up.environment import Environment, program
from set_up.main import gpu_packages

from engine.runs.runs import Runs
from engine.system import gpu_advice
from engine.system.devices import Device
from tests.helpers import ROOT

WINDOWS = Computer("win32", "x86_64", (10,), "C:\\Users\\a\\convas", 50)
MAC = Computer("darwin", "arm64", (14, 1), "/Users/a/convas", 50)
LONG = "C:\\Users\\a\\OneDrive - A School\\Documents\\convas"


@pytest.mark.parametrize(
    ("computer", "words"),
    [
        (WINDOWS._replace(processor="arm64"), "cannot run on Windows with an arm64"),
        (MAC._replace(processor="x86_64"), "cannot run on macOS with an x86_64"),
        (MAC._replace(version=(13, 6)), "macOS 14 or newer"),
        (Computer("linux", "x86_64", (2, 31), "/a", 50), "glibc 2.34"),
        (WINDOWS._replace(has_avx=False), "AVX"),
        (MAC._replace(free_gb=1.5), "1.5 GB are free"),
        (WINDOWS._replace(folder=LONG, has_long_paths=False), "too long"),
        (WINDOWS._replace(has_cpp_runtime=False), "winget install"),
    ],
)
def test_what_stands_in_the_way_is_named(computer, words):
    [found] = obstacles(computer)
    assert words in found


def test_a_usual_computer_and_this_one_pass():
    usual = [MAC, WINDOWS._replace(folder=LONG), WINDOWS._replace(has_long_paths=False)]
    own = this_computer(ROOT)._replace(free_gb=50, folder="")
    assert not [found for each in (*usual, own) for found in obstacles(each)]
    assert suits(sys.executable, own) and not suits(ROOT / "no python", own)


def test_an_environment_counts_only_while_it_is_whole_and_current(tmp_path):
    environment = Environment(tmp_path)
    environment.pins.parent.mkdir()
    environment.pins.write_text("a==1")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment.folder], check=True)
    program(environment.folder, "convas").touch()
    assert not environment.has(environment.pins)  # it was interrupted
    environment._mark(environment.pins)
    assert environment.has(environment.pins)
    environment.pins.write_text("a==2")
    assert not environment.has(environment.pins) and environment.has_been_set_up
    environment._mark(environment.pins)
    environment.python.unlink()
    assert not environment.has(environment.pins)


def test_a_step_shows_one_line_and_its_output_only_if_it_fails(capfd):
    console.run("Working", sys.executable, "-c", "print('pages')")
    assert capfd.readouterr().err.split() == ["Working..."]
    with pytest.raises(SystemExit, match="Working failed"):
        console.run("Working", sys.executable, "-c", "raise SystemExit('the cause')")
    assert "the cause" in capfd.readouterr().err


def test_each_system_is_offered_its_way_to_the_gpu():
    assert gpu_packages("darwin", False)[1] == ["torch"]
    assert "--torch-backend=auto" in gpu_packages("win32", True)[1]
    assert gpu_packages("linux", True)[1] == ["tensorflow[and-cuda]"]
    assert gpu_packages("win32", False) is gpu_packages("linux", False) is None


@pytest.mark.parametrize(
    ("way", "words"),
    [
        ("bundle", "trains on the CPU only"),
        ("clone", 'bootstrap.py" gpu'),
        ("tool", "uv pip install --python"),
    ],
)
def test_doctors_advice_suits_the_way_that_convas_was_installed(way, words, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(gpu_advice, "nvidia_gpus", lambda: [Device(id="gpu:0", name="A card")])
        patch.setattr(gpu_advice.shutil, "which", lambda name: name)
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "frozen", way == "bundle", raising=False)
        patch.setattr(sys, "prefix", str(ROOT / (".venv" if way == "clone" else "elsewhere")))
        advice = gpu_advice.why_no_gpu("torch")
    assert words in advice and "-m pip" not in advice


PRESS_CTRL_C = """
import os, signal, subprocess, sys
signal.signal(signal.SIGINT, lambda *_: None)
start = "import sys, set_up.main as m; sys.exit(m.hand_over(sys.executable, '-m', 'gui', *sys.argv[1:]))"
pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
process = subprocess.Popen([sys.executable, "-c", start, *sys.argv[1:]], **pipes)
next(line for line in process.stderr if line.startswith(b"Epoch 2"))
os.kill(0, getattr(signal, "CTRL_C_EVENT", signal.SIGINT))
print(process.communicate()[0].decode())
"""


def test_ctrl_c_through_the_bootstrap_stops_a_run_and_keeps_its_model(table_project):
    arguments = [
        "train",
        table_project,
        "--epochs",
        "9999",
        "--set",
        "training.patience=none",
        "--json",
    ]
    said = subprocess.check_output(
        [sys.executable, "-c", PRESS_CTRL_C, *arguments],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(ROOT / "packaging")},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_CONSOLE", 0),
    )
    assert json.loads(said)["status"] == "stopped"
    assert Runs.of(table_project).get("2").model_file.exists()


def test_a_package_that_will_not_load_is_told_and_makes_the_set_up_start_over(tmp_path):
    (stamp := tmp_path / "requirements.installed").touch()
    start = "import sys; sys.prefix = sys.argv.pop(); sys.modules['numpy'] = None\n"
    start += "from gui.launcher import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", start, "doctor", tmp_path], capture_output=True, cwd=ROOT
    )
    assert done.returncode == 1 and b"which repairs it" in done.stderr and not stamp.exists()
