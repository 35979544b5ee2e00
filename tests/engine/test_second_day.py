"""Coming back with other data or other settings: scores stay honest, and choices last."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from engine.cli.main import main
from engine.layers import Dense
from engine.project import file
from engine.results.stored import summarised
from engine.results.verdict import Verdict
from engine.runs.records import Evaluation
from engine.runs.runs import Runs
from engine.tasks import TASKS
from engine.tasks.metrics import Scored
from tests import samples
from tests.helpers import convas, design, plain_onnx, refusal
from tests.watch import Watch

BRIEFLY = ("--epochs", 2)


@pytest.fixture
def watch(monkeypatch):
    return Watch().start(monkeypatch)


@pytest.fixture
def project(tmp_path):
    """Untrained, on 300 rows of data.csv."""
    grow(path := tmp_path / "a.convas", 300)
    convas("new", path, "--data", tmp_path / "data.csv", "--target", "size")
    return path


def grow(project, rows):
    samples.readings(0, rows).to_csv(project.with_name("data.csv"), index=False)


def held_out(watch, project, run):
    return [watch.scored(project, "--run", run, "--part", p)[0] for p in ("validation", "test")]


def test_rows_stay_in_their_set_when_the_table_grows_and_is_sorted(project, watch):
    convas("train", project, *BRIEFLY)
    before = held_out(watch, project, 1)
    table = samples.readings(0, 450).sort_values("y")
    table.to_csv(project.with_name("data.csv"), index=False, sep=";")
    convas("train", project, *BRIEFLY)
    first, second = map(watch.learned_by, Runs.of(project).all())
    assert first < second
    for old, new in zip(before, held_out(watch, project, 2), strict=True):
        assert old < new and len(new) == pytest.approx(1.5 * len(old), abs=2)


@pytest.mark.parametrize("change", ["rows", "seed"])
def test_start_from_is_never_scored_on_what_its_parent_learned(project, watch, change):
    convas("train", project, *BRIEFLY)
    grow(project, 400) if change == "rows" else convas("set", project, "data.split.seed=7")
    reply = convas("train", project, *BRIEFLY, "--set", "training.start_from=1")
    learned = watch.learned_by(Runs.of(project).get("2"))
    for scored in held_out(watch, project, 2):
        assert scored and not scored & learned
    assert reply["parent"] == "0001" and bool(reply["remarks"]) == (change == "seed")


def test_a_grandparent_counts_even_when_it_is_deleted(project, watch):
    convas("train", project, *BRIEFLY)
    convas("set", project, "data.split.subset=40")
    convas("train", project, *BRIEFLY, "--set", "training.start_from=1")
    shutil.rmtree(Runs.of(project).get("1").folder)
    convas("set", project, "data.split.seed=3", "data.split.subset=none")
    convas("train", project, *BRIEFLY, "--set", "training.start_from=2")
    learned = watch.learned_by(Runs.of(project).get("3"))
    for scored in held_out(watch, project, 3):
        assert scored and not scored & learned


def test_folds_hold_out_nothing_that_the_starting_weights_learned(project, watch):
    convas("train", project, *BRIEFLY)
    learned = watch.learned_by(Runs.of(project).get("1"))
    convas("set", project, "training.start_from=1")
    convas("study", project, "--folds", 2, *BRIEFLY)
    folds = [rows for created, rows in watch.validated.items() if watch.learned[created] != learned]
    assert len(folds) == 2 and all(rows and not rows & learned for rows in folds)


def test_photos_stay_in_their_set_when_more_are_added(tmp_path):
    folder, project = samples.photos(tmp_path / "photos", 20), tmp_path / "a.convas"
    convas("new", project, "--data", folder, "--from-scratch", "--set", "data.images.size=[16,16]")
    convas("train", project, "--epochs", 1)
    for index in range(10):
        pixels = np.random.default_rng(index).integers(0, 255, (50, 50, 3), np.uint8)
        Image.fromarray(pixels).save(folder / "blå" / f"0 added {index}.png")
    convas("train", project, "--epochs", 1)
    old, new = ({*run.answers("validation").read()["keys"]} for run in Runs.of(project).all())
    assert old < new


def test_runs_are_scored_side_by_side_on_what_none_has_learned(project, watch, tmp_path):
    convas("train", project, *BRIEFLY)
    grow(project, 400)
    convas("train", project, *BRIEFLY)
    table = samples.readings(0, 500)
    table[table.columns[::-1]].rename(columns=str.upper).to_csv(tmp_path / "all.csv", index=False)
    scored, reply = watch.scored(project, "--run", "1,2", "--on", tmp_path / "all.csv")
    learned = set().union(*watch.learned.values())
    assert not scored & learned and len(scored) == 500 - len(learned)
    fresh = table[table.x.astype("float32").isin(np.float32([*scored]))]
    fresh.to_csv(tmp_path / "fresh.csv", index=False)
    for each in reply["runs"]:
        answers = convas("predict", project, tmp_path / "fresh.csv", "--run", each["run"])
        right = [row["label"] for row in answers["predictions"]] == fresh["size"]
        assert each["samples"] == len(fresh)
        assert each["metrics"]["accuracy"] == pytest.approx(right.mean())
        assert "has trained on" in each["notes"][-1]


def test_a_file_without_labels_cannot_be_scored(table_project, tmp_path):
    samples.people(20).drop(columns="bought").to_csv(tmp_path / "new.csv", index=False)
    assert "bought" in refusal("evaluate", table_project, "--on", tmp_path / "new.csv")


def test_an_attached_test_file_is_what_an_older_run_is_tested_on(table_project, tmp_path):
    samples.people(77).to_csv(tmp_path / "later.csv", index=False)
    convas("set", table_project, f"data.test_source={tmp_path / 'later.csv'}")
    reply = convas("evaluate", table_project)
    assert (reply["samples"], reply.get("source")) == (77, "later.csv")


def test_every_output_names_its_run_and_says_when_the_project_has_moved_on(
    table_project, people_file, tmp_path
):
    commands = [("export", tmp_path / "card.md"), ("evaluate",), ("predict", people_file)]
    assert not any(convas(name, table_project, *rest).get("outdated") for name, *rest in commands)
    convas("set", table_project, "data.target=city")
    for name, *rest in commands:
        reply = convas(name, table_project, *rest)
        assert reply.get("run") == "0001"
        assert "it predicts bought, and the project now city" in reply["outdated"]
    assert "now city" in (tmp_path / "card.md").read_text(encoding="utf-8")


def test_a_threshold_is_the_projects_until_the_question_changes(project, tmp_path):
    def exported():
        convas("export", project, tmp_path / "model.onnx")
        return plain_onnx(tmp_path / "model.onnx")[1]["threshold"]

    convas("train", project, *BRIEFLY)
    convas("evaluate", project, "--threshold", 0.3)
    convas("train", project, "--resume", "--epochs", 3)
    assert exported() == 0.3
    convas("train", project, *BRIEFLY)
    assert exported() == 0.3
    convas("set", project, "data.target=colour")
    assert file.load(project).data.threshold is None


def test_a_threshold_is_stated_and_holds_for_the_baseline_too(table_project, tmp_path):
    before = convas("evaluate", table_project)["baselines"]["linear"]
    after = convas("evaluate", table_project, "--threshold", 0.05)["baselines"]["linear"]
    assert after["precision"] < before["precision"] and after["auc"] == before["auc"]
    convas("export", table_project, tmp_path / "report.html")
    assert "probability of 0.05 up" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_verdict_says_first_that_the_baseline_wins(tmp_path):
    days = (np.datetime64("2021-01-01") + np.arange(400)).astype(str)
    level = 100 + np.arange(400) + np.random.default_rng(0).normal(size=400)
    pd.DataFrame({"day": days, "level": level}).to_csv(tmp_path / "trend.csv", index=False)
    convas("new", tmp_path / "a.convas", "--data", tmp_path / "trend.csv", "--task", "forecast")
    reply = convas("train", tmp_path / "a.convas", "--epochs", 5)
    scored = convas("evaluate", tmp_path / "a.convas", "--part", "validation")
    best = max(each["r2"] for each in scored["baselines"].values())
    assert reply.get("verdict", "").startswith("The baseline wins.")
    assert f"is {scored['metrics']['r2']:.3f}, against {best:.3f}" in reply["verdict"]


def test_raw_and_calibrated_loss_have_their_own_names(tmp_path):
    grow(project := tmp_path / "a.convas", 200)
    layers = Dense(units=256), Dense(units=1, activation="sigmoid")
    file.save(design(tmp_path / "data.csv", *layers, data={"target": "size"}), project)
    curve = [each["val_loss"] for each in convas("train", project, "--epochs", 4)["epochs"]]
    convas("export", project, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Raw loss" in page and "Calibrated loss" in page
    scored = convas("evaluate", project, "--part", "validation")
    assert scored["raw_loss"] in curve and scored["metrics"]["loss"] < scored["raw_loss"]


def test_a_lead_that_could_be_noise_is_not_praised():
    def verdict(samples, right):
        true = np.arange(samples) % 2
        answers = {
            "probabilities": np.eye(2)[np.where(np.arange(samples) < right, true, 1 - true)],
            "baseline/majority/probabilities": np.tile([0.6, 0.4], (samples, 1)),
        }
        model = TASKS["classification"](("a", "b"))
        return Verdict(None, summarised(Evaluation(part="test"), Scored(model, answers, true)))

    assert verdict(150, 120).is_good
    close = verdict(150, 76)
    assert close.outcome == "ahead" and not close.is_good and "could be noise" in close.text


def test_side_by_side_says_which_class_each_score_is_about(project, capsys):
    for positive in ("large", "small"):
        convas("train", project, *BRIEFLY, "--set", f"data.positive={positive}")
    main(["evaluate", str(project), "--run", "1,2"])
    assert re.search("Precision and recall of +large +small", capsys.readouterr().out)


def test_a_list_of_photos_is_scored_whatever_its_column_is_called(tmp_path):
    for name, column, seed in (("old", "file", 0), ("new", "path", 1)):
        files = sorted(samples.photos(tmp_path / name, 10, seed).glob("*/*"))
        listed = {column: [each.relative_to(tmp_path).as_posix() for each in files]}
        table = pd.DataFrame(listed | {"y": [each.parent.name for each in files]})
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    convas("new", project := tmp_path / "a", "--data", tmp_path / "old.csv", "--from-scratch")
    convas("train", project, "--epochs", 1)
    for source in ("new.csv", "new"):
        assert convas("evaluate", project, "--on", tmp_path / source)["samples"] == 20
