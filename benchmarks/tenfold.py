"""Each command on generated inputs, at a usual size and at ten times that."""

import contextlib
import io
import json
import multiprocessing
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import SCRATCH, python, report, run_chosen

Generate = Callable[[Path, int], Path]
# A child's peak memory starts from its parent's, so the heavy work is kept out of this process.
ASIDE = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
TRAINED_ON = 300


def table(stem: Path, rows: int = 2000, columns: int = 10, categories: int = 20) -> Path:
    import pandas as pd

    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(3)).add_prefix("number ")
    more = {
        "kind": [f"kind {each}" for each in rng.integers(0, 20, rows)],
        "day": (np.datetime64("2015-01-01") + rng.integers(0, 3000, rows)).astype(str),
        "label": [f"class {each}" for each in rng.integers(0, categories, rows)],
    }
    frame.join(pd.DataFrame(more)).to_csv(path := stem.with_suffix(".csv"), index=False)
    return path


def series(stem: Path, steps: int) -> Path:
    hours = np.datetime64("2015-01-01T00:00") + 60 * np.arange(steps)
    values = np.sin(np.arange(steps) / 4) + np.random.default_rng(0).normal(0, 0.1, steps)
    lines = (f"{hour},{value:.3f}\n" for hour, value in zip(hours, values, strict=True))
    (path := stem.with_suffix(".csv")).write_text("time,load\n" + "".join(lines))
    return path


def photos(folder: Path, count: int) -> Path:
    rng = np.random.default_rng(0)
    for index in range(count):
        (place := folder / f"class {index % 4}").mkdir(parents=True, exist_ok=True)
        coarse = Image.fromarray(rng.integers(0, 256, (6, 8, 3), np.uint8))
        coarse.resize((160, 120)).save(place / f"{index}.jpg")
    return folder


def strokes(stem: Path, count: int) -> Path:
    walks = np.random.default_rng(0).normal(size=(count, 1, 30, 2)).cumsum(2).round(2).tolist()
    lines = (json.dumps({"label": i % 10, "strokes": walk}) for i, walk in enumerate(walks))
    (path := stem.with_suffix(".jsonl")).write_text("\n".join(lines))
    return path


def deepen(project: Path, layers: int) -> None:
    from engine.layers import Dense
    from engine.project import edits, file

    document = file.load(project)
    empty = edits.remove(document, [node.id for node in document.nodes])
    file.save(edits.append(empty, *[Dense(units=16)] * (layers - 1), Dense()), project)


def train(project: Path) -> None:
    """Barely: what it learns does not change what the other commands cost."""
    from engine.cli.main import main

    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        status = main(["train", str(project), "--epochs=1"])
    assert not status, f"{project.name} did not train"


def measure(*arguments: object) -> str:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, done = used(), python("-m", "gui", *arguments)  # --json would hold every prediction
    return f"{done.seconds:5.2f} s ({used() - before:5.2f} of CPU) {done.megabytes:4.0f} MB"


def costs(name: str, generate: Generate, size: int) -> dict[str, str]:
    stem = SCRATCH / f"{name}-{size}"
    data, project = ASIDE.submit(generate, stem, size).result(), stem.with_suffix(".convas")
    new = (
        "new",
        project,
        "--data",
        data,
        "--from-scratch",
        f"--set=data.split.subset={TRAINED_ON}",
    )
    found = {}
    if name == "layers":  # what reads only the data does not depend on them
        measure(*new)
        ASIDE.submit(deepen, project, size).result()
    else:
        found = {"data": measure("data", data), "new": measure(*new)}
    ASIDE.submit(train, project).result()
    return found | {
        "check": measure("check", project),
        "evaluate": measure("evaluate", project),
        "predict": measure("predict", project, data, "--output", SCRATCH / "answers.csv"),
        "export": measure("export", project, SCRATCH / "model.onnx"),
        "report": measure("export", project, SCRATCH / "report.html"),
    }


def compare(name: str, generate: Generate, size: int) -> None:
    usual, tenfold = costs(name, generate, size), costs(name, generate, 10 * size)
    for command in usual:
        what = f"{command}, {size:,} and {10 * size:,} generated {name}"
        report(what, f"{usual[command]}  | {tenfold[command]}")


def by_columns(stem: Path, columns: int) -> Path:
    return table(stem, columns=columns)


def by_categories(stem: Path, categories: int) -> Path:
    return table(stem, rows=10_000, categories=categories)


def by_layers(stem: Path, layers: int) -> Path:
    return table(stem)


CASES: dict[str, tuple[Generate, int]] = {
    "rows": (table, 10_000),
    "columns": (by_columns, 30),
    "categories": (by_categories, 50),
    "steps": (series, 5000),
    "photos": (photos, 100),
    "drawings": (strokes, 200),
    "layers": (by_layers, 6),
}

if __name__ == "__main__":
    run_chosen({name: partial(compare, name, *case) for name, case in CASES.items()})
