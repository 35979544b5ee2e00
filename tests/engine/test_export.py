"""Exported files, used as a user's own program would use them."""

import csv
import runpy
import subprocess
import sys

import cv2
import keras
import nbformat
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from engine.export.usage import snippet
from engine.onnx_tools.runner import run as run_onnx
from engine.onnx_tools.runner import session
from engine.onnx_tools.tensor_names import FEATURES, PACKED
from engine.project.graph import trace
from engine.runs.runs import Runs
from engine.sources.reading import load
from engine.training import converter
from tests import samples
from tests.helpers import ROOT, convas, plain_onnx, refusal


def exported(project, name, *options):
    convas("export", project, project.with_name(name), *options)
    return project.with_name(name)


def trained(folder, source, *options, epochs=None):
    convas("new", project := folder / "p.convas", "--data", source, *options)
    convas("train", project, *(["--epochs", epochs] if epochs else []))
    return project


def features(project):
    graph = trace(Runs.of(project).with_model().document())
    dataset = load(graph.document.data).for_network(graph)
    feed = next(dataset.samples.inputs.raw(np.arange(len(dataset.samples))))
    return run_onnx(session(dataset.preparation.model), feed)[PACKED if graph.embeds else FEATURES]


def test_digits_at_any_size_and_in_either_ink(digit_project):
    model, metadata = plain_onnx(exported(digit_project, "a.onnx"))
    x, y = samples.starter(100)
    probabilities, familiar = model.run(None, {"image": x[..., None]})
    large = np.repeat(255 - np.kron(x, np.ones((3, 3), np.uint8))[..., None], 3, axis=3)
    assert (
        metadata["labels"] == [*"0123456789"]
        and (probabilities.argmax(1) == y).mean() > 0.85
        and familiar.mean() > 0.9
    )
    assert (model.run(None, {"image": large})[0].argmax(1) == probabilities.argmax(1)).mean() > 0.95
    noise = np.random.default_rng(0).integers(0, 256, (20, 28, 28, 1), np.uint8)
    assert not model.run(["familiar"], {"image": noise})[0].any()


def test_a_table_model_takes_raw_columns(table_project, people_file):
    model, metadata = plain_onnx(exported(table_project, "a.onnx"))
    frame = pd.read_csv(people_file)
    feed = {
        "joined": frame.joined.to_numpy("datetime64[D]").astype(float),
        "city": frame.city.to_numpy(object),
        "age": frame.age.to_numpy("float32"),
        "income": frame.income.to_numpy("float32"),
    }
    probabilities, ours = (
        model.run(None, feed)[0],
        convas("predict", table_project, people_file)["predictions"],
    )
    assert [each["input"] for each in metadata["inputs"]] == ["joined", "age", "income", "city"]
    assert [metadata["labels"][i] for i in probabilities.argmax(1)] == [
        each["label"] for each in ours
    ]
    np.testing.assert_allclose(
        probabilities.max(1), [each["confidence"] for each in ours], rtol=1e-5
    )
    assert np.isfinite(
        model.run(None, feed | {"city": np.array(["Atlantis", ""] * 200, object)})[0]
    ).all()
    scores = convas("evaluate", table_project)
    assert scores["metrics"]["accuracy"] > scores["baselines"]["majority"]["accuracy"] + 0.2
    assert scores["baselines"]["linear"]["accuracy"] > 0.8


def test_a_photo_model_agrees_on_files_of_any_size(tmp_path):
    folder = samples.photos(tmp_path / "photos")
    project = trained(tmp_path, folder, "--from-scratch", "--set", "data.images.size=16", epochs=25)
    model, metadata = plain_onnx(exported(project, "a.onnx"))
    for each in convas("predict", project, folder)["predictions"]:
        probabilities = model.run(
            None, {"image": np.asarray(Image.open(folder / each["file"]))[None]}
        )[0][0]
        assert (
            metadata["labels"][probabilities.argmax()]
            == each["label"]
            == each["file"].split("/")[0]
        )
        assert probabilities.max() == pytest.approx(each["confidence"], abs=1e-5)


def test_a_series_model(tmp_path):
    project = trained(tmp_path, path := samples.waves(tmp_path / "waves.txt"), epochs=30)
    rows = np.loadtxt(path)
    labels = (
        plain_onnx(exported(project, "a.onnx"))[0]
        .run(None, {"series": rows[:, 1:, None].astype("float32")})[0]
        .argmax(1)
        + 1
    )
    np.savetxt(tmp_path / "unlabelled.txt", rows[:, 1:])
    assert (
        [
            int(each["label"])
            for each in convas("predict", project, tmp_path / "unlabelled.txt")["predictions"]
        ]
        == [*labels]
        == [*rows[:, 0]]
    )


