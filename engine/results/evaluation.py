"""Scoring a run on a part of its data, through the very file that is exported."""

import numpy as np

from engine.data.dataset import Dataset, load
from engine.data.generated import generated
from engine.data.interface import Interface
from engine.errors import InputError, MissingDataError
from engine.inference.model import Model
from engine.onnx_runner import Feed, concatenate, in_batches
from engine.progress import Progress, silent
from engine.project.data import ColumnChoice, Data, Part
from engine.results.baselines import baselines
from engine.results.metrics import Scored, accuracy_interval
from engine.results.runs import Run
from engine.results.stored import Evaluation

PICTURES_KEPT = 16
MOST_RECONSTRUCTED_VALUES = 50_000_000


def dataset_of(run: Run, moved: Data | None = None, progress: Progress = silent) -> Dataset:
    """The samples that the run saw. `moved` says where the project has its data now."""
    data = run.document().data
    if not data.source:
        return generated(run.document())
    if run.has("interface.json"):
        data = _as_guessed(data, run.read("interface", Interface))
    try:
        dataset = load(data, progress)
    except MissingDataError:
        if moved is None:
            raise
        dataset = load(data.changed(source=moved.source, test_source=moved.test_source), progress)
    if run.record().data not in ("", dataset.identity):
        raise InputError(
            f"The data has changed since run {run.id}, so what it held out is no longer known. "
            "Train again."
        )
    return dataset


def _as_guessed(data: Data, interface: Interface) -> Data:
    """Settles a table as the run read it, since another version of Convas may guess otherwise."""
    if interface.kind == "images":
        return data
    settled: dict[str, dict[str, object]]
    settled = {name: {"type": "number"} for name in interface.value_columns}
    if interface.kind == "table":
        settled = {name: {"used": False} for name in interface.table_columns}
        settled |= {each.name: {"type": each.type, "used": True} for each in interface.inputs}
    columns = data.columns | {
        name: data.columns.get(name, ColumnChoice()).changed(**values)
        for name, values in settled.items()
    }
    is_series = interface.kind == "series" and interface.task != "forecast"
    table = data.table.changed(rows="series") if is_series else data.table
    return data.changed(target=interface.target, task=interface.task, columns=columns, table=table)


def usual_part(dataset: Dataset) -> Part:
    return "test" if len(dataset.parts.test) else "validation"


def evaluate(run: Run, dataset: Dataset, part: Part, progress: Progress = silent) -> Evaluation:
    """Also stores the answers in the run, for the Results page."""
    rows = getattr(dataset.parts, part)
    if not dataset.data.source:
        raise InputError(f"Run {run.id} was imported without data. Import it again, with --data.")
    if not len(rows):
        raise InputError(f"The data has no {part} part. Give it a share, or choose another part.")
    model = Model(run.model_file)
    given: Feed = {}
    if dataset.interface.task == "denoising":
        rows = np.random.default_rng(0).permutation(rows)  # the first few are kept as pictures
        rows = rows[: MOST_RECONSTRUCTED_VALUES // int(np.prod(dataset.interface.shape))]
        given = _with_noise(dataset, rows)
        noisy = {model.interface.inputs[0].input: given["noisy"]}
        feeds = in_batches(noisy, model.interface.batch_size)
        targets: np.ndarray | None = given["clean"]
    else:
        feeds = dataset.feeds(rows)
        targets = None if dataset.samples.targets is None else dataset.samples.targets[rows]
    pieces, done = [], 0
    for feed in feeds:
        pieces.append(model.run(feed))
        done += len(next(iter(feed.values())))
        progress(f"Scoring the {part} part", done / len(rows))
    scored = Scored(model.interface, concatenate(pieces), targets)
    metrics = scored.metrics()
    evaluation = Evaluation(
        part=part,
        samples=len(rows),
        metrics=metrics,
        baselines=baselines(run, dataset, rows, scored, given),
        interval=accuracy_interval(metrics["accuracy"], len(rows)) if scored.classifies else None,
    )
    stored = (
        scored.answers | given | {"rows": rows} | ({} if targets is None else {"targets": targets})
    )
    run.write_arrays(
        part, {name: each[:PICTURES_KEPT] if given else each for name, each in stored.items()}
    )
    run.write(part, evaluation)
    return evaluation


def _with_noise(dataset: Dataset, rows: np.ndarray) -> Feed:
    """Clean samples and noisy ones, in the user's units."""
    from engine.data.augment import add_noise  # onnx takes a while to import

    clean = dataset.take(rows)
    noisy = add_noise(clean, dataset.data.noise, np.random.default_rng(dataset.data.split.seed))
    if clean.dtype == np.uint8:
        return {"clean": clean, "noisy": noisy}
    mean = np.array(dataset.preparation.mean, np.float32)
    deviation = np.array(dataset.preparation.deviation, np.float32)
    return {"clean": clean * deviation + mean, "noisy": noisy * deviation + mean}
