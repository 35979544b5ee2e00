"""The reading of curves, on real runs that are made to show each case.

The rules were settled on `tuning`. `aside` uses other data and other seeds.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import DATA, FASHION, SCRATCH, report, run_chosen
from engine.data.dataset import load
from engine.data.describe import describe
from engine.data.suggest import suggest
from engine.events import Controls
from engine.layers import Dense, Dropout, Flatten, Layer
from engine.project import edits
from engine.project.data import Data, Split
from engine.project.document import Document
from engine.project.training import Training
from engine.results.diagnosis import diagnose
from engine.results.history import History
from engine.results.runs import Run, Runs
from engine.training import runner

SOURCES = {
    "digits": "mnist-5k",
    "pen": str(DATA / "digits" / "pendigits-train.jsonl.gz"),
    "fashion": FASHION,
}
TABLES = {
    "pima": None,
    "titanic": "Survived",
    "penguins": "species",
    "winequality-white": "quality",
}
CASES: dict[str, tuple[list[Layer], dict[str, Any], dict[str, Any]]] = {
    "good": ([Dense(units=64), Dropout(rate=0.3)], {"epochs": 16, "schedule": "cosine"}, {}),
    "too_small": (
        [Dense(units=1, activation="linear")],
        {"epochs": 40, "learning_rate": 0.005},
        {},
    ),
    "stopped_early": ([Dense(units=32)], {"epochs": 5, "learning_rate": 0.0002}, {}),
    "overfit": (
        [Dense(units=128), Dense(units=128)],
        {"epochs": 150, "learning_rate": 0.002},
        {"subset": 600},
    ),
    "wide_gap": ([Dense(units=64)], {"epochs": 30}, {"subset": 40}),
    "noisy_validation": (
        [Dense(units=32), Dropout(rate=0.3)],
        {"epochs": 20, "learning_rate": 0.005},
        {"validation": 0.002},
    ),
    "easy_validation": ([], {"epochs": 10}, {}),
    "rate_too_high": ([Dense(units=64), Dense(units=64)], {"epochs": 10, "learning_rate": 0.3}, {}),
    "rate_too_low": (
        [Dense(units=64)],
        {"epochs": 12, "optimizer": "sgd", "learning_rate": 0.00001},
        {},
    ),
}


def five_thousand(name: str, seed: int, mislabelled: bool) -> Path:
    """Mislabelling a quarter of the training part alone makes the validation part the easier."""
    dataset, rng = load(Data(source=SOURCES[name])), np.random.default_rng(seed)
    rows = rng.permutation(np.concatenate(dataset.parts[:2]))[:5000]
    x, y = dataset.packed[rows], np.asarray(dataset.samples.targets)[rows]
    arrays: dict[str, Any] = {"x": x, "y": y}
    if mislabelled:
        wrong = np.where(rng.random(len(y)) < 0.25, rng.integers(0, 10, len(y)), y)
        arrays = {"x": x[500:], "y": wrong[500:], "x_val": x[:500], "y_val": y[:500]}
    np.savez(path := SCRATCH / f"{name}-{seed}-{mislabelled}.npz", **arrays)
    return path


def trained(document: Document) -> Run:
    dataset = load(document.data)
    run = runner.begin(Runs(SCRATCH / "runs"), document, dataset)
    runner.train(run, dataset, {}, "cpu", lambda event: None, Controls(), examines=False)
    return run


def runs(trials: list[tuple[str, int]], seed: int) -> Iterator[tuple[str, Run]]:
    for name, own_seed in trials:
        for case, (layers, training, split) in CASES.items():
            source = five_thousand(name, own_seed, case == "easy_validation")
            data = Data(source=str(source), split=Split(test=0, seed=own_seed, **split))
            document = Document(data=data, training=Training(seed=own_seed, **training))
            yield case, trained(edits.append(document, Flatten(), *layers, Dense()))
    for table, target in TABLES.items():
        data = Data(
            source=str(DATA / "tables" / f"{table}.csv"), target=target, split=Split(seed=seed)
        )
        yield "good", trained(suggest(Document(data=data), describe(load(data))))


def check(trials: list[tuple[str, int]], seed: int) -> None:
    outcomes, alarms, live_alarms = Counter[tuple[str, str]](), 0, 0
    for case, run in runs(trials, seed):
        record, epochs = run.record(), run.history().epochs
        read = partial(diagnose, document=run.document(), chance=record.chance_loss)
        reading = read(run.history(), ended=True, diverged=record.trouble == "diverged")
        outcomes[case, reading.kind] += 1
        if case == "good":
            alarms += reading.alarming
            live_alarms += any(
                read(History(epochs=epochs[:n]), ended=False).alarming for n in range(len(epochs))
            )
    healthy = sum(times for (case, _), times in outcomes.items() if case == "good")
    right = sum(times for (case, kind), times in outcomes.items() if case == kind)
    report("Read rightly", f"{right} of {outcomes.total()}", "90%")
    report(
        "Alarms on healthy runs",
        f"{alarms} of {healthy} at the end, {live_alarms} at some epoch before",
        "none",
    )
    for (case, kind), times in outcomes.items():
        if case != kind:
            report(f"  {case} read as {kind}", str(times))


if __name__ == "__main__":
    run_chosen(
        {
            "tuning": partial(check, [("digits", 0), ("pen", 1)], 0),
            "aside": partial(check, [("fashion", 2), ("fashion", 3), ("digits", 4), ("pen", 5)], 7),
        }
    )