def test_a_forecast_is_in_the_users_units_and_beats_the_last_value(tmp_path):
    project = trained(tmp_path, path := samples.seasons(tmp_path / "sales.csv"))
    window = pd.read_csv(path).sales.to_numpy("float32")[None, -30:, None]
    value = plain_onnx(exported(project, "a.onnx"))[0].run(["prediction"], {"series": window})[0][0]
    assert value == pytest.approx(convas("predict", project, path)["predictions"][-1]["value"])
    assert value == pytest.approx(100 + 30 * np.sin(400 * 2 * np.pi / 7), abs=10)
    scores = convas("evaluate", project)
    assert scores["metrics"]["mae"] < scores["baselines"]["last value"]["mae"] / 2


def test_a_denoiser_gives_pixels(digits_file, tmp_path):
    project = trained(
        tmp_path, digits_file, "--template", "denoiser", "--set", "training.batch_size=8", epochs=4
    )
    scores, clean = convas("evaluate", project), samples.starter(3)[0][..., None]
    assert scores["metrics"]["rmse"] < scores["baselines"]["unchanged"]["rmse"]
    assert (
        np.abs(
            plain_onnx(exported(project, "a.onnx"))[0].run(None, {"image": clean})[0] - clean
        ).mean()
        < 25
    )


def test_an_anomaly_model_and_its_threshold(tmp_path):
    along = np.random.default_rng(0).normal(size=500)
    pd.DataFrame({"a": along, "b": 2 * along + 5, "score": -along}).to_csv(
        tmp_path / "a.csv", index=False
    )
    project = trained(tmp_path, tmp_path / "a.csv", "--task", "anomaly")
    feed = {
        name: np.array(values, "float32")
        for name, values in {"a": [0, 1], "b": [5, 1], "input_score": [0, 3]}.items()
    }
    model, metadata = plain_onnx(exported(project, "a.onnx"))
    score, anomalous = model.run(["score", "anomalous"], feed)
    assert anomalous.tolist() == [False, True] and score[0] < metadata["threshold"] < score[1]
    convas("evaluate", project, "--threshold", 1000)
    assert not plain_onnx(exported(project, "a.onnx"))[0].run(["anomalous"], feed)[0].any()


def test_a_threshold_changes_labels_and_is_recorded(table_project, people_file):
    before = convas("evaluate", table_project, "--part", "training")["metrics"]
    after = convas("evaluate", table_project, "--part", "training", "--threshold", 0.02)["metrics"]
    assert after["recall"] > before["recall"] and after["precision"] < before["precision"]
    assert plain_onnx(exported(table_project, "a.onnx"))[1]["threshold"] == 0.02


def test_a_mismatch_writes_nothing_and_names_the_layer(digit_project, monkeypatch):
    def wrongly(network, convert=converter.converted):
        weights = network.weights()
        network.set_weights(weights | {"conv2d_2/1": weights["conv2d_2/1"] + 1})
        converted = convert(network)
        network.set_weights(weights)
        return converted

    earlier = exported(digit_project, "a.onnx").read_bytes()
    Runs.of(digit_project).with_model().model_file.unlink()
    monkeypatch.setattr(converter, "converted", wrongly)
    assert "Conv2D (layer 3)" in refusal("export", digit_project, digit_project.with_name("a.onnx"))
    assert digit_project.with_name("a.onnx").read_bytes() == earlier


def test_the_keras_file_and_the_bare_network_in_opencv_agree(digit_project):
    prepared = features(digit_project)[:4]
    expected = keras.saving.load_model(exported(digit_project, "a.keras")).predict(
        prepared, verbose=0
    )
    network = cv2.dnn.readNetFromONNX(
        str(exported(digit_project, "a.onnx", "--network-only", "--batch", 4))
    )
    network.setInput(prepared)
    np.testing.assert_allclose(network.forward(), expected, atol=1e-5)


def test_int8_is_smaller_and_mostly_agrees(digit_project):
    full, small = exported(digit_project, "a.onnx"), exported(digit_project, "b.onnx", "--int8")
    labels = [
        plain_onnx(each)[0].run(None, {"image": samples.starter(200)[0][..., None]})[0].argmax(1)
        for each in (full, small)
    ]
    assert (
        small.stat().st_size < full.stat().st_size - 100_000
        and (labels[0] == labels[1]).mean() > 0.97
    )


@pytest.mark.parametrize("name", ["digit_project", "table_project"])
def test_the_script_prepares_and_scores_as_the_app(name, request):
    project = request.getfixturevalue(name)
    script = exported(project, "train.py")
    ran = runpy.run_path(str(script))
    assert "convas" not in script.read_text(
        encoding="utf-8"
    ).lower() and "engine" not in script.read_text(encoding="utf-8")
    np.testing.assert_allclose(ran["x"], features(project), atol=1e-4)
    assert ran["scores"]["accuracy"] == pytest.approx(
        convas("evaluate", project)["metrics"]["accuracy"], abs=0.11
    )


