"""Thresholds from costs, prediction intervals, boosted trees and the report's summary."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from engine.onnx_tools import runner
from engine.onnx_tools.builder import Builder
from engine.project import file
from engine.results import trees
from engine.results.stored import stored_answers, summarised
from engine.results.verdict import Verdict
from engine.runs.records import Evaluation
from engine.runs.runs import Runs
from engine.tasks import TASKS, intervals
from engine.tasks.metrics import Scored
from engine.tasks.thresholds import cheapest
from tests.helpers import convas, plain_onnx, refusal


def prices(size, seed):
    """Errors grow with the price, and reach further up than down."""
    rng = np.random.default_rng(seed)
    expected = rng.uniform(1, 100, size)
    return expected, expected * rng.lognormal(0, 0.5, size)


def ends(interval, values):
    g = Builder("answer")
    interval.add_outputs(g, g.input("value", np.float32, ["batch"]))
    return runner.run(runner.session(g.model()), {"value": np.float32(values)}).values()


@pytest.fixture(scope="module")
def _shop(tmp_path_factory):
    """The price depends on a shop, and on a column that is named as an interval's end.

    The network has learned too little to keep up with trees.
    """
    folder, rng = tmp_path_factory.mktemp("shop"), np.random.default_rng(1)
    size, price = prices(2600, 0)
    shop = rng.choice(["north", "south", "west"], len(size))
    table = pd.DataFrame({"low": size, "shop": shop, "price": price * (1 + 2 * (shop == "west"))})
    table[:2000].to_csv(folder / "data.csv", index=False)
    table[2000:].to_csv(folder / "later.csv", index=False)
    project, share = folder / "R&D prices.convas", "data.split.validation=0.25"
    convas("new", project, "--data", folder / "data.csv", "--target", "price", "--set", share)
    convas("train", project, "--epochs", 1, "--set", "training.learning_rate=0.0002")
    return project


@pytest.fixture
def shop(_shop, tmp_path):
    return shutil.copytree(_shop.parent, tmp_path / "shop") / _shop.name


# Thresholds


def two_classes(scores, true, threshold=0.5):
    task = TASKS["classification"](("no", "yes"), 1, threshold)
    return Scored(task, {"probabilities": np.float32([1 - scores, scores]).T}, np.asarray(true))


@pytest.mark.parametrize("costs", [(1, 1), (1, 9), (5, 1), (1, 1e6), (1e6, 1)])
def test_no_threshold_is_cheaper_than_the_cheapest(costs):
    rng = np.random.default_rng(0)
    scores = rng.beta(1, 2, 300).round(2)  # with ties
    true = (rng.random(300) < scores).astype(int)
    found = cheapest(two_classes(scores, true), costs)
    totals = [
        two_classes(scores, true, each).counts().cost(costs)
        for each in (found, *np.linspace(0, 1, 201).tolist())
    ]
    assert totals[0] == min(totals) and 0 <= found <= 1


def test_where_the_samples_leave_the_choice_open_the_costs_decide():
    scores = np.array([0.01, 0.02, 0.98, 0.99])
    assert cheapest(two_classes(scores, [0, 0, 1, 1]), (1, 3)) == 0.25
    assert cheapest(two_classes(scores, [0, 0, 0, 0]), (1, 3)) == 0.25


def test_costs_choose_on_validation_data_and_again_for_each_run(table_project):
    def cheapest_on(part):
        return cheapest(stored_answers(Runs.of(table_project).with_model(), part), (1, 8))

    scored = convas("evaluate", table_project, "--costs", 1, 8)
    assert scored["threshold"] == cheapest_on("validation") != cheapest_on("test")
    flagged, caught, positives = scored["counts"].values()
    total = flagged - caught + 8 * (positives - caught)
    assert scored["metrics"]["cost"] == pytest.approx(total / scored["samples"])
    data = file.load(table_project).data
    assert (data.threshold, data.costs, scored["outdated"]) == (None, (1, 8), "")

    weighted = "training.class_weights=balanced"
    assert "cost" in convas("train", table_project, "--epochs", 1, "--set", weighted)["verdict"]
    model = Runs.of(table_project).with_model().model_file
    assert plain_onnx(model)[1]["threshold"] == cheapest_on("validation") != scored["threshold"]

    convas("set", table_project, "data.costs=[1,2]")
    assert "costs of the errors have changed" in convas("evaluate", table_project)["outdated"]
    convas("set", table_project, "data.positive=no")
    assert file.load(table_project).data.costs is None
    assert "above 0" in refusal("evaluate", table_project, "--costs", 0, 1)


def test_without_validation_the_costs_alone_choose(table_project):
    convas("set", table_project, "data.costs=[1,3]", "data.split.validation=0")
    convas("train", table_project, "--epochs", 1)
    assert convas("evaluate", table_project)["threshold"] == 0.25
    assert "no validation set" in refusal("evaluate", table_project, "--costs", 1, 2)


# Intervals


@pytest.mark.parametrize(("size", "noise"), [(15, 0.11), (100, 0.045)])
def test_an_interval_covers_its_share_even_of_an_overfitted_model(size, noise):
    (values, true), coverages = prices(2000, 0), []
    for seed in range(1, 101):
        seen, learned = prices(8 * size, -seed % 1000)
        training = seen, seen + (learned - seen) / 5
        below, above = intervals.calibrated(training, prices(size, seed), True).margins_at(values)
        coverages.append(np.mean((values - below <= true) & (true <= values + above)))
    assert np.mean(coverages) == pytest.approx(0.8, abs=0.02) and np.std(coverages) < noise


def test_an_interval_follows_the_errors_and_stops_at_zero():
    interval = intervals.calibrated(prices(4000, 0), prices(1000, 1), True)
    values = np.array([-5, 10, 90, 300])
    low, high = ends(interval, values)
    assert low[0] == 0 < high[0]
    np.testing.assert_allclose(low[1:] / values[1:], np.exp(-0.64), rtol=0.15)
    np.testing.assert_allclose(high[1:] / values[1:], np.exp(0.64), rtol=0.15)


def test_an_interval_survives_constant_answers_and_needs_ten_samples():
    constant = np.zeros(200), np.linspace(-1, 1, 200)
    low, high = ends(intervals.calibrated(constant, constant, False), [0])
    assert (low[0], high[0]) == pytest.approx((-0.8, 0.8), abs=0.02)
    perfect = np.arange(200.0), np.arange(200.0)
    assert np.allclose([*ends(intervals.calibrated(perfect, perfect, True), [7])], 7)
    assert intervals.calibrated(prices(200, 0), prices(9, 1), True) is None


def test_the_interval_is_in_the_file_the_predictions_and_the_scores(shop):
    later, session = (
        shop.with_name("later.csv"),
        plain_onnx(Runs.of(shop).with_model().model_file)[0],
    )
    assert [each.name for each in session.get_outputs()][1:] == [intervals.LOW, intervals.HIGH]
    assert session.get_inputs()[0].name == "low"
    answers = pd.DataFrame(
        convas("predict", shop, later, "-o", shop.with_name("a.csv"))["predictions"]
    )
    written = pd.read_csv(shop.with_name("a.csv"))
    added = ["predicted_price", "error", "note", "predicted_price_low", "predicted_price_high"]
    assert [*written][3:] == added and answers.low.min() >= 0
    coverage = written.price.between(answers.low, answers.high).mean()
    assert 0.75 < coverage < 0.85
    assert convas("evaluate", shop, "--on", later)["metrics"]["coverage"] == pytest.approx(coverage)


def test_without_validation_there_is_no_interval_and_the_scores_say_so(shop):
    convas("train", shop, "--epochs", 1, "--set", "data.split.validation=0")
    scored = convas("evaluate", shop)
    assert "coverage" not in scored["metrics"] and "no 80% interval" in scored["notes"][-1]
    assert [*convas("predict", shop, shop.with_name("later.csv"))["predictions"][0]] == ["value"]


# Boosted trees


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_the_stored_trees_answer_as_scikit_learn_does(classes):
    rng = np.random.default_rng(0)
    features = np.column_stack([rng.integers(0, 40, 900), rng.normal(size=(900, 2))])
    targets = rng.normal(size=40)[features[:, 0].astype(int)] + features[:, 1]
    features[rng.random(features.shape) < 0.1] = np.nan
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    if classes:  # of four, one has no samples
        targets = np.where(targets > 0, classes - 1, (targets < -1) & (classes > 2))
    booster = kind(max_iter=4, categorical_features=[0])
    with trees.threadpoolctl.threadpool_limits(1, "openmp"):
        booster.fit(features, targets)
        expected = booster.predict_proba(features) if classes else booster.predict(features)
    sums = trees.sums_of(trees.as_arrays(booster, classes), features)
    if classes:
        answers = TASKS["classification"]().linear_answers(sums)["probabilities"]
        np.testing.assert_allclose(answers[:, booster.classes_], expected)
    else:
        np.testing.assert_allclose(sums[:, 0], expected)


def test_the_trees_work_is_bounded():
    assert trees.Plan.of(10_000_000, 20, 2).rows == trees.MOST_ROWS
    assert trees.Plan.of(20_000, 16, 26).rounds < trees.Plan.of(20_000, 16, 2).rounds
    for columns, classes in ((20_000, 2), (10, 2000)):
        assert trees.Plan.of(50_000, columns, classes).rounds < trees.FEWEST_ROUNDS


def test_trees_hold_nothing_back_win_plainly_and_outlast_the_data(shop):
    run, later = Runs.of(shop).with_model(), shop.with_name("later.csv")
    convas("export", shop, shop.with_name("model.onnx"))
    assert not run.trees.exists and run.evaluation("validation").read().awaits_trees
    scored = convas("evaluate", shop, "--on", later)
    assert scored["baselines"]["trees"]["r2"] > 0.5 and scored["standing"] == "behind"
    validation = run.evaluation("validation").read()
    assert "trees" in validation.baselines and not validation.awaits_trees
    convas("export", shop, shop.with_name("card.md"))
    assert "Boosted trees win." in shop.with_name("card.md").read_text(encoding="utf-8")
    shop.with_name("data.csv").unlink()
    assert convas("evaluate", shop, "--on", later)["baselines"] == scored["baselines"]


def test_a_lead_in_r2_says_so_when_the_trees_are_closer_on_average():
    true = np.arange(100.0)
    answers = {"prediction": true + 1, "baseline/trees/prediction": true + 20 * (true == 0)}
    scored = summarised(Evaluation(part="test"), Scored(TASKS["regression"](), answers, true))
    verdict = Verdict(None, scored)
    assert verdict.outcome == "ahead" and not verdict.is_good
    assert "But its MAE is 1, against 0.2 for boosted trees." in verdict.text


# The report


def test_the_report_opens_with_a_summary_under_the_projects_name(shop):
    scored = convas("evaluate", shop)
    convas("export", shop, shop.with_name("report.html"))
    summary = shop.with_name("report.html").read_text(encoding="utf-8").split("<h2>Scores")[0]
    for words in (
        "<h1>R&amp;D prices</h1>",
        "price, from 2 columns: low and shop.",
        "1,300 of the 2,000 rows of data.csv",
        "the test set, 200 rows",
        f"It is off by {scored['metrics']['mae']:.3g} on average",
        "beaten by boosted trees",
    ):
        assert words in summary
