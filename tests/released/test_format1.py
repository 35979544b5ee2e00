"""What commit 5235157 stored opens whole, and gives the answers that it gave then."""

import json
import shutil
from pathlib import Path

import pytest

from engine.runs.runs import Runs
from gui.results.compare import Comparison
from gui.results.one_run import RunView
from tests import mouse, samples
from tests.helpers import convas


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("format1.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


def is_within(then, now):
    """Keys may have been added since."""
    if isinstance(then, dict):
        return all(is_within(value, now[key]) for key, value in then.items())
    if isinstance(then, list):
        return len(then) == len(now) and all(map(is_within, then, now))
    return now == (pytest.approx(then, rel=1e-3, abs=1e-4) if isinstance(then, float) else then)


def test_commands_reply_as_they_did():
    for line, then in json.loads(Path("replies.json").read_text()).items():
        now = convas(*line.split())
        if "--run 1" in line and "baselines" in then:  # they ignored the threshold
            then["baselines"].pop("linear", None)
        assert is_within(then, now), (line, then, now)


def test_unfinished_runs_go_on():
    for run in (1, 2):
        reply = convas("train", "unfinished", "--resume", "--run", run)
        assert (reply["status"], len(reply["epochs"])) == ("finished", 200)


def test_a_threshold_that_was_kept_is_the_projects():
    shutil.rmtree("table.runs/0002")
    convas("train", "table", "--epochs", 1)
    assert convas("evaluate", "table")["threshold"] == 0.3


def test_held_out_samples_stay_held_out_when_rows_are_appended():
    held_out = Runs.of(Path("table.convas")).get("1").answers("validation").read()["rows"]
    samples.readings(0, 200).to_csv("readings.csv", index=False)
    reply = convas("train", "table", "--epochs", 1, "--set", "training.start_from=2")
    rows = Runs.of(Path("table.convas")).get(reply["run"]).answers("validation").read()["rows"]
    assert {*rows[rows < 120]} == {*held_out}
    assert convas("evaluate", "table", "--run", 2, "--on", "readings.csv")["samples"] == 200 - 96


def test_the_window_shows_and_saves_all_of_it(open_window, qtbot, tmp_path):
    window = open_window(tmp_path / "table.convas")
    page = window.go_to("Results")
    for tab in ("Classes", "Threshold", "Overview"):
        mouse.press(page.view(RunView), tab)
        mouse.settle(qtbot, window)
    assert "x " in page.view(RunView).views["Classes"].rows.rows.table[1][-1]
    page.list.selectAll()
    assert "alone is right on" in page.views[Comparison].verdict.notice.text
    window.files.save_as(tmp_path / "copy.convas")
    assert convas("study", "copy", "--resume")["finished"] and len(window.project.runs.all()) == 2
