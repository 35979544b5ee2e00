"""The suggested network beside CatBoost with its defaults, which is installed apart from Convas.

The error is 1 - AUC, log loss or RMSE, on the test set of three splits. CatBoost learns from the
training and the validation set, since its defaults need no validation.
"""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

from benchmarks.common import DATA, SCRATCH, convas, new, report, run_chosen
from engine.data.dataset import Dataset
from engine.inference.model import Model
from engine.onnx_tools.runner import concatenate
from engine.project.data import Data, Split
from engine.results.evaluation import answered
from engine.runs.runs import Runs
from engine.sources.reading import load

TUNED_ON = {
    "adult": "income",
    "phoneme": "Class",
    "letter": "letter",
    "california_housing": "median_house_value",
    "bike_sharing": "cnt",
}
HELD_BACK = {
    "bank_marketing": "term deposit",
    "spambase": "class",
    "segment": "class",
    "house_sales": "price",
    "concrete": "strength",
}
SEEDS = (0, 1, 2)
KEPT = Path(os.environ.get("CONVAS_CATBOOST_ERRORS", SCRATCH))
"""A folder that keeps CatBoost's errors for the next time."""


def splits(name: str, target: str) -> Iterator[Data]:
    source = str(DATA / "tables" / f"{name}.csv.gz")
    return (Data(source=source, target=target, split=Split(seed=seed)) for seed in SEEDS)


def catboost_error(dataset: Dataset) -> float:
    kept = KEPT / f"catboost-{dataset.identity}.txt"
    if kept.exists():
        return float(kept.read_text(encoding="utf-8"))
    from catboost import CatBoostClassifier, CatBoostRegressor

    x = pd.DataFrame(concatenate([*dataset.feeds(np.arange(len(dataset.samples)))]))
    y, classes = np.asarray(dataset.samples.targets), len(dataset.signature.classes)
    learned, test = np.concatenate(dataset.sets[:2]), dataset.sets.test
    categories = [each.input for each in dataset.interface.ports if each.type == "category"]
    kind = CatBoostClassifier if classes else CatBoostRegressor
    model = kind(cat_features=categories, verbose=False, allow_writing_files=False)
    model.fit(x.iloc[learned], y[learned])
    if classes == 2:
        error = 1 - roc_auc_score(y[test], model.predict_proba(x.iloc[test])[:, 1])
    elif classes:
        error = log_loss(y[test], model.predict_proba(x.iloc[test]), labels=range(classes))
    else:
        error = root_mean_squared_error(y[test], model.predict(x.iloc[test]))
    kept.write_text(str(error), encoding="utf-8")
    return float(error)


def compare(tables: dict[str, str]) -> None:
    ratios = []
    for name, target in tables.items():
        errors, seconds, coverage = [], [], []
        for data in splits(name, target):
            asked = ("--data", data.source, "--target", target)
            project = new(f"{name}-{data.split.seed}", *asked, data__split__seed=data.split.seed)
            seconds.append(convas("train", project).seconds)
            run, dataset = Runs.of(project).get("1"), load(data)
            scores = answered(Model(run.model_file), dataset, dataset.sets.test)[0].metrics()
            classes = len(dataset.signature.classes)
            error = 1 - scores["auc"] if classes == 2 else scores["loss" if classes else "rmse"]
            errors.append((error, catboost_error(dataset)))
            coverage += [] if classes else [f"{scores['coverage']:.0%}"]
        ours, theirs = map(mean, zip(*errors, strict=True))
        ratios.append(ours / theirs)
        report(name, f"{ratios[-1]:.3f}: {ours:.5g} against {theirs:.5g}", "1.10")
        report("  the slowest train command", f"{max(seconds):.0f} s", "60 s")
        if coverage:
            report("  the interval covers", ", ".join(coverage), "75 to 85%")
    report("geometric mean", f"{geometric_mean(ratios):.3f}", "0.90 over both halves")


if __name__ == "__main__":
    run_chosen({"tuned_on": partial(compare, TUNED_ON), "held_back": partial(compare, HELD_BACK)})
