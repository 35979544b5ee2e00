"""Every kind of data with every task that it declares, from a file to the exported file's answer."""

import contextlib
import io
import runpy

import numpy as np
import pandas as pd
import pytest

from engine.export.usage import snippet
from engine.inference.model import Model
from engine.kinds import KINDS
from engine.runs.runs import Runs
from engine.sources.reading import load
from engine.tasks import TASKS
from tests import samples
from tests.helpers import convas, refusal

PAIRS = [(kind, task) for kind in KINDS for task in KINDS[kind].tasks]


def images(folder, task):
    x, y = samples.starter(80)
    np.savez(folder / "data.npz", x=x, y=y % 2 if task.target_type != "number" else y / 3)
    return folder / "data.npz"


def series(folder, task):
    if task.in_time:
        return samples.seasons(folder / "data.csv", 120)
    return samples.waves(folder / "data.txt")


def table(folder, task):
    rows = samples.readings(0, 120)
    rows = rows[["colour", "x", "y"]] if task.target_type == "number" else rows
    rows.rename(columns={rows.columns[-1]: "target"}).to_csv(folder / "data.csv", index=False)
    return folder / "data.csv"


FILES = {"images": images, "series": series, "table": table}
"""A new kind adds its own."""


@pytest.mark.parametrize(("kind", "task_name"), PAIRS)
def test_from_a_file_to_the_exported_answer(kind, task_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = FILES[kind](tmp_path, TASKS[task_name])
    described = convas("data", source, "--task", task_name)
    assert (described["kind"], described["task"]) == (kind, task_name)
    assert not convas("new", "a", "--data", source, "--task", task_name)["problems"]
    assert convas("train", "a", "--epochs", 1)["status"] == "finished"
    scored = convas("evaluate", "a")
    assert scored["baselines"] and TASKS[task_name].metric in scored["metrics"]
    assert convas("evaluate", "a", "--on", source)["samples"] < described["samples"]
    for suffix in ("onnx", "html", "md", "py"):
        convas("export", "a", f"model.{suffix}")
    compile((tmp_path / "model.py").read_text(encoding="utf-8"), "model.py", "exec")

    model, run = Model(tmp_path / "model.onnx"), Runs.of(tmp_path / "a.convas").with_model()
    assert [each.name for each in model.runner.get_outputs()] == [*model.task.ports()]
    dataset = load(run.document().data)
    direct = [
        each for feed in dataset.feeds(dataset.sets.training[:5]) for each in model.predict(feed)
    ]
    predicted = convas("predict", "model.onnx", source)["predictions"]
    for row, expected in zip(dataset.sets.training, direct, strict=False):
        probabilities = expected.pop("probabilities", {})
        assert predicted[row].get("probabilities", {}) == pytest.approx(probabilities, abs=1e-4)
        assert (*probabilities,) == model.classes
        assert expected.keys() == model.task.headings().keys()
        for key, value in expected.items():
            assert np.array_equal(predicted[row][key], value) or np.allclose(
                predicted[row][key], value, atol=1e-4
            )
        assert any(model.task.in_words(expected, drawn=False))
    convas("predict", "model.onnx", source, "-o", "answers.csv")
    assert {*model.task.headings().values()} <= {*pd.read_csv("answers.csv")}
    if KINDS[kind].has_columns:
        first = convas("predict", "model.onnx", source, "--explain")["predictions"][0]
        total = first["base"] + sum(each["effect"] for each in first["reasons"])
        answers = first.get("probabilities", {"": first.get("value")}).values()
        assert pytest.approx(total, abs=1e-3) in answers
    else:
        assert "model.onnx cannot be explained" in refusal(
            "predict", "model.onnx", source, "--explain"
        )

    samples.photos(tmp_path / "photos", 2).joinpath("rød", "1.png").rename("image.png")
    (tmp_path / "use.py").write_text(snippet(run.interface.read(), "model.onnx"), encoding="utf-8")
    with contextlib.redirect_stdout(printed := io.StringIO()):
        runpy.run_path("use.py")
    assert printed.getvalue().strip()


@pytest.mark.parametrize(
    ("kind", "task_name"), [(k, t) for k in KINDS for t in TASKS if (k, t) not in PAIRS]
)
def test_any_other_pair_is_refused_or_read_as_another_kind(kind, task_name, tmp_path):
    source = FILES[kind](tmp_path, TASKS[task_name])
    if TASKS[task_name].in_time and kind == "table":  # its rows become windows
        assert convas("data", source, "--task", task_name)["kind"] == "series"
    else:
        assert task_name in refusal("data", source, "--task", task_name).lower()
