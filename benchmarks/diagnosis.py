"""The reading of curves, on real runs of the kinds that teachers make.

Each run is model-labelled with the case that it was designed to show, before it was trained. The rules
were settled on `tuning`; `aside` has other tables, other samples of images and other seeds.
Where CONVAS_BENCHMARK_RUNS names a folder, runs are kept there and trained only once.
"""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.common import DATA, FASHION, MNIST, SCRATCH, report, run_chosen
from engine.layers import Conv2D, Dense, Dropout, Flatten, Layer, MaxPooling2D, Reshape
from engine.project import edits
from engine.project.data import Data, Split
from engine.project.document import Document
from engine.project.training import Training
from engine.results.diagnosis import Reading, diagnose
from engine.runs.events import Controls
from engine.runs.history import History
from engine.runs.run import Run
from engine.runs.runs import Runs
from engine.sources.describe import describe
from engine.sources.reading import load
from engine.sources.suggest import suggest
from engine.training import runner

KEPT = Path(os.environ.get("CONVAS_BENCHMARK_RUNS", SCRATCH))
IMAGES = {
    "digits": "mnist-5k",
    "mnist": str(MNIST),
    "fashion": FASHION,
}
TABLES = {
    "pima": ("tables/pima.csv", None),
    "titanic": ("tables/titanic.csv", "Survived"),
    "penguins": ("tables/penguins.csv", "species"),
    "wine": ("tables/winequality-white.csv", "quality"),
    "concrete": ("tables/concrete.csv.gz", "strength"),
    "mammography": ("tables/mammography.csv", None),
    "temperatures": ("tables/daily-min-temperatures.csv", None),
    "spam": ("tables/spambase.csv.gz", "class"),
    "housing": ("tables/california_housing.csv.gz", "median_house_value"),
    "adult": ("tables/adult.csv.gz", "income"),
    "letter": ("tables/letter.csv.gz", "letter"),
    "bikes": ("tables/bike_sharing.csv.gz", "cnt"),
    "houses": ("tables/house_sales.csv.gz", "price"),
}
FORECASTS = {"temperatures"}
MOST_ROWS = 4000


class Case(NamedTuple):
    kinds: str
    """The readings that count as right, joined by spaces."""
    name: str
    document: Document


def design(data: Data, *layers: Layer, subset: int | None = None, **training: Any) -> Document:
    data = data.changed(split=data.split.changed(subset=subset or data.split.subset))
    document = Document(data=data, training=Training(seed=data.split.seed, **training))
    return edits.append(document, *layers, Dense())


@cache
def five_thousand(name: str, seed: int, mislabelled: bool = False) -> Data:
    """Mislabelling a quarter of the training set alone makes the validation set the easier."""
    path = KEPT / f"{name}-{seed}-{mislabelled}.npz"
    if name == "digits" and not mislabelled:
        return Data(source=IMAGES[name], split=Split(seed=seed))
    if not path.exists():
        dataset, rng = load(Data(source=IMAGES[name])), np.random.default_rng(seed)
        rows = rng.permutation(np.concatenate(dataset.sets[:2]))[:5000]
        x, y = dataset.packed[rows], np.asarray(dataset.samples.targets)[rows]
        arrays: dict[str, Any] = {"x": x, "y": y}
        if mislabelled:
            wrong = np.where(rng.random(len(y)) < 0.25, rng.integers(0, 10, len(y)), y)
            arrays = {"x": x[500:], "y": wrong[500:], "x_val": x[:500], "y_val": y[:500]}
        np.savez(path, **arrays)
    return Data(source=str(path), split=Split(test=0, seed=seed))


