"""`familiar` and `--int8` of the suggested photo model, on test photos. Downloads its weights.

CONVAS_OTHER_PHOTOS names a folder with one photo of each ImageNet class, in the order of the classes.
Its even ones served to settle the recipe, so only the odd ones are scored. CONVAS_FLOWERS names a
second subject, with `train` and `test` folders, which had no part in that.
"""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, SCRATCH, convas, new, report, run_chosen
from engine.data.decoding.images import decode_image, is_image
from engine.inference.model import Model
from engine.onnx_tools.runner import concatenate
from engine.runs.runs import Runs
from engine.sources.reading import load

ANIMALS = 398
"""ImageNet's first classes."""
CATS_AND_DOGS, FLOWERS = [*range(151, 269), *range(281, 286)], [984, 985, 986]


def other_subjects(own_classes: list[int]) -> dict[str, list[np.ndarray]]:
    rng = np.random.default_rng(1)
    sides = rng.integers(16, 400, 50)
    others = {
        "noise": [rng.integers(0, 256, (n, n, 1 + n % 2 * 2), np.uint8) for n in sides],
        "blanks": [
            np.full((64, 64, 3), c, np.uint8) for c in (0, 255, *rng.integers(0, 256, (48, 3)))
        ],
    }
    if folder := os.environ.get("CONVAS_OTHER_PHOTOS"):
        files = sorted(each for each in Path(folder).iterdir() if is_image(each.name))
        for name, classes in (
            ("animals", range(1, ANIMALS, 2)),
            ("objects", range(ANIMALS + 1, 1000, 2)),
        ):
            others[name] = [decode_image(files[i], 224) for i in classes if i not in own_classes]
    return others


def flagged(model: Model, images: Iterable[np.ndarray]) -> float:
    return 1 - float(np.mean([model.run({"image": each[None]})["familiar"] for each in images]))


def measure(source: Path | str, own_classes: list[int], **settings: object) -> None:
    convas("train", project := new("photos", "--data", source, **settings))
    facts = convas("export", project, small := SCRATCH / "int8.onnx", "--int8").facts["facts"]
    run = Runs.of(project).with_model()
    dataset, others = load(run.document().data), other_subjects(own_classes)
    rows, targets = dataset.sets.test, dataset.samples.targets
    assert targets is not None
    what = f"{Path(source).name}, {len(dataset.sets.training):,} photos"
    for form, path in (("float32", run.model_file), (f"8-bit {facts['In 8 bits']}", small)):
        model = Model(path)
        given = concatenate([model.run(feed) for feed in dataset.feeds(rows)])
        right = (given["probabilities"].argmax(1) == targets[rows]).mean()
        size = len(model.content) / 1e6
        report(f"{what}, {form}", f"{right:.1%} of {len(rows):,} right, {size:.1f} MB")
        report("  flagged, of its own kind", f"{1 - given['familiar'].mean():.1%}", "at most 5%")
        for name, images in others.items():
            report(f"  flagged, of {len(images)} {name}", f"{flagged(model, images):.1%}", "90%")


def flowers() -> None:
    if folder := os.environ.get("CONVAS_FLOWERS"):
        measure(folder, FLOWERS)


if __name__ == "__main__":
    pets = partial(measure, DATA / "images" / "cats-dogs", CATS_AND_DOGS)
    run_chosen({"pets": pets, "few": partial(pets, data__split__subset=50), "flowers": flowers})
