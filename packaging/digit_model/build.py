"""Trains the built-in digit model with Convas, from `digits.convas` beside this file.

    python packaging/digit_model/build.py MNIST.npz PENDIGITS-TRAIN.jsonl.gz

No test part is read here. `benchmarks/digits.py` scores the result.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from scribbles import TRAINED_ON
from styles import STYLES, Strokes, generated_digit, varied

from engine.data.decoding.strokes import PEN, read_drawings, render
from engine.data.interface import Interface
from engine.data.preparation.images import prepare_images
from engine.inference.model import BUILT_IN
from engine.onnx_graph import Builder, chain
from engine.onnx_runner import run, session
from engine.results.runs import Run, Runs
from engine.tensor_names import FEATURES, PACKED

PROJECT = Path(__file__).with_name("digits.convas")
SCRIBBLE = 10
"""The eleventh class, which is what makes `familiar` false."""
SURE_OF_A_DIGIT = 0.6
"""Rejects under 1% of real digits, in the validation part and among other writers."""
HELD_OUT_WRITERS, HELD_OUT_MNIST = 3, 2000


def gather(mnist: Path, pendigits: Path) -> dict[str, np.ndarray]:
    rng, normalise = (
        np.random.default_rng(0),
        session(prepare_images((28, 28, 1), "ink", True).model),
    )
    parts: dict[str, list[tuple[np.ndarray, int]]] = {"train": [], "val": []}

    def add(part: str, strokes: Strokes, label: int, pen: float = 0) -> None:
        ink = render(
            [each.tolist() for each in strokes], pen or rng.choice([PEN, rng.uniform(0.04, 0.18)])
        )
        parts[part].append((run(normalise, {"image": ink[None]})[PACKED][0, :, :, 0], label))

    drawings = list(read_drawings(pendigits))
    held_out = rng.permutation(sorted({each.writer or "" for each in drawings}))[:HELD_OUT_WRITERS]
    for drawing in drawings:
        strokes, label = (
            [np.array(each, float) for each in drawing.strokes if each],
            int(drawing.label or ""),
        )
        add("val" if drawing.writer in held_out else "train", strokes, label, PEN)
        for _ in range(0 if drawing.writer in held_out else 5):
            add("train", varied(strokes, rng), label)
    for digit in [digit for digit, styles in STYLES.items() for _ in styles] * 220:
        add("train", generated_digit(digit, rng), int(digit))
    for number in range(10_400):
        add(
            "train" if number >= 400 else "val", TRAINED_ON[number % len(TRAINED_ON)](rng), SCRIBBLE
        )
    with np.load(mnist) as arrays:
        real = list(zip(arrays["x_train"], arrays["y_train"], strict=True))
    parts["val"] += real[-HELD_OUT_MNIST:]
    parts["train"] += real[:-HELD_OUT_MNIST]
    return {
        f"{axis}_{part}": np.array([each[i] for each in pairs])
        for part, pairs in parts.items()
        for i, axis in enumerate("xy")
    }


def joined(models: list[onnx.ModelProto], interface: Interface) -> onnx.ModelProto:
    """One preparation, the mean of the networks' answers, and the scribble class as `familiar`."""
    models = [
        onnx.compose.add_prefix(each, f"{i}/", rename_inputs=False) for i, each in enumerate(models)
    ]
    for number, model in enumerate(models[1:], 1):
        del model.graph.input[:]
        for node in model.graph.node:
            node.input[:] = [
                f"0/{FEATURES}" if name == f"{number}/{FEATURES}" else name for name in node.input
            ]
    g = Builder("digits")
    mean = g.Mean(*(f"{number}/probabilities" for number in range(len(models))))
    digits = g.Max(g.Slice(mean, [0], [SCRIBBLE], [1]), 1e-30)
    g.output(
        "probabilities", g.Div(digits, g.ReduceSum(digits, [1])), np.float32, ["batch", SCRIBBLE]
    )
    is_digit = g.Greater(g.ReduceSum(digits, [1], keepdims=0), SURE_OF_A_DIGIT)
    g.output("familiar", is_digit, bool, ["batch"])
    ten = chain([*models, g.model()], ["probabilities", "familiar"])
    onnx.helper.set_model_props(
        ten, interface.changed(labels=interface.labels[:SCRIBBLE]).metadata()
    )
    return ten


def mostly_real(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """All of MNIST, and every third of the others, which takes in each pen digit as it was drawn."""
    rows = np.arange(len(arrays["y_train"]))
    kept = (rows % 3 == 0) | (rows >= len(rows) - (60_000 - HELD_OUT_MNIST))
    return arrays | {name: arrays[name][kept] for name in ("x_train", "y_train")}


def train(name: str, arrays: dict[str, Any], **training: object) -> Run:
    np.savez(source := PROJECT.absolute().with_name(f"{name}.npz"), **arrays)
    settings = [f"--set=training.{key}={value}" for key, value in training.items()]
    command = ["-m", "gui", "train", str(PROJECT), f"--set=data.source={source}", *settings]
    subprocess.run([sys.executable, *command], check=True)
    return Runs.of(PROJECT).with_model()


def ship(*runs: Run) -> None:
    shutil.copy(runs[0].folder / "preparation.onnx", BUILT_IN.parent)
    models = [onnx.load(run.model_file) for run in runs]
    onnx.save(joined(models, runs[0].read("interface", Interface)), BUILT_IN)


def main() -> None:
    """Two networks that learn from different mixes make different mistakes."""
    arrays = gather(*map(Path, sys.argv[1:3]))
    ship(train("samples", arrays), train("mostly-real", mostly_real(arrays), seed=1))


if __name__ == "__main__":
    main()