def image_cases(name: str, seed: int) -> Iterator[Case]:
    data, drop = five_thousand(name, seed), Dropout(rate=0.3)
    dense = partial(design, data, Flatten())
    small, wide = partial(dense, Dense(units=64)), partial(dense, Dense(units=512))
    two = partial(small, Dense(units=64))
    convolutional = partial(
        design, data, Conv2D(filters=8, strides=2), MaxPooling2D(), Conv2D(filters=16), Flatten()
    )
    sgd = partial(small, optimizer="sgd")

    def autoencoder(**training: Any) -> Document:
        noisy = data.changed(task="denoising")
        document = design(noisy, Flatten(), Dense(units=64), subset=1500, **training)
        return edits.append(document, Reshape(target_shape=(28, 28, 1)))

    few = data.changed(split=data.split.changed(validation=0.002))
    cases = {
        "good": {
            "dropout, cosine": small(drop, epochs=16, schedule="cosine"),
            "dropout, constant": small(Dropout(), epochs=25),
            "one cycle": small(epochs=8, learning_rate=0.003, schedule="one_cycle"),
            "heavy dropout": dense(
                Dense(units=256), Dropout(rate=0.8), epochs=20, schedule="cosine"
            ),
            "early stop": dense(Dense(), drop, epochs=60, patience=4),
            "early stop, wide": wide(epochs=40, patience=5),
            "SGD, cosine": sgd(epochs=20, learning_rate=0.01, schedule="cosine"),
            "SGD, one cycle": sgd(drop, epochs=10, learning_rate=0.05, schedule="one_cycle"),
            "convolutions": convolutional(drop, epochs=8, learning_rate=0.01, schedule="one_cycle"),
            "autoencoder": autoencoder(epochs=15, learning_rate=0.005, schedule="one_cycle"),
        },
        "overfit": {
            "wide": wide(epochs=40),
            "wide, subset": wide(epochs=150, subset=500),
            "two layers, subset": two(epochs=100, learning_rate=0.002, subset=600),
            "long cycle": two(epochs=60, learning_rate=0.01, schedule="one_cycle", subset=1000),
            "convolutions, subset": convolutional(epochs=50, learning_rate=0.003, subset=400),
        },
        # With so few samples the validation loss may turn up as well.
        "wide_gap overfit": {
            "40 samples": small(epochs=30, subset=40),
            "150 samples": small(epochs=30, subset=150),
        },
        "too_small": {
            "one unit": dense(Dense(units=1, activation="linear"), epochs=40, learning_rate=0.005),
            "L1 penalty": dense(Dense(units=32, l1=0.05), epochs=20),
            "crushing dropout": dense(Dense(units=16), Dropout(rate=0.9), epochs=30),
        },
        "stopped_early": {
            "short": dense(Dense(units=32), epochs=5, learning_rate=0.0002),
            "short, SGD": sgd(epochs=6, learning_rate=0.001),
            "short, convolutions": convolutional(epochs=4, learning_rate=0.0005, subset=2000),
        },
        "noisy_validation": {
            "ten to validate": design(
                few, Flatten(), Dense(units=32), drop, epochs=20, learning_rate=0.005
            ),
        },
        "easy_validation": {
            "mislabelled": design(five_thousand(name, seed, True), Flatten(), epochs=10),
        },
        "rate_too_high": {
            "Adam 0.1": two(epochs=10, learning_rate=0.1),
            "Adam 0.3": two(epochs=10, learning_rate=0.3),
            "Adam 10": small(epochs=10, learning_rate=10),
            "Adam 10, one cycle": two(epochs=10, learning_rate=10, schedule="one_cycle"),
            "Adam 1, convolutions": convolutional(epochs=5, learning_rate=1, subset=2000),
            "Adam 1, autoencoder": autoencoder(epochs=8, learning_rate=1),
            "SGD 1": sgd(epochs=10, learning_rate=1),
            "SGD 10": sgd(epochs=10, learning_rate=10),
            "RMSprop 1": small(epochs=10, learning_rate=1, optimizer="rmsprop"),
        },
        "rate_too_low": {
            "Adam 1e-6": small(epochs=10, learning_rate=1e-6),
            "Adam 1e-6, one cycle": small(epochs=20, learning_rate=1e-6, schedule="one_cycle"),
            "Adam 1e-6, autoencoder": autoencoder(epochs=8, learning_rate=1e-6),
            "Adam 1e-5, convolutions": convolutional(epochs=5, learning_rate=1e-5, subset=2000),
            "SGD 1e-6": sgd(epochs=10, learning_rate=1e-6),
            "SGD 1e-5": sgd(epochs=12, learning_rate=1e-5),
        },
    }
    for kinds, documents in cases.items():
        for case, document in documents.items():
            yield Case(kinds, f"{name} {seed}, {case}", document)


