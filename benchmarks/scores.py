"""What the suggested network scores on real data, with nothing set but the target.

With VALIDATION=1 it scores the validation set instead, which is what rules are settled on.
"""

import io
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression

from benchmarks.common import DATA, SCRATCH, report, run_chosen
from engine.cli.main import main
from engine.onnx_tools.runner import concatenate, run, session
from engine.onnx_tools.tensor_names import FEATURES
from engine.project import file
from engine.sources.reading import load

PART = "validation" if os.environ.get("VALIDATION") else "test"
PROJECT = SCRATCH / "scores.convas"


def convas(*arguments: object) -> Any:
    """In this process, so that Keras is loaded once."""
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()):
        main([*map(str, arguments), "--json"])
    return json.loads(output.getvalue())


def score(source: Path, *options: object, seed: int = 0) -> Any:
    convas(
        "new", PROJECT, "--force", "--data", source, "--set", f"data.split.seed={seed}", *options
    )
    seconds = convas("train", PROJECT)["seconds"]
    return convas("evaluate", PROJECT, "--part", PART) | {"seconds": seconds}


def beside_reference(name: str, target: str, reference: Any, metric: str, aim: str) -> None:
    ours, theirs = [], []
    for seed in range(5):
        ours.append(
            score(DATA / "tables" / f"{name}.csv", "--target", target, seed=seed)["metrics"][metric]
        )
        dataset = load(file.load(PROJECT).data)
        prepare, y = session(dataset.preparation.model), dataset.samples.targets
        x = concatenate(
            [run(prepare, feed) for feed in dataset.feeds(np.arange(len(dataset.samples)))]
        )[FEATURES]
        training, scored = dataset.sets.training, getattr(dataset.sets, PART)
        assert y is not None
        theirs.append(reference.fit(x[training], y[training]).score(x[scored], y[scored]))
    report(
        f"{name}, {metric} over five splits",
        f"{fmean(ours):.3f}; {type(reference).__name__} {fmean(theirs):.3f}",
        aim,
    )


def mammography() -> None:
    runs = [score(DATA / "tables" / "mammography.csv", seed=seed)["metrics"] for seed in range(5)]
    report(
        "mammography over five splits",
        ", ".join(
            f"{name} {fmean(each[name] for each in runs):.2f}" for name in ("recall", "precision")
        ),
        "0.5 each",
    )


def gunpoint() -> None:
    folder = DATA / "sequences"
    runs = [
        score(folder / "GunPoint_TRAIN.txt", "--test", folder / "GunPoint_TEST.txt", seed=seed)
        for seed in range(3)
    ]
    report(
        "GunPoint, three splits",
        ", ".join(f"{each['metrics']['accuracy']:.1%}" for each in runs),
        "95%",
    )


def temperatures() -> None:
    scores = score(DATA / "tables" / "daily-min-temperatures.csv")
    report(
        "temperatures, MAE",
        f"{scores['metrics']['mae']:.2f}; same as yesterday {scores['baselines']['last value']['mae']:.2f}",
        "lower",
    )


def photos(name: str, aim: str, *options: object) -> None:
    scores = score(DATA / "images" / "cats-dogs", *options)
    report(
        f"cats and dogs, {name}",
        f"{scores['metrics']['accuracy']:.1%}, after {scores['seconds']:.0f} s of epochs",
        aim,
    )


if __name__ == "__main__":
    near = "within 0.02"
    run_chosen(
        {
            "pima": partial(
                beside_reference, "pima", "column_9", LogisticRegression(), "accuracy", near
            ),
            "titanic": partial(
                beside_reference,
                "titanic",
                "Survived",
                HistGradientBoostingClassifier(),
                "accuracy",
                near,
            ),
            "penguins": partial(
                beside_reference, "penguins", "species", LogisticRegression(), "accuracy", near
            ),
            "wine": partial(
                beside_reference,
                "winequality-white",
                "quality",
                HistGradientBoostingRegressor(),
                "r2",
                "0.33",
            ),
            "mammography": mammography,
            "gunpoint": gunpoint,
            "temperatures": temperatures,
            "scratch": partial(photos, "from scratch", "75%", "--from-scratch"),
            "pretrained": partial(photos, "pretrained", "98%"),
            "few": partial(
                photos, "pretrained, 25 photos a class", "95%", "--set", "data.split.subset=50"
            ),
        }
    )