def test_a_script_with_branches_runs(digits_file, tmp_path):
    project = trained(tmp_path, digits_file, "--template", "residual", epochs=1)
    assert runpy.run_path(str(exported(project, "a.py")))["model"].count_params() == 28_602


def test_the_notebook_runs(tmp_path, people_file, monkeypatch):
    project = trained(tmp_path, people_file, "--target", "age", epochs=1)
    notebook, names = nbformat.read(exported(project, "a.ipynb"), 4), {}
    nbformat.validate(notebook)
    monkeypatch.chdir(tmp_path)
    for cell in (each for each in notebook.cells if each.cell_type == "code"):
        exec(cell.source, names)
    np.testing.assert_allclose(names["x"], features(project), atol=1e-4)
    assert 0 < names["scores"]["mae"] < 2


@pytest.mark.parametrize("name", ["digit_project", "table_project"])
def test_the_lines_to_copy_run(name, request, monkeypatch, capsys):
    project = request.getfixturevalue(name)
    monkeypatch.chdir(project.parent)
    Image.fromarray(samples.starter(1)[0][0]).save("image.png")
    interface = Runs.of(project).with_model().interface.read()
    exec(snippet(interface, exported(project, "it's.onnx").name), {})
    assert capsys.readouterr().out.split()[0] in interface.labels


def test_users_text_stays_text_in_every_output(tmp_path):
    nasty = ['=cmd|"x"', "<script>é'</script>"]
    frame = samples.people(80)[["age", "city", "bought"]].replace(
        {"bought": dict(zip(["yes", "no"], nasty, strict=True))}
    )
    frame.rename(columns={"age": '"""); import os #<b>', "city": "=1+1"}).to_csv(
        tmp_path / "a.csv", index=False
    )
    project = trained(tmp_path, tmp_path / "a.csv", epochs=1)
    assert set(plain_onnx(exported(project, "a.onnx"))[1]["labels"]) == set(nasty)
    assert "<script>" not in exported(project, "a.html").read_text(encoding="utf-8") + exported(
        project, "a.md"
    ).read_text(encoding="utf-8")
    assert set(runpy.run_path(str(exported(project, "a.py")))["classes"]) == set(nasty)
    convas("predict", project, tmp_path / "a.csv", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as written:
        assert not any(cell.startswith("=") for row in csv.reader(written) for cell in row)


def test_bulk_prediction_matches_columns_by_name_and_goes_on_after_a_bad_row(
    table_project, people_file, tmp_path, monkeypatch
):
    expected = [
        each["label"] for each in convas("predict", table_project, people_file)["predictions"]
    ]
    frame = (
        pd.read_csv(people_file)
        .drop(columns="bought")
        .iloc[:, ::-1]
        .rename(columns=str.upper)
        .astype({"AGE": object})
    )
    frame.loc[3, "AGE"] = "old"
    frame.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    monkeypatch.setattr("engine.inference.tables.CELLS_AT_ONCE", 100)
    convas("predict", table_project, tmp_path / "new.csv", "--output", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert list(written)[:6] == list(frame) and "old" in written.error[3]
    assert written.label.drop(3).tolist() == expected[:3] + expected[4:]
    frame.drop(columns="CITY").to_csv(tmp_path / "new.csv", index=False)
    assert "lacks the column city" in refusal(
        "predict", table_project, tmp_path / "new.csv", "-o", tmp_path / "out.csv"
    )
    assert len(pd.read_csv(tmp_path / "out.csv")) == 400


def test_prediction_and_evaluation_never_import_tensorflow(table_project, people_file):
    code = f"""
import sys
from engine.cli.main import main
main({["predict", str(table_project), str(people_file)]})
main({["evaluate", str(table_project)]})
print([name for name in ("tensorflow", "keras", "PySide6") if name in sys.modules])
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert (done.stderr, done.stdout.splitlines()[-1]) == ("Predicting with run 0001.\n", "[]")


def test_changed_data_is_not_scored_as_if_it_were_held_out(tmp_path):
    samples.people(80).to_csv(path := tmp_path / "a.csv", index=False)
    project = trained(tmp_path, path, epochs=1)
    path.rename(moved := tmp_path / "moved.csv")
    assert "no data at" in refusal("evaluate", project)
    convas("set", project, f"data.source={moved}")
    assert convas("evaluate", project, "--part", "training")["samples"] == 64
    samples.people(90).to_csv(moved, index=False)
    assert "data has changed" in refusal("evaluate", project)
