"""Jobs that run an ONNX model."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from engine.base.errors import InputError
from engine.base.lazy import onnx
from engine.base.storage import cache_folder, write_file
from engine.data.cache import stamp
from engine.data.decoding.unclear import UnclearError
from engine.inference import bulk
from engine.inference.model import BUILT_IN, Model
from engine.inference.reasons import ExplainedModel
from engine.inference.tables import predict_row
from engine.kinds.base import Answered
from engine.onnx_tools.builder import opened_at
from engine.onnx_tools.tensor_names import FEATURES
from engine.runs.guard import check_output, check_table_output
from engine.tasks.base import Prediction
from engine.worker import jobs, replies
from engine.worker.context import Context, handle


@handle.register
def _predict(job: jobs.Predict, context: Context) -> replies.Predicted:
    if job.output:
        check_output(
            job.output, job.project or job.model, *job.inputs, data=[*job.inputs, job.model]
        )
    if job.output and job.output.suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"Predictions are written as CSV, so {job.output.name} must end in .csv.")
    name = "The digit model" if job.model == BUILT_IN else (job.project or job.model).name
    model = (
        ExplainedModel(job.model, name, context.progress)
        if job.explain
        else Model(job.model, threads=1)
    )
    if job.output:
        check_table_output(job.output, model.interface.source_schema.columns)
    answers = _at_least_one(bulk.predict(model, job.inputs, context.progress))
    kept, counts = list[Prediction](), Counter[str]()
    for given, prediction in bulk.write_csv(answers, model, job.output) if job.output else answers:
        counts.update(["total", *prediction.keys() & {"error", "note"}])
        if job.most_kept is None or len(kept) < job.most_kept:
            kept.append(prediction | given if given.keys() == {"file"} else prediction)
    return replies.Predicted.model_construct(
        predictions=kept, total=counts["total"], failed=counts["error"], doubted=counts["note"]
    )


def _at_least_one(answers: Iterator[Answered]) -> Iterator[Answered]:
    """Raises before an earlier output is replaced by one that holds nothing but errors."""
    reason, answered = None, False
    try:
        for each in answers:
            reason = reason or each.prediction.get("error")
            answered = answered or "error" not in each.prediction
            yield each
    except UnclearError as error:
        raise InputError(error.without_settings) from error
    if not answered:
        raise InputError(reason or "There is nothing to predict in the input.")


@handle.register
def _predict_row(job: jobs.PredictRow, context: Context) -> replies.Predicted:
    model = _kept_open(job.model, job.explain, job.model.is_file() and stamp(job.model))
    return replies.Predicted(predictions=[predict_row(model, job.texts)])


@lru_cache(maxsize=1)
def _kept_open(path: Path, explain: bool, version: object) -> Model:
    """A form asks at every key, and opening a model takes longer than its answer."""
    return ExplainedModel(path) if explain else Model(path)


@handle.register
def _adapt(job: jobs.Adapt, context: Context) -> replies.Adapted:
    model = Model(job.model)
    folder = cache_folder(f"models/{hashlib.sha256(model.content).hexdigest()[:16]}")
    write_file(folder / "model.onnx", model.content)
    write_file(
        folder / "preparation.onnx",
        opened_at(onnx.load_from_string(model.content), FEATURES).SerializeToString(),
    )
    return replies.Adapted(folder=folder)
