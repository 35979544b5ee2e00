"""What commit 5235157 stored opens whole, and gives the answers that it gave then."""

import json
import shutil
from pathlib import Path

import pytest

from engine.results.stored import stored_evaluations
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


def test_opening_and_using_a_project_changes_none_of_its_files(open_window, qtbot, tmp_path):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    convas("check", "table")
    convas("predict", "table", "readings.csv")
    window = open_window(tmp_path / "table.convas")
    window.go_to("Results")
    mouse.settle(qtbot, window)
    window.close()
    assert before.items() <= files().items()


def test_a_change_stores_format_2():
    convas("set", "sales", "data.window=20")
    stored = json.loads(Path("sales.convas").read_text())
    assert stored["version"] == 2 and stored["signature"]["inputs"]["input"]["shape"] == [20, 1]
    assert stored["data"]["source_schema"]["inputs"]["input"]["time_column"] == "day"
    assert convas("evaluate", "sales")["run"] == "0001"


def test_an_unfinished_study_never_mixes_old_folds_with_new_ones():
    path = Path("table.runs/studies/0001/findings.json")
    findings = json.loads(path.read_text()) | {"finished": False}
    del findings["candidates"][0]["outcomes"]["1"]
    path.write_text(json.dumps(findings))
    assert len(convas("study", "table", "--resume")["candidates"][0]["scores"]) == 2
    outcomes = json.loads(path.read_text())["candidates"][0]["outcomes"]
    assert [each["run"] for each in outcomes.values()] == ["0003", "0004"]


def test_a_kept_threshold_outlasts_several_runs():
    shutil.rmtree("table.runs/0002")
    for _ in range(2):
        convas("train", "table", "--epochs", 1)
    assert convas("evaluate", "table")["threshold"] == 0.3


def test_start_from_warns_when_the_old_samples_cannot_be_found():
    samples.readings(0, 200)[::-1].to_csv("readings.csv", index=False)
    reply = convas("train", "table", "--epochs", 1, "--set", "training.start_from=1")
    assert "It is not known which samples" in reply["remarks"][0]


def test_a_stored_baseline_is_not_said_to_be_at_the_threshold():
    scored = stored_evaluations(Runs.of(Path("table.convas")).get("1"))[-1]
    assert "from 0.5 for the linear baseline" in scored.threshold_in_words


def test_photos_that_were_taken_for_denoising_still_are():
    samples.shades(Path("set"), [f"{('dark', 'light')[n % 2]}.{n}.jpg" for n in range(24)])
    convas("new", project := Path("noise.convas"), "--data", "set", "--task", "denoising")
    signature = {"kind": "images", "shape": [32, 32, 3], "task": "denoising", "samples": 24}
    released = {"version": 1, "data": {"source": "set", "task": None}, "signature": signature}
    project.write_text(json.dumps(json.loads(project.read_text()) | released))
    assert convas("train", project, "--epochs", 1)["status"] == "finished"
    assert json.loads(project.read_text())["data"]["task"] == "denoising"
