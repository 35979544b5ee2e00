"""How long reasons take, for one row in the window's helper and for a file of 1,000."""

import time
from functools import partial
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.common import SCRATCH, convas, new, report, run_chosen
from engine.runs.events import Controls
from engine.runs.runs import Runs
from engine.worker import jobs
from engine.worker.context import Context
from engine.worker.perform import perform


def explain(columns: int) -> None:
    """Numbers, a date and a category of 2,000 values, with the suggested network."""
    rng, rows = np.random.default_rng(0), 10_000
    frame = pd.DataFrame(rng.normal(size=(rows, columns - 2)).round(3)).add_prefix("x")
    frame["day"] = (np.datetime64("2020-01-01") + rng.integers(0, 1000, rows)).astype(str)
    frame["product"] = [f"p{each}" for each in rng.integers(0, 2000, rows)]
    frame["y"] = 3 * frame.x0 - 2 * frame.x1 + frame.x2 * frame.x3 + rng.normal(0, 0.3, rows)
    frame.to_csv(data := SCRATCH / "table.csv", index=False)
    frame[:1000].to_csv(thousand := SCRATCH / "thousand.csv", index=False)
    project = new(f"of{columns}", "--data", data, "--target", "y", "--column", "product=category")
    convas("train", project, "--epochs", 2)

    model, seconds = Runs.of(project).with_model().model_file, []
    for row in frame[:21].astype(str).to_dict("records"):
        job, began = jobs.PredictRow(model=model, texts=row, explain=True), time.perf_counter()
        perform(job, Context(lambda _: None, Controls()))
        seconds.append(time.perf_counter() - began)
    measured = (
        f"{1000 * median(seconds[1:]):.0f} ms; {1000 * seconds[0]:.0f} ms with opening the model"
    )
    report(f"Reasons for one row of {columns} columns", measured, "200 ms")
    done = convas("predict", model, thousand, "--explain", "--output", SCRATCH / f"{columns}.csv")
    report(f"Reasons for 1,000 rows of {columns} columns", f"{done.seconds:.1f} s", "20 s")


if __name__ == "__main__":
    run_chosen({"narrow": partial(explain, 20), "wide": partial(explain, 300)})
