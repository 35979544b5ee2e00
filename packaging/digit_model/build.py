"""Trains the built-in digit model with Convas, from `digits.convas` beside this file.

    python packaging/digit_model/build.py MNIST.npz PENDIGITS-TRAIN.jsonl.gz

No test part is read here. `benchmarks/digits.py` scores the result.
"""

import shutil
import subprocess
import sys
from pathlib import Path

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
from engine.results.runs import Runs
from engine.tensor_names import PACKED

PROJECT = Path(__file__).with_name("digits.convas")
SCRIBBLE = 10
"""The eleventh class, which is what makes `familiar` false."""
SURE_OF_A_DIGIT = 0.8
"""Rejects under 1% of the real digits in the validation part."""
HELD_OUT_WRITERS, HELD_OUT_MNIST = 5, 4000


def gather(mnist: Path, pendigits: Path) -> dict[str, np.ndarray]:
    rng, normalise = (
        np.random.default_rng(0),
        session(prepare_images((28, 28, 1), "ink", True).model),
    )
    parts: dict[str, list[tuple[np.ndarray, int]]] = {"train": [], "val": []}

    def add(part: str, strokes: Strokes, label: int, pen: float = 0) -> None:
        ink = render([each.tolist() for each in strokes], pen or rng.uniform(0.04, 0.18))
        parts[part].append((run(normalise, {"image": ink[None]})[PACKED][0, :, :, 0], label))

    drawings = list(read_drawings(pendigits))
    held_out = rng.permutation(sorted({each.writer or "" for each in drawings}))[:HELD_OUT_WRITERS]
    for drawing in drawings:
        strokes, label = (
            [np.array(each, float) for each in drawing.strokes if each],
            int(drawing.label or ""),
        )
        add("val" if drawing.writer in held_out else "train", strokes, label, PEN)
        for _ in range(0 if drawing.writer in held_out else 2):
            add("train", varied(strokes, rng), label)
    for digit in list(STYLES) * 1500:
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


def without_scribble_class(model: onnx.ModelProto, interface: Interface) -> onnx.ModelProto:
    model, g = onnx.compose.add_prefix(model, "all/", rename_inputs=False), Builder("digits")
    digits = g.Max(g.Slice("all/probabilities", [0], [SCRIBBLE], [1]), 1e-30)
    g.output(
        "probabilities", g.Div(digits, g.ReduceSum(digits, [1])), np.float32, ["batch", SCRIBBLE]
    )
    is_digit = g.Greater(g.ReduceSum(digits, [1], keepdims=0), SURE_OF_A_DIGIT)
    g.output("familiar", is_digit, bool, ["batch"])
    ten = chain([model, g.model()], ["probabilities", "familiar"])
    onnx.helper.set_model_props(
        ten, interface.changed(labels=interface.labels[:SCRIBBLE]).metadata()
    )
    return ten


def main() -> None:
    np.savez(PROJECT.with_name("samples.npz"), **gather(*map(Path, sys.argv[1:3])))  # type: ignore[arg-type]
    subprocess.run([sys.executable, "-m", "gui", "train", str(PROJECT)], check=True)
    trained = Runs.of(PROJECT).with_model()
    shutil.copy(trained.folder / "preparation.onnx", BUILT_IN.parent)
    onnx.save(
        without_scribble_class(onnx.load(trained.model_file), trained.read("interface", Interface)),
        BUILT_IN,
    )


if __name__ == "__main__":
    main()
