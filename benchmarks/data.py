"""Reading large generated data, and predicting in bulk."""

import time

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.common import DATA, MNIST, SCRATCH, convas, new, python, report, run_chosen
from engine.project.data import Data
from engine.runs.events import Controls
from engine.sources.reading import load
from engine.worker import jobs, replies
from engine.worker.context import Context
from engine.worker.perform import perform

KERAS_PASS = """
import keras, sys, time
began = time.perf_counter()
for folder in sys.argv[1:]:
    for _ in keras.utils.image_dataset_from_directory(folder, image_size=(64, 64), verbose=False): pass
print(time.perf_counter() - began)
"""
KERAS_PREDICT = """
import keras, numpy as np, pathlib, sys
from PIL import Image
x = np.stack([Image.open(path) for path in sorted(pathlib.Path(sys.argv[2]).iterdir())])[..., None] / 255
print(keras.saving.load_model(sys.argv[1]).predict(x).argmax(1).tolist())
"""
WITH_BUDGET = """
import sys
from engine.data import dataset
dataset.MEMORY_BUDGET = int(sys.argv[1])
from engine.cli.main import main
main(["train", sys.argv[2], "--json"])
"""


def table() -> None:
    rng, rows = np.random.default_rng(0), 1_000_000
    frame = pd.DataFrame(rng.normal(size=(rows, 23)).round(4)).add_prefix("number_")
    for index in range(5):
        frame[f"kind_{index}"] = np.array([f"value {n}" for n in range(5 + 8 * index)])[
            rng.integers(0, 5 + 8 * index, rows)
        ]
    frame["day"] = (np.datetime64("2015-01-01") + rng.integers(0, 3000, rows)).astype(str)
    frame["label"] = frame.number_0 > 0
    frame.to_csv(path := SCRATCH / "million.csv", index=False)
    began, previews = time.perf_counter(), []
    context = Context(
        lambda e: previews.extend([time.perf_counter() - began] * isinstance(e, replies.Previewed)),
        Controls(),
    )
    perform(jobs.Describe(data=Data(source=str(path))), context)
    report(
        "A million rows by 30 columns, previewed",
        f"{previews[0]:.1f} s; all described after {time.perf_counter() - began:.1f} s",
        "2 s",
    )
    began = time.perf_counter()
    assert len(load(Data(source=str(path))).packed) == rows
    report(
        "The same, from the file to training tensors",
        f"{time.perf_counter() - began:.1f} s",
        "10 s",
    )


def photos() -> None:
    large = SCRATCH / "large"
    for index, path in enumerate(
        sorted((DATA / "images" / "cats-dogs" / "test_set").glob("*/*"))[::10]
    ):
        (large / path.parent.name).mkdir(parents=True, exist_ok=True)
        Image.open(path).resize((4000, 3000)).save(large / path.parent.name / f"{index}.jpg")
    small = DATA / "images" / "cats-dogs"
    for name, source, folders in (
        ("3,000 small photos", small, sorted(small.iterdir())),
        ("100 photos of 12 megapixels", large, [large]),
    ):
        began = time.perf_counter()
        load(Data(source=str(source)))
        ours, keras = time.perf_counter() - began, python("-c", KERAS_PASS, *folders).facts
        report(
            f"Preparing {name}",
            f"{keras / ours:.1f}x ({ours:.1f} s against {keras:.1f} s for one pass of Keras)",
            "1x",
        )


def beyond_memory() -> None:
    project = new(
        "disk",
        "--data",
        DATA / "images" / "cats-dogs",
        "--from-scratch",
        data__images__size=128,
        training__epochs=2,
    )
    convas(
        "set",
        project,
        *(f"training.augmentation.{name}=0" for name in ("flip", "rotate", "shift", "zoom")),
    )
    resident, streamed = (
        python("-c", WITH_BUDGET, budget, project) for budget in (10**9, 2 * 10**7)
    )
    share = resident.facts["epochs"][1]["seconds"] / streamed.facts["epochs"][1]["seconds"]
    report(
        "147 MB of pixels on a budget of 20 MB",
        f"{share:.0%} of resident speed; {streamed.megabytes:.0f} MB against {resident.megabytes:.0f}",
        "80%",
    )


def bulk() -> None:
    (folder := SCRATCH / "digits").mkdir()
    for index, pixels in enumerate(np.load(MNIST)["x_train"][:10_000]):
        Image.fromarray(pixels).save(folder / f"{index:05}.png")
    convas("train", project := new("bulk"), "--epochs", 2)
    convas("export", project, SCRATCH / "bulk.keras")
    ours = convas("predict", project, folder, "--output", SCRATCH / "out.csv")
    keras = python("-c", KERAS_PREDICT, SCRATCH / "bulk.keras", folder)
    report(
        "Predicting 10,000 digit files",
        f"{keras.seconds / ours.seconds:.1f}x ({ours.seconds:.1f} s against {keras.seconds:.1f} s)",
        "5x",
    )


def commands() -> None:
    table = DATA / "tables" / "titanic.csv"
    convas("train", project := new("quick", "--data", table, "--target", "Survived"))
    Image.fromarray(np.load(MNIST)["x_train"][0]).save(image := SCRATCH / "digit.png")
    for arguments in (
        ["templates"],
        ["check", project],
        ["new", SCRATCH / "other.convas", "--force"],
        ["data", table],
        ["evaluate", project],
        ["export", project, SCRATCH / "quick.onnx"],
        ["predict", "digits", image],
        ["predict", project, table],
    ):
        report(
            f"convas {arguments[0]}{' digits' * ('digits' in arguments)}",
            f"{min(convas(*arguments).seconds for _ in range(3)):.2f} s",
            "1 s",
        )


if __name__ == "__main__":
    run_chosen(
        {
            "table": table,
            "photos": photos,
            "disk": beyond_memory,
            "bulk": bulk,
            "commands": commands,
        }
    )
