"""Trains the built-in digit model with Convas, from the two projects beside this file.

    python packaging/digit_model/build.py MNIST.npz PENDIGITS-TRAIN.jsonl.gz [--third-only]

`--third-only` keeps the two shipped networks that read digits.
No test set is read here. `benchmarks/digits.py` scores the result.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from capitals import CAPITALS, LETTERS, NEAR_DIGITS, close_number, generated_capital, near_digit
from scribbles import TRAINED_ON
from styles import STYLES, Strokes, generated_digit, varied

from engine.data.decoding.strokes import PEN, read_drawings, render
from engine.inference.model import BUILT_IN
from engine.kinds.images.preparation import prepare_images
from engine.onnx_tools.builder import Builder, chain
from engine.onnx_tools.runner import run, session
from engine.onnx_tools.tensor_names import FEATURES, PACKED
from engine.runs.run import Run
from engine.runs.runs import Runs

PROJECT = Path(__file__).with_name("digits.convas")
THIRD_PROJECT = PROJECT.with_name("capitals.convas")
SCRIBBLE = 10
"""The first class that is no digit."""
NUMBER = SCRIBBLE + 1 + len(CAPITALS)
"""The last class of the third network, after the capitals: two digits side by side."""
MAYBE_A_DIGIT = 0.06
"""Rejects no more real digits, in any validation set, than the pair alone does at 0.6."""
SURE_OF_A_CAPITAL = 0.99
"""Any lower, and real numbers in the validation formulas begin to pass for letters."""
PAIR, THIRD = ("0/probabilities", "1/probabilities"), "2/probabilities"
HELD_OUT_WRITERS, HELD_OUT_MNIST = 3, 2000
NORMALISE = session(prepare_images((28, 28, 1), "ink", True).model)
Arrays = dict[str, np.ndarray]


def seen(strokes: Strokes, rng: np.random.Generator, pen: float = 0) -> np.ndarray:
    """As the networks get it. Half of the time with the pad's pen, unless one is given."""
    ink = render(
        [each.tolist() for each in strokes], pen or rng.choice([PEN, rng.uniform(0.04, 0.18)])
    )
    return run(NORMALISE, {"image": ink[None]})[PACKED][0, :, :, 0]


def gather(mnist: Path, pendigits: Path) -> Arrays:
    rng = np.random.default_rng(0)
    parts: dict[str, list[tuple[np.ndarray, int]]] = {"train": [], "val": []}

    def add(part: str, strokes: Strokes, label: int, pen: float = 0) -> None:
        parts[part].append((seen(strokes, rng, pen), label))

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


def with_capitals(arrays: Arrays) -> Arrays:
    """Each capital is a class of its own, which teaches more than one class for all would."""
    rng = np.random.default_rng(2)
    added: Arrays = {}
    for part, each in (("train", 3000), ("val", 20)):
        names = list(CAPITALS) * each
        images = [seen(generated_capital(name, rng), rng) for name in names]
        labels = [SCRIBBLE + 1 + number for number in range(len(CAPITALS))] * each
        for digit in list(NEAR_DIGITS) * (each // 4):
            images.append(seen(near_digit(digit, rng), rng))
            labels.append(int(digit))
        images += [seen(close_number(rng), rng) for _ in range(2 * each)]
        labels += [NUMBER] * 2 * each
        added |= {f"x_{part}": np.array(images), f"y_{part}": np.array(labels)}
    return {name: np.concatenate([arrays[name], added[name]]) for name in arrays}


def numbered(model: onnx.ModelProto, number: int) -> onnx.ModelProto:
    """With names of its own. All networks share the preparation of the first."""
    model = onnx.compose.add_prefix(model, f"{number}/", rename_inputs=False)
    if number:
        del model.graph.input[:]
        for node in model.graph.node:
            node.input[:] = [
                f"0/{FEATURES}" if name == f"{number}/{FEATURES}" else name for name in node.input
            ]
    return model


def paired(first: Run, second: Run) -> onnx.ModelProto:
    """The mean of two networks' answers, over the ten digits."""
    models = [numbered(onnx.load(each.model_file), i) for i, each in enumerate((first, second))]
    g = Builder("digits")
    digits = g.Max(g.Slice(g.Mean(*PAIR), [0], [SCRIBBLE], [1]), 1e-30)
    g.output(
        "probabilities", g.Div(digits, g.ReduceSum(digits, [1])), np.float32, ["batch", SCRIBBLE]
    )
    pair = chain([*models, g.model()], ["probabilities"])
    interface = first.interface.read()
    onnx.helper.set_model_props(
        pair, interface.changed(labels=interface.labels[:SCRIBBLE]).metadata()
    )
    return pair


def judged(pair: onnx.ModelProto, third: onnx.ModelProto) -> onnx.ModelProto:
    """The pair says which digit it is. The third network only helps to say whether it is one."""
    g = Builder("verdict")

    def share(chances: str, start: int, end: int) -> str:
        return g.ReduceSum(g.Slice(chances, [start], [end], [1]), [1], keepdims=0)

    # A product, so that either side can refuse what the other has never been shown.
    digit = g.Mul(share(g.Mean(*PAIR), 0, SCRIBBLE), share(THIRD, 0, SCRIBBLE))
    g.output("familiar", g.Greater(digit, MAYBE_A_DIGIT), bool, ["batch"])
    letter = share(THIRD, SCRIBBLE + 1, SCRIBBLE + 1 + len(LETTERS))
    g.output("capital", g.Greater(letter, SURE_OF_A_CAPITAL), bool, ["batch"])
    bare = chain([pair], ["probabilities"])  # a shipped file has an earlier third network
    model = chain([bare, numbered(third, 2), g.model()], ["probabilities", "familiar", "capital"])
    model.metadata_props.extend(pair.metadata_props)
    return model


def mostly_real(arrays: Arrays) -> Arrays:
    """All of MNIST, and every third of the others, which takes in each pen digit as it was drawn."""
    rows = np.arange(len(arrays["y_train"]))
    kept = (rows % 3 == 0) | (rows >= len(rows) - (60_000 - HELD_OUT_MNIST))
    return arrays | {name: arrays[name][kept] for name in ("x_train", "y_train")}


def train(project: Path, name: str, arrays: dict[str, Any], **training: object) -> Run:
    np.savez(source := project.absolute().with_name(f"{name}.npz"), **arrays)
    settings = [f"--set=training.{key}={value}" for key, value in training.items()]
    command = ["-m", "gui", "train", str(project), f"--set=data.source={source}", *settings]
    subprocess.run([sys.executable, *command], check=True)
    return Runs.of(project).with_model()


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("mnist", type=Path)
    parser.add_argument("pendigits", type=Path)
    parser.add_argument("--third-only", action="store_true")
    options = parser.parse_args()
    arrays = gather(options.mnist, options.pendigits)
    if options.third_only:
        pair = onnx.load(BUILT_IN)
    else:  # two networks that learn from different mixes make different mistakes
        first = train(PROJECT, "samples", arrays)
        pair = paired(first, train(PROJECT, "mostly-real", mostly_real(arrays), seed=1))
        shutil.copy(first.folder / "preparation.onnx", BUILT_IN.parent)
    third = train(THIRD_PROJECT, "with-capitals", with_capitals(arrays))
    onnx.save(judged(pair, onnx.load(third.model_file)), BUILT_IN)


if __name__ == "__main__":
    main()
