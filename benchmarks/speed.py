"""`convas train` beside stock and hand-tuned Keras `fit`, each in a process of its own."""

import time
from functools import cache, partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.common import (
    DATA,
    MNIST,
    ROOT,
    SCRATCH,
    Finished,
    convas,
    new,
    python,
    report,
    run_chosen,
)
from engine.layers import (
    LAYERS,
    LSTM,
    Conv2D,
    Dense,
    GlobalAveragePooling2D,
    Layer,
    MaxPooling2D,
    Reshape,
)
from engine.project import edits, file
from engine.project.graph import trace
from engine.system.installation import cpu_has_bfloat16

TIMED_FIT = ROOT / "benchmarks" / "timed_fit.py"


def digits(samples: int) -> Path:
    with np.load(MNIST) as mnist:
        np.savez(
            path := SCRATCH / f"{samples}.npz",
            x=mnist["x_train"][:samples],
            y=mnist["y_train"][:samples],
        )
    return path


@cache
def matrix_peak() -> float:
    """Operations a second in a large float32 product, by onnxruntime."""
    from engine.onnx_tools.builder import Builder
    from engine.onnx_tools.runner import session

    g, square = Builder("peak"), np.ones((2048, 2048), np.float32)
    g.output(
        "y", g.MatMul(g.input("x", np.float32, square.shape), square), np.float32, square.shape
    )
    runner, times = session(g.model()), []
    for _ in range(8):
        began = time.perf_counter()
        runner.run(None, {"x": square})
        times.append(time.perf_counter() - began)
    return 2 * 2048**3 / min(times)


def compare(name: str, project: Path, target: str, whole_run: bool = False) -> None:
    """By the median epoch after the first, or by all epochs with their compiling."""
    ours, script = trained_and_exported(project, CONVAS_PRECISION="float32")
    graph = trace(file.load(project))
    jit = not any("Conv" in step.layer.kind for step in graph.path)
    stock = python(TIMED_FIT, script)
    tuned = python(TIMED_FIT, script, "--tuned", *["--jit"] * jit, TF_ENABLE_ONEDNN_OPTS="1")
    epochs = [epoch_seconds(ours), stock.facts, tuned.facts]
    with np.load(script.with_suffix(".samples.npz")) as arrays:
        samples = len(arrays["training"])
    speeds = [
        samples * len(each) / sum(each) if whole_run else samples / median(each[1:])
        for each in epochs
    ]
    share = 3 * sum(step.flops for step in graph.path) * speeds[0] / matrix_peak()
    measured = f"{speeds[0] / speeds[1]:.1f}x; samples/s: "
    measured += f"Convas {speeds[0]:,.0f}, stock {speeds[1]:,.0f}, tuned {speeds[2]:,.0f}"
    report(
        name,
        f"{measured}; {share:.0%} of peak; {ours.megabytes:.0f} MB against {stock.megabytes:.0f}",
        target,
    )
    if cpu_has_bfloat16() and not jit:
        seconds = median(epoch_seconds(convas("train", project))[1:])
        report(
            "  with bfloat16 where it is chosen", f"{samples / seconds / speeds[1]:.1f}x", "3.5x"
        )


def trained_and_exported(project: Path, **environment: str) -> tuple[Finished, Path]:
    """The script is the plain Keras that Convas is measured against."""
    ours, script = convas("train", project, **environment), project.with_suffix(".py")
    convas("export", project, script)
    return ours, script


def epoch_seconds(trained: Finished) -> list[float]:
    return [each["seconds"] for each in trained.facts["epochs"]]


def template(name: str, samples: int, target: str) -> None:
    compare(
        name,
        new(
            name,
            "--template",
            name,
            "--data",
            digits(samples),
            training__epochs=3,
            data__split__test=0,
        ),
        target,
    )


def stack(name: str, *layers: Layer) -> None:
    project = new(
        name,
        "--template",
        "dense-baseline",
        "--data",
        digits(12_000),
        training__epochs=3,
        data__split__test=0,
    )
    file.save(edits.append(file.load(project).changed(nodes=(), output="input"), *layers), project)
    compare(name, project, "2x")


def small_table() -> None:
    compare(
        "small-table, 150 epochs",
        new("table", "--template", "small-table", "--data", DATA / "tables" / "pima.csv"),
        "15x",
        whole_run=True,
    )


def photos() -> None:
    project = new(
        "photos",
        "--template",
        "photos",
        "--data",
        DATA / "images" / "cats-dogs",
        training__epochs=3,
        data__split__subset=640,
    )
    compare("photos with augmentation", project, "2x")


def separable() -> None:
    narrow, wide = (LAYERS["SeparableConv2D"].model_validate({"filters": n}) for n in (64, 128))
    stack(
        "separable",
        Conv2D(),
        MaxPooling2D(),
        narrow,
        narrow,
        MaxPooling2D(),
        wide,
        GlobalAveragePooling2D(),
        Dense(),
    )


def extras() -> None:
    """Two runs differ by more than these cost, so the time inside them is counted instead."""
    project = new("extras", "--template", "classic-cnn", "--data", MNIST, training__epochs=5)
    shares = python("-m", "benchmarks.watched_run", project).facts
    report("Health checks, as a share of training", f"{shares['examine']:.1%}", "2%")
    report("The live model, with its one conversion", f"{shares['write']:.1%}", "3%")


if __name__ == "__main__":
    report("Matrix peak", f"{matrix_peak() / 1e9:.0f} GFLOP/s")
    run_chosen({
        "classic-cnn": partial(template, "classic-cnn", 16_000, "2.5x"),
        "deep-cnn": partial(template, "deep-cnn", 3000, "2.5x"),
        "dense-baseline": partial(template, "dense-baseline", 60_000, "10x"),
        "small-table": small_table,
        "residual": partial(template, "residual", 8000, "2x"),
        "lstm": partial(stack, "LSTM", Reshape(target_shape=(28, 28)), LSTM(units=64), Dense()),
        "separable": separable,
        "photos": photos,
        "extras": extras,
    })  # fmt: skip
