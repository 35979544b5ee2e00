"""The built-in digit model on the test parts, and “unlike my training data” for users' own models."""

import json
import os
import sys
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, FASHION, MNIST, ROOT, SCRATCH, convas, new, report, run_chosen
from engine.data.dataset import load
from engine.data.decoding.strokes import read_drawings
from engine.inference.model import BUILT_IN, Model
from engine.onnx_runner import Feed, concatenate
from engine.project.data import Data
from engine.results.runs import Runs


def answers(model: Model, source: str) -> tuple[Feed, np.ndarray]:
    dataset = load(Data(source=source))
    assert dataset.samples.targets is not None
    return concatenate(
        [model.run(feed) for feed in dataset.feeds(dataset.parts.test)]
    ), dataset.samples.targets[dataset.parts.test]


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    bins = np.minimum(confidence * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def strokes(path: Path, target: str) -> None:
    read = convas("predict", "digits", path).facts["predictions"]
    pairs = zip(read, read_drawings(path), strict=True)
    right = np.mean([each["label"] == drawing.label for each, drawing in pairs])
    rejected = np.mean([not each["familiar"] for each in read])
    measured = f"{right:.2%} of {len(read):,} right, {rejected:.2%} rejected"
    report(path.name, measured, f"{target}, at most 1%")


def built_in() -> None:
    strokes(DATA / "digits" / "pendigits-test.jsonl.gz", "99.3%")
    if other_writers := os.environ.get("CONVAS_STROKES"):
        strokes(Path(other_writers), "99%")
    given, true = answers(Model(BUILT_IN), str(MNIST))
    hits = given["probabilities"].argmax(1) == true
    report(
        "MNIST test part",
        f"{hits.mean():.2%} right, {1 - given['familiar'].mean():.2%} rejected",
        "99.5%, at most 1%",
    )
    report(
        "Calibration error there", f"{calibration_error(given['probabilities'].max(1), hits):.2%}"
    )
    report("File size", f"{BUILT_IN.stat().st_size / 1e6:.2f} MB", "2 MB")


def scribbles() -> None:
    sys.path.append(str(ROOT / "packaging" / "digit_model"))
    from scribbles import SET_ASIDE

    rng, rejected = np.random.default_rng(1), {}
    for kind in SET_ASIDE:
        lines = [json.dumps({"strokes": [each.tolist() for each in kind(rng)]}) for _ in range(200)]
        (path := SCRATCH / "scribbles.jsonl").write_text("\n".join(lines))
        rejected[kind.__name__] = np.mean(
            [
                not each["familiar"]
                for each in convas("predict", "digits", path).facts["predictions"]
            ]
        )
    kinds = ", ".join(f"{name} {share:.0%}" for name, share in rejected.items())
    report(
        "Generated scribbles of unseen kinds, rejected",
        f"{np.mean([*rejected.values()]):.1%} ({kinds})",
        "95%",
    )


def unfamiliar() -> None:
    sources = {"MNIST": str(MNIST), "Fashion-MNIST": FASHION}
    for (name, source), other in zip(sources.items(), reversed(sources), strict=True):
        convas(
            "train",
            project := new("own", "--template", "classic-cnn", "--data", source),
            "--epochs",
            2,
        )
        model = Model(Runs.of(project).with_model().model_file)
        own, foreign = (
            1 - answers(model, each)[0]["familiar"].mean() for each in (source, sources[other])
        )
        report(
            f"classic-cnn after two epochs on {name} rejects",
            f"{foreign:.1%} of {other}, {own:.1%} of its own test part",
        )


if __name__ == "__main__":
    run_chosen({"built-in": built_in, "scribbles": scribbles, "unfamiliar": unfamiliar})
