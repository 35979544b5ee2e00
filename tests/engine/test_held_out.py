"""Each sample is in the set that it is said to be in, with its own label."""

import numpy as np
import pandas as pd
import pytest

from engine.project.data import Data, Split
from engine.runs.runs import Runs
from engine.runs.samples import dataset_of
from engine.sources.reading import load
from tests import samples
from tests.helpers import convas, plain_onnx, refusal


def sites(path):
    rng, names = np.random.default_rng(0), np.repeat([*"ABCDEF"], [200, 40, 40, 40, 40, 40])
    columns = {"site": names, "x": rng.normal(size=400), "y": rng.choice(["yes", "no"], 400)}
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("study", [("--folds", 2), ("--repeats", 2)])
def test_a_winner_trains_on_the_validation_set_that_the_data_brings(study, tmp_path):
    x = np.random.default_rng(0).normal(size=(140, 3))
    y, data, project = (x[:, 0] > 0).astype(int), tmp_path / "a.npz", tmp_path / "p.convas"
    np.savez(data, x_train=x[:100], y_train=y[:100], x_val=x[100:], y_val=y[100:])
    convas("new", project, "--data", data)
    winner = convas("study", project, *study, "--epochs", 1, "--retrain")["winner"]
    sets = dataset_of(Runs.of(project).get(winner["run"])).sets
    assert (len(sets.training), len(sets.validation)) == (130, 0)
    assert sets.test.tolist() == load(Data(source=str(data))).sets.test.tolist()


def test_pixels_keep_their_labels_when_another_class_is_marked_missing(tmp_path):
    grey, rng = np.repeat([0, 1, 2], 20), np.random.default_rng(0)
    pixels = {f"p{index}": grey * 100 + rng.integers(0, 20, 60) for index in range(256)}
    pd.DataFrame({"label": grey, **pixels}).to_csv(path := tmp_path / "pixels.csv", index=False)
    for missing in "02":
        loaded = load(Data(source=str(path), columns={"label": {"missing": [missing]}}))
        labels = np.array(loaded.signature.classes, int)[loaded.samples.targets]
        assert len(labels) == 40 and int(missing) not in labels
        np.testing.assert_array_equal(loaded.packed.mean((1, 2, 3)) // 100, labels)


@pytest.mark.parametrize("seed", range(6))
def test_no_fold_of_uneven_groups_is_empty(seed, tmp_path):
    source = str(sites(tmp_path / "sites.csv"))
    splits = [Split(group="site", seed=seed, fold=(index, 5)) for index in range(5)]
    folds = [load(Data(source=source, target="y", split=each)).sets for each in splits]
    assert sorted(len(each.validation) for each in folds) == [40, 40, 40, 40, 200]


def test_more_folds_than_groups_are_refused(tmp_path):
    data, project = sites(tmp_path / "sites.csv"), tmp_path / "p.convas"
    convas("new", project, "--data", data, "--target", "y", "--set", "data.split.group=site")
    assert "too few groups" in refusal("study", project, "--folds", 6)


def test_a_category_of_the_test_set_alone_is_unknown_to_the_model(tmp_path):
    data, test, project = tmp_path / "a.csv", tmp_path / "test.csv", tmp_path / "p.convas"
    samples.readings(0, 200).to_csv(data, index=False)
    samples.readings(200, 240).assign(colour="vermilion").to_csv(test, index=False)
    convas("new", project, "--data", data, "--test", test, "--target", "size")
    convas("train", project, "--epochs", 1)
    convas("export", project, model := tmp_path / "m.onnx")
    ports = {each["name"]: each for each in plain_onnx(model)[1]["convas"]["ports"]}
    assert sorted(ports["colour"]["choices"]) == ["green", "red"]
    assert b"vermilion" not in model.read_bytes()
    assert "vermilion" in convas("predict", model, test)["predictions"][0]["note"]
