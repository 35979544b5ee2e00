"""Our scores beside the published ones, on the test sets. All of it takes hours on two cores.

With VALIDATION=1 no test set is scored, which is how a recipe is settled.
"""

import os
from functools import partial

import numpy as np

from benchmarks.common import (
    CIFAR,
    DATA,
    FASHION,
    MNIST,
    ROOT,
    SCRATCH,
    convas,
    new,
    python,
    report,
    run_chosen,
)
from engine.inference.model import Model


def reproduce(template: str, source: object, name: str, published: str, **settings: object) -> None:
    project = new(f"{template}-{name}", "--template", template, "--data", source, **settings)
    trained = convas("train", project).facts
    measured = f"{len(trained['epochs'])} epochs in {trained['seconds']:.0f} s; "
    measured += f"validation {trained['scores'].get('accuracy', np.nan):.2%}"
    if os.environ.get("VALIDATION"):
        report(f"{template} on {name}", measured)
        return
    part = "training" if settings.get("data__split__test") == 0 else "test"
    scores = convas("evaluate", project, "--part", part).facts["metrics"]
    measured += f", {part} {scores['accuracy']:.2%}, F1 {scores['f1']:.3f}"
    report(f"{template} on {name}", measured, published)
    if source == MNIST:
        convas("export", project, SCRATCH / "model.onnx")
        with np.load(MNIST) as mnist:
            model, batches = (
                Model(SCRATCH / "model.onnx"),
                np.array_split(mnist["x_test"][..., None], 40),
            )
            labels = np.concatenate(
                [model.runner.run(None, {"image": each})[0].argmax(1) for each in batches]
            )
            report(
                "  its exported file, on the raw test images",
                f"{np.mean(labels == mnist['y_test']):.2%}",
            )


def stock_time(source: object, name: str) -> None:
    """One epoch after the first stands for all fifteen of `classic-cnn`'s published recipe."""
    project = new("stock", "--template", "classic-cnn", "--data", source, training__epochs=2)
    convas("train", project)
    convas("export", project, SCRATCH / "stock.py")
    epochs = python(ROOT / "benchmarks" / "timed_fit.py", SCRATCH / "stock.py").facts
    report(
        f"Stock Keras, classic-cnn's recipe on {name}",
        f"{epochs[0] + 14 * epochs[1]:.0f} s, from two epochs",
    )


def precision() -> None:
    """Without the hardware, bfloat16 is emulated: slowly, but with the same rounding of values."""
    settings = {"data__split__subset": 10_000, "training__epochs": 5}
    project = new("precision", "--template", "classic-cnn", "--data", MNIST, **settings)
    for name in ("float32", "bfloat16"):
        scores = convas("train", project, CONVAS_PRECISION=name).facts["scores"]
        measured = f"validation {scores['accuracy']:.2%}, loss {scores['loss']:.4f}"
        report(f"classic-cnn on 10,000 digits in {name}", measured, "equal")


def small_cnn_study() -> None:
    project = new("study", "--template", "small-cnn", "--data", FASHION)
    wider = "conv2d_2.enabled+maxpooling2d_2.enabled+dropout_1.enabled=on,off"
    facts = convas(
        "study", project, "--folds", 5, "--vary", wider, "training.patience=none,3", "--retrain"
    ).facts
    report(
        f"small-cnn study, won by {facts['candidates'][0]['name']}",
        f"test {facts['winner']['metrics']['accuracy']:.2%}",
        "90.87%",
    )


def folds() -> None:
    project = new(
        "folds",
        "--template",
        "small-table",
        "--data",
        DATA / "tables" / "pima.csv",
        data__split__validation=0.18,
    )
    ours = convas("study", project, "--folds", 5).seconds
    convas("train", project)
    convas("export", project, SCRATCH / "fold.py")
    loop = f"import runpy\nfor _ in range(5): runpy.run_path({str(SCRATCH / 'fold.py')!r})"
    stock = python("-c", loop).seconds
    report(
        "Five folds of small-table, whole processes",
        f"{stock / ours:.1f}x ({ours:.1f} s against {stock:.0f} s)",
        "10x",
    )


if __name__ == "__main__":
    as_published = {"data__scale": "off", "data__split__validation": 0, "data__split__test": 0}
    run_chosen(
        {
            "classic-mnist": partial(reproduce, "classic-cnn", MNIST, "MNIST", "99.13%"),
            "classic-fashion": partial(
                reproduce, "classic-cnn", FASHION, "Fashion-MNIST", "89.96%"
            ),
            "classic-cifar": partial(reproduce, "classic-cnn", CIFAR, "CIFAR-10", "69.85%"),
            "deep-fashion": partial(
                reproduce, "deep-cnn", FASHION, "Fashion-MNIST", "validation 93.4%, F1 0.94"
            ),
            "dense-fashion": partial(reproduce, "dense-baseline", FASHION, "Fashion-MNIST", ""),
            "small-table": partial(
                reproduce,
                "small-table",
                DATA / "tables" / "pima.csv",
                "Pima",
                "76.9%",
                **as_published,
            ),
            "digits": partial(reproduce, "digits", MNIST, "MNIST", "99.13%", training__epochs=3),
            "mnist-tuned": partial(reproduce, "mnist-tuned", MNIST, "MNIST", "99.5%"),
            "fashion-tuned": partial(reproduce, "fashion-tuned", FASHION, "Fashion-MNIST", "94%"),
            "cifar-tuned": partial(reproduce, "cifar-tuned", CIFAR, "CIFAR-10", "80%"),
            "stock-mnist": partial(stock_time, MNIST, "MNIST"),
            "stock-cifar": partial(stock_time, CIFAR, "CIFAR-10"),
            "precision": precision,
            "folds": folds,
            "study": small_cnn_study,
        }
    )
