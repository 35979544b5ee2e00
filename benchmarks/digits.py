"""The built-in digit model on the test sets, and “unlike my training data” for users' own models."""

import json
import os
import sys
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, FASHION, MNIST, ROOT, SCRATCH, convas, new, report, run_chosen
from engine.data.decoding.strokes import read_drawings
from engine.inference.model import BUILT_IN, Model
from engine.onnx_tools.runner import Feed, concatenate
from engine.project.data import Data
from engine.runs.runs import Runs
from engine.sources.reading import load


def answers(model: Model, source: str) -> tuple[Feed, np.ndarray]:
    dataset = load(Data(source=source))
    assert dataset.samples.targets is not None
    return concatenate(
        [model.run(feed) for feed in dataset.feeds(dataset.sets.test)]
    ), dataset.samples.targets[dataset.sets.test]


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
        "MNIST test set",
        f"{hits.mean():.2%} right, {1 - given['familiar'].mean():.2%} rejected",
        "99.5%, at most 1%",
    )
    report(
        "Calibration error there", f"{calibration_error(given['probabilities'].max(1), hits):.2%}"
    )
    report("File size", f"{BUILT_IN.stat().st_size / 1e6:.2f} MB", "2 MB")


def capitals() -> None:
    if not (path := os.environ.get("CONVAS_CAPITALS")):
        report("Handwritten capitals", "skipped: CONVAS_CAPITALS names no strokes file")
        return
    sys.path.append(str(ROOT / "packaging" / "digit_model"))
    from capitals import LETTERS

    read = convas("predict", "digits", path).facts["predictions"]
    rejected = np.array([not each["familiar"] for each in read])
    labels = np.array([drawing.label for drawing in read_drawings(Path(path))])
    counted = rejected[np.isin(labels, LETTERS)]
    measured = f"{counted.mean():.2%} of {len(counted):,}"
    report("Capitals that look like no digit, rejected", measured, "95%")
    for letter in np.unique(labels):
        each = rejected[labels == letter]
        name = f"  {letter}" + (" (like a digit, not counted)" if letter not in LETTERS else "")
        report(name, f"{each.mean():.1%} of {len(each):,}")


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
    """The recipe was settled on the validation parts of MNIST and Fashion-MNIST, and no photos."""
    photos = str(DATA / "images" / "cats-dogs")
    sources = {"MNIST": str(MNIST), "Fashion-MNIST": FASHION, "cats and dogs": photos}
    for template, name, epochs in [
        ("classic-cnn", "MNIST", 2),
        ("dense-baseline", "MNIST", 3),
        ("digits", None, None),
        ("classic-cnn", "Fashion-MNIST", 2),
    ]:
        options = ["--data", sources[name], f"--set=training.epochs={epochs}"] if name else []
        convas("train", project := new("own", "--template", template, *options))
        model = Model(Runs.of(project).with_model().model_file)
        report(
            f"{template}, trained on {name or 'its own digits'}, rejects",
            ", ".join(
                f"{1 - answers(model, source)[0]['familiar'].mean():.1%} of {each}"
                for each, source in sources.items()
            ),
            "90% of others, at most 5% of its own kind",
        )


if __name__ == "__main__":
    run_chosen(
        {
            "built-in": built_in,
            "capitals": capitals,
            "scribbles": scribbles,
            "unfamiliar": unfamiliar,
        }
    )