def table_cases(name: str, seed: int, troubled: bool) -> Iterator[Case]:
    source, target = TABLES[name]
    data = Data(
        source=str(DATA / source),
        target=target,
        task="forecast" if name in FORECASTS else None,
        split=Split(seed=seed, subset=MOST_ROWS // 2 if name in FORECASTS else MOST_ROWS),
    )
    flat = partial(design, data, *([Flatten()] if name in FORECASTS else []))
    small, wide = partial(flat, Dense(units=32)), partial(flat, Dense(), Dense())
    suggested = suggest(Document(data=data), describe(load(data)))
    cases = [
        ("good", "suggested", edits.set_training(suggested, seed=seed)),
        ("good", "early stop", wide(epochs=200, patience=8)),
    ]
    if len(suggested.training.metrics) == 2:
        balanced = small(
            epochs=20, learning_rate=0.005, schedule="cosine", class_weights="balanced"
        )
        cases += [("good", "balanced", balanced)]
    if troubled:
        cases += [
            ("wide_gap overfit", "long", wide(epochs=200, learning_rate=0.003, subset=400)),
            ("stopped_early", "four epochs", small(epochs=4, subset=300)),
            (
                "too_small",
                "L1 penalty",
                flat(Dense(units=32, l1=0.5), epochs=60, learning_rate=0.003),
            ),
            ("good", "heavy dropout", flat(Dense(), Dropout(rate=0.7), epochs=100, patience=8)),
            ("rate_too_high", "Adam 10", wide(epochs=20, learning_rate=10)),
            ("rate_too_high", "SGD 10", wide(epochs=20, learning_rate=10, optimizer="sgd")),
            ("rate_too_low", "Adam 1e-6", small(epochs=20, learning_rate=1e-6)),
            ("rate_too_low", "SGD 1e-6", small(epochs=20, learning_rate=1e-6, optimizer="sgd")),
        ]
    for kinds, case, document in cases:
        yield Case(kinds, f"{name} {seed}, {case}", document)


def tuning() -> Iterator[Case]:
    yield from image_cases("digits", 0)
    for name in ("pima", "concrete", "temperatures"):
        yield from table_cases(name, 0, troubled=True)
    for name in ("titanic", "penguins", "wine", "mammography"):
        yield from table_cases(name, 0, troubled=False)
    yield from image_cases("fashion", 2)
    for name in ("spam", "housing"):
        yield from table_cases(name, 7, troubled=True)


def aside() -> Iterator[Case]:
    yield from image_cases("mnist", 11)
    for name in ("adult", "letter", "bikes", "houses"):
        yield from table_cases(name, 11, troubled=True)
    yield from image_cases("fashion", 12)


def trained(case: Case) -> Run:
    runs = Runs(KEPT / case.name)
    if runs.all() and runs.all()[-1].record().status != "running":
        return runs.all()[-1]
    dataset = load(case.document.data)
    run = runner.begin(runs, case.document, dataset)
    runner.train(run, dataset, {}, "cpu", lambda event: None, Controls(), examines=False)
    runner.release_memory()
    return run


def readings(run: Run) -> tuple[Reading, list[Reading]]:
    """At the end, and after each epoch on the way."""
    record, history = run.record(), run.history()
    read = partial(diagnose, document=run.document(), chance=record.chance_loss)
    live = [read(History(epochs=history.epochs[:n]), ended=False) for n in range(record.epochs)]
    return read(history, ended=True, diverged=record.trouble == "diverged"), live


def check(cases: Iterator[Case]) -> None:
    read = [(case, *readings(trained(case))) for case in cases]
    wrong = [(case, last) for case, last, _ in read if last.kind not in case.kinds.split()]
    healthy = [(last, live) for case, last, live in read if case.kinds == "good"]
    alarms = sum(last.alarming for last, _ in healthy)
    live_alarms = sum(any(each.alarming for each in live) for _, live in healthy)
    report("Read rightly", f"{len(read) - len(wrong)} of {len(read)}", "90%")
    report(
        "Alarms on healthy runs",
        f"{alarms} of {len(healthy)} at the end, {live_alarms} at some epoch before",
        "none",
    )
    for case, last in wrong:
        report(f"  {case.name}", f"{last.kind}, not {case.kinds}: {last.sentence}")


def kept_loss(run: Run) -> float:
    """The validation loss of the model that the run leaves."""
    losses = [epoch.val_loss or 0 for epoch in run.history().epochs] or [np.inf]
    return min(losses) if run.document().training.patience else losses[-1]


def check_remedies(cases: Iterator[Case]) -> None:
    """A remedy works if it lowers the validation loss by 5%. One for noise must end the noise."""
    tried, worked = Counter[str](), Counter[str]()
    for case in cases:
        reading, _ = readings(before := trained(case))
        if not reading.fix:
            continue
        name, document = f"{case.name}, {reading.fix.label}", reading.fix.apply(before.document())
        after = trained(Case("", name, document))
        works = kept_loss(after) < 0.95 * kept_loss(before)
        if reading.kind == "noisy_validation":
            works = readings(after)[0].kind != reading.kind
        tried[reading.kind] += 1
        worked[reading.kind] += works
        if not works:
            report(f"  {name}", f"from {kept_loss(before):.3g} to {kept_loss(after):.3g}")
    for kind, times in tried.items():
        report(f"Remedies for {kind} that work", f"{worked[kind]} of {times}")


if __name__ == "__main__":
    run_chosen(
        {
            "tuning": lambda: check(tuning()),
            "aside": lambda: check(aside()),
            "remedies": lambda: check_remedies(aside()),
        }
    )
