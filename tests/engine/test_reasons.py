"""Reasons, importance and effects, on data whose effects are known."""

import itertools
import math
import shutil

import numpy as np
import pandas as pd
import pytest

from engine.cli.main import main
from engine.data.interface import Port
from engine.inference.model import Model
from engine.inference.shapley import EVALUATIONS, Paths
from engine.kinds.table.background import OTHER, category_shares, rounded_quantiles
from engine.runs.runs import Runs
from engine.worker import jobs
from tests import samples
from tests.helpers import ROOT, convas, do, refusal

KNOWN, EFFECTS = samples.known_effects()


def explained(model, path, *more):
    return convas("predict", model, path, "--explain", *more)["predictions"]


def effects_of(prediction):
    return {each["column"]: each["effect"] for each in prediction["reasons"]}


def total(prediction):
    return prediction["base"] + sum(effects_of(prediction).values())


def test_reasons_name_the_right_columns_and_signs(known_project):
    found = explained(known_project, known_project.with_name("few.csv"))
    effects = pd.DataFrame(map(effects_of, found))
    true = EFFECTS[:60].reindex(columns=effects.columns, fill_value=0)
    assert (effects - true).abs().mean().max() < 4
    assert (effects.abs().idxmax(axis=1) == true.abs().idxmax(axis=1)).mean() > 0.85
    assert ((np.sign(effects) == np.sign(true)) | (true.abs() < 8)).all(axis=None)
    for each in found:
        sizes = np.abs([*effects_of(each).values()])
        assert (np.diff(sizes) <= 0).all() and each["explained"] == "predicted y"
        assert total(each) == pytest.approx(each["value"], rel=1e-5)
        assert each["base"] == pytest.approx(500, abs=8)


def test_a_row_gets_the_same_reasons_in_a_file_from_an_export_and_in_the_form(
    known_project, tmp_path
):
    run = Runs.of(known_project).with_model()
    convas("export", known_project, exported := tmp_path / "m.onnx")
    for place in range(6):
        texts = do(jobs.ReadRow(project=known_project, part="validation", place=place)).texts
        row = int(texts["order_id"][1:])
        assert row == run.answers("validation").read()["rows"][place]
        rows = KNOWN.iloc[[*range(20), row]]
        rows.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
        [typed] = do(jobs.PredictRow(model=run.model_file, texts=texts, explain=True)).predictions
        in_file = explained(exported, tmp_path / "a.csv")[-1]
        assert effects_of(typed) == pytest.approx(effects_of(in_file), abs=1e-3)


def test_files_and_text_have_the_probabilities_and_the_reasons(table_project, tmp_path, capsys):
    rows = samples.people(9).astype({"age": object})
    rows.loc[8, "age"] = "old"
    rows.to_csv(source := tmp_path / "a.csv", index=False)
    convas("predict", table_project, source, "-o", output := tmp_path / "b.csv")
    released = [*rows, "label", "confidence", "familiar", "error", "note"]
    assert [*pd.read_csv(output)] == [*released, "probability_no", "probability_yes"]

    *found, failed = explained(table_project, source, "-o", output)
    positive = Model(Runs.of(table_project).with_model().model_file).task
    positive = positive.labels[positive.positive]
    assert failed["probabilities"] is None and failed["reasons"] == [] and failed["error"]
    for each in found:
        assert each["probabilities"][each["label"]] == each["confidence"]
        assert each["explained"] == f"probability of {positive}"
        assert total(each) == pytest.approx(each["probabilities"][positive], abs=1e-5)
    written = pd.read_csv(output)[:8]
    sums = written.base + written.filter(like="effect_").sum(axis=1)
    np.testing.assert_allclose(sums, written[f"probability_{positive}"], atol=1e-5)
    assert main(["predict", str(table_project), str(source), "--explain"]) == 0
    assert written.reasons[0] in capsys.readouterr().out


def test_a_column_named_like_a_formula_stays_text(known_project, tmp_path):
    explained(known_project, known_project.with_name("few.csv"), "-o", tmp_path / "b.csv")
    assert {each[:2] for each in pd.read_csv(tmp_path / "b.csv").reasons if "=" in each[:2]} == {
        "'="
    }


def test_among_several_classes_the_likeliest_is_explained(tmp_path):
    samples.people(90)[["age", "income", "city"]].to_csv(source := tmp_path / "a.csv", index=False)
    convas("new", tmp_path / "p", "--data", source, "--target", "city")
    convas("train", tmp_path / "p", "--epochs", 1)
    for each in explained(tmp_path / "p", source):
        assert each["explained"] == f"probability of {each['label']}"
        assert total(each) == pytest.approx(each["confidence"], abs=1e-5)


