import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from engine.results.significance import mcnemar
from engine.runs.runs import Runs
from engine.tasks import TASKS
from engine.tasks.metrics import Scored, accuracy_interval
from tests.helpers import convas, duplicate_runs, refusal


def task_of(task, labels=()):
    return TASKS[task](labels)


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_classification_metrics_agree_with_scikit_learn(classes):
    rng = np.random.default_rng(classes)
    true = rng.integers(0, classes, 300)
    votes = rng.integers(1, 6, (300, classes)) + 2 * np.eye(classes)[true]  # with many ties
    probabilities = votes / votes.sum(1, keepdims=True)
    scored, best = (
        Scored(
            task_of("classification", [*map(str, range(classes))]),
            {"probabilities": probabilities},
            true,
        ),
        probabilities.argmax(1),
    )
    three = metrics.precision_recall_fscore_support(
        true, best, average="binary" if classes == 2 else "macro"
    )[:3]
    assert scored.metrics() == pytest.approx(
        {
            "loss": metrics.log_loss(true, probabilities),
            "accuracy": metrics.accuracy_score(true, best),
            **dict(zip(("precision", "recall", "f1"), three, strict=True)),
            "auc": metrics.roc_auc_score(
                true, probabilities[:, 1] if classes == 2 else probabilities, multi_class="ovr"
            ),
        }
    )
    np.testing.assert_array_equal(scored.confusion(), metrics.confusion_matrix(true, best))


def test_regression_metrics_agree_with_scikit_learn():
    true, predicted = np.random.default_rng(0).normal(size=(2, 50))
    ours = Scored(task_of("regression"), {"prediction": predicted}, true).metrics()
    theirs = [metrics.mean_absolute_error, metrics.root_mean_squared_error, metrics.r2_score]
    assert [ours["mae"], ours["rmse"], ours["r2"]] == pytest.approx(
        [each(true, predicted) for each in theirs]
    )


def test_intervals_and_paired_tests_agree_with_scipy():
    assert accuracy_interval(0.9, 50) == pytest.approx(
        tuple(stats.binomtest(45, 50).proportion_ci(method="wilson")), abs=1e-6
    )
    for wins, losses in ((3, 12), (7, 7), (580, 500)):
        assert mcnemar(wins, losses) == pytest.approx(
            stats.binomtest(wins, wins + losses).pvalue, rel=0.01
        )


def test_importance_finds_the_columns_that_matter(table_project):
    rises = convas("evaluate", table_project, "--importance")["importance"]
    assert next(iter(rises)) == "age" and rises["joined"] < rises["income"]


def test_a_damaged_run_affects_no_other(table_project):
    runs = Runs.of(table_project)
    duplicate_runs(runs)
    (runs.get("2").folder / "run.json").write_text("{")
    assert convas("evaluate", table_project)["run"] == "0001"
    assert "Run 0002 is damaged" in refusal("evaluate", table_project, "--run", 2)


def test_the_report_stands_alone(digit_project):
    convas("export", digit_project, report := digit_project.with_name("a.html"))
    text = report.read_text(encoding="utf-8")
    assert text.count("<svg") == 3 and "Baseline: majority" in text
    assert not any(each in text for each in ("http", "src=", "href=", str(digit_project.parent)))
