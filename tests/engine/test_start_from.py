"""Weights follow their columns and classes into next month's file."""

import numpy as np
import pytest

from engine.runs.runs import Runs
from tests import samples
from tests.helpers import convas

PLAIN = ("--template", "small-table")
UNMOVED = ("--epochs", 1, "--set", "training.learning_rate=1e-9", "--set", "training.start_from=1")


def answers(project, table, run, key):
    table.to_csv(path := project.with_name("asked.csv"), index=False)
    return [each[key] for each in convas("predict", project, path, "--run", run)["predictions"]]


def start_on(project, table):
    table.to_csv(path := project.with_name("later.csv"), index=False)
    return convas("train", project, *UNMOVED, "--set", f"data.source={path}")


@pytest.mark.parametrize(("network", "years", "alike"), [(PLAIN, 9, 0.99), ((), 0, 0.95)])
def test_columns_categories_and_classes_may_come_go_and_move(
    network, years, alike, people_file, tmp_path
):
    table_project = tmp_path / "a.convas"
    convas("new", table_project, "--data", people_file, "--target", "bought", *network)
    convas("train", table_project, "--epochs", 30)
    table = samples.people(300).dropna()
    later = table.assign(age=table.age + years, floor=np.arange(len(table)) % 5)
    later.loc[later.index[:30], ["city", "bought"]] = "Accra", "maybe"
    remarks = start_on(table_project, later[later.columns[::-1]])["remarks"]
    assert remarks == ["The columns have changed. floor is new."]
    asked = table.assign(floor=2)
    before, after = (np.array(answers(table_project, asked, run, "label")) for run in (1, 2))
    assert (before == after).mean() > alike


def test_a_plain_regression_keeps_its_answers_at_another_scale(tmp_path):
    table, project = samples.readings(0, 300), tmp_path / "a.convas"
    table[:100].to_csv(tmp_path / "data.csv", index=False)
    convas("new", project, "--data", tmp_path / "data.csv", "--target", "y", *PLAIN)
    convas("train", project, "--epochs", 3)
    start_on(project, table[100:].assign(x=table.x * 2 + 1, y=table.y * 3 + 5))
    before, after = (answers(project, table, run, "value") for run in (1, 2))
    assert after == pytest.approx(before, abs=1e-3)


def test_a_layer_that_starts_afresh_is_named(table_project):
    reply = start_on(table_project, samples.people().replace({"yes": "bought", "no": "declined"}))
    assert "No weights of run 0001 fit Ensemble head (layer 7)," in reply["remarks"][-1]
    first, second = (run.weights.read() for run in Runs.of(table_project).all())
    assert np.allclose(first["dense_2/0"], second["dense_2/0"], atol=1e-5)
    assert not np.allclose(first["ensemblehead_1/0"], second["ensemblehead_1/0"], atol=1e-2)