def test_released_models_are_explained_and_others_refused_by_name(tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "released" / "format1.zip", tmp_path)
    rows = tmp_path / "readings.csv"
    found = explained(tmp_path / "table.onnx", rows)
    assert effects_of(found[0]).keys() == {"x", "y", "colour"}
    assert total(found[0]) == pytest.approx(found[0]["probabilities"]["large"], abs=1e-5)
    assert explained(tmp_path / "table", rows, "--run", 1)[0]["reasons"]
    for model, words in ((tmp_path / "sales", "sales.convas cannot"), ("digits", "takes images")):
        assert words in refusal("predict", model, rows, "--explain")


def test_importance_has_margins_and_effects(known_project, capsys):
    facts = convas("evaluate", known_project, "--importance")
    rises, margins, effects = facts["importance"], facts["margins"], facts["effects"]
    for name, effect in EFFECTS.items():  # shuffling adds twice the effect's variance
        assert 0 < margins[name] < rises[name] / 2
        assert rises[name] == pytest.approx(2 * effect.var(), abs=2 * margins[name])
    for name, slope in (("up", 30), ("down", -20), ("noise", 0)):
        curve = effects[name]["curves"]["predicted y"]
        assert np.polyfit(effects[name]["values"], curve, 1)[0] == pytest.approx(slope, abs=3)
    assert effects["=plan"]["values"] == ["basic", "gold"] and not effects["=plan"]["ordered"]
    assert pd.to_datetime(effects["day"]["values"]).day_of_week.nunique() == 1
    assert (
        main(["evaluate", str(known_project), "--importance"]) == 0
        and "▁▂" in capsys.readouterr().out
    )


def number_ports(width):
    values = np.linspace(-1, 1, 33).tolist()
    return [
        Port(name=f"x{n}", input=f"x{n}", type="number", dtype="float64", background=values)
        for n in range(width)
    ]


def test_sampling_equals_the_definition_for_interactions_of_two():
    def measure(feed):
        a, b, c, _ = feed.values()
        return (a * b + b * np.abs(c) + a**3)[:, None]

    paths, row = Paths(number_ports(4), measure), {f"x{n}": np.array([n - 1.5]) for n in range(4)}
    exact = dict.fromkeys(row, 0.0)
    for order in itertools.permutations(row):
        mixed = dict(paths.starts)
        for name in order:
            before = measure(mixed).mean()
            mixed[name] = row[name].repeat(len(mixed[name]))
            exact[name] += (measure(mixed).mean() - before) / math.factorial(4)
    np.testing.assert_allclose(
        paths.shapley_values(row, np.zeros(1, int))[1][0], [*exact.values()], atol=1e-12
    )


@pytest.mark.parametrize("width", [1, 40, 400])
def test_any_width_keeps_to_its_budget(width):
    weights, evaluated = np.arange(width) - 3.0, []

    def measure(feed):
        evaluated.append(len(feed["x0"]))
        return np.stack([*feed.values()], axis=1) @ weights[:, None]

    values = np.random.default_rng(0).normal(size=(5, width))
    rows = {f"x{n}": values[:, n] for n in range(width)}
    effects = Paths(number_ports(width), measure).shapley_values(rows, np.zeros(5, int))[1]
    np.testing.assert_allclose(effects, values * weights, atol=1e-8)
    assert sum(evaluated) <= 5 * max(EVALUATIONS, 4 * width + 4)


def test_a_few_of_thousands_of_categories_stand_for_all():
    worth = {f"c{n}": each for n, each in enumerate(np.random.default_rng(0).normal(size=3000))}
    background = category_shares(np.array([*worth] * 2, object), worth)
    port = Port(name="c", input="c", type="category", dtype="object", background=background)
    paths = Paths([port, *number_ports(60)], lambda feed: np.array([[worth[c]] for c in feed["c"]]))
    assert abs(paths.measure(paths.starts).mean()) < 0.15


def test_a_background_is_only_a_summary():
    incomes = np.random.default_rng(0).lognormal(10, 1, 1000).round(2)
    summary = rounded_quantiles(np.append(incomes, [np.nan] * 100), are_dates=False)
    assert summary[-3:] == [None] * 3 and not {*summary} & {*incomes}
    np.testing.assert_allclose(
        summary[:30], np.quantile(incomes, np.arange(1, 60, 2) / 60), rtol=0.06
    )
    assert len(rounded_quantiles(incomes[:15], are_dates=False)) == 3
    assert {*rounded_quantiles(np.arange(99.0) % 3 / 2, are_dates=False)} == {0, 0.5, 1}
    at_nine = np.arange(0, 30_000, 7) + 0.38
    assert {round(each % 7, 2) for each in rounded_quantiles(at_nine, are_dates=True)} == {0.38}
    shares = category_shares(np.array(["a"] * 22 + [""] * 10 + ["Nakamura"], object), ["a"])
    assert shares == ["a"] * 22 + [""] * 10 + [OTHER]
