"""Jobs that look into a trained run."""

import numpy as np

from engine.data.describe import describe
from engine.data.interface import Interface
from engine.errors import InputError
from engine.project.data import PARTS
from engine.results.evaluation import evaluate, usual_part
from engine.results.importance import importance
from engine.storage import write_file
from engine.worker import jobs
from engine.worker.context import Context, handle
from engine.worker.opened import Opened


@handle.register
def _evaluate(job: jobs.Evaluate, context: Context) -> jobs.Evaluated:
    opened = Opened(job, context)
    run, dataset = opened.published, opened.dataset
    parts = (
        [part for part in job.parts if len(getattr(dataset.parts, part))]
        or job.parts
        or [usual_part(dataset)]
    )
    return jobs.Evaluated(
        run=run.id, evaluations=[evaluate(run, dataset, part, context.progress) for part in parts]
    )


@handle.register
def _weigh(job: jobs.Weigh, context: Context) -> jobs.Published:
    opened = Opened(job, context)
    if opened.dataset.interface.kind != "table" or not len(opened.dataset.parts.validation):
        raise InputError("Column importance needs a table with a validation part.")
    importance(opened.published, opened.dataset, context.progress)
    return jobs.Published(run=opened.run.id)


@handle.register
def _set_threshold(job: jobs.SetThreshold, context: Context) -> jobs.Published:
    import onnx  # takes a while to import

    from engine.export.assemble import with_threshold

    opened = Opened(job, context)
    run, dataset = opened.published, opened.dataset
    interface = run.read("interface", Interface)
    if interface.threshold is None:
        raise InputError(
            "Only a model with two classes, or one that finds anomalies, has a threshold."
        )
    if job.threshold < 0 or (interface.task == "classification" and job.threshold > 1):
        raise InputError("The threshold of a classifier must lie between 0 and 1.")
    interface = interface.changed(threshold=job.threshold)
    model = with_threshold(onnx.load_from_string(run.model_file.read_bytes()), interface)
    write_file(run.model_file, model.SerializeToString())
    run.write("interface", interface)
    for part in (part for part in PARTS if run.has(f"{part}.json")):
        scores = evaluate(run, dataset, part).metrics
        if part == "validation":
            run.update(scores=scores)
    return jobs.Published(run=run.id)


@handle.register
def _illustrate(job: jobs.Illustrate, context: Context) -> jobs.Illustrated:
    dataset = Opened(job, context).dataset
    interface, texts = dataset.interface, {}
    for row in job.rows if interface.kind != "images" else ():
        feed = next(dataset.feeds(np.array([row])))
        values = [(each.name, each.type, feed[each.input][0]) for each in interface.inputs]
        texts[row] = ", ".join(_shown(*each) for each in values[:30])
    return jobs.Illustrated(summary=describe(dataset), texts=texts)


def _shown(name: str, kind: str, value: np.ndarray) -> str:
    if kind == "series":
        return " ".join(f"{each:.3g}" for each in value[-12:, 0])
    if value == "" or value != value:
        return f"{name} missing"
    if kind == "date":
        return f"{name} {np.datetime64(int(value), 'D')}"
    return f"{name} {value}" if kind == "category" else f"{name} {value:g}"
