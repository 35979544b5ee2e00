"""Jobs that read data or models from outside."""

from contextlib import suppress
from pathlib import Path

from engine.data.dataset import load
from engine.data.describe import describe
from engine.errors import InputError
from engine.inference import bulk
from engine.inference.model import Model
from engine.layers import show_shape
from engine.project import edits
from engine.results.runs import Runs
from engine.worker import jobs
from engine.worker.context import Context, handle

PREVIEWED_FROM_BYTES, PREVIEW_ROWS = 10_000_000, 5000


@handle.register
def _describe(job: jobs.Describe, context: Context) -> jobs.Described:
    path = Path(job.data.source)
    is_text = path.suffix.lower() in (".csv", ".tsv", ".txt")
    if is_text and path.is_file() and path.stat().st_size > PREVIEWED_FROM_BYTES:
        with suppress(InputError):  # the first rows alone may all be of one class
            first_rows = describe(load(job.data, most_rows=PREVIEW_ROWS))
            context.emit(jobs.Previewed(summary=first_rows.changed(complete=False)))
    return jobs.Described(summary=describe(load(job.data, context.progress)))


@handle.register
def _import(job: jobs.Import, context: Context) -> jobs.Imported:
    from engine.importing.model import import_model, keep_as_run

    document, weights = import_model(job.model)
    if job.source:
        own = document.signature
        task = own.task if own.reconstructs or own.kind != "series" or own.classes else None
        document = edits.set_data(document, source=job.source, target=job.target, task=task)
        signature = load(document.data, context.progress).signature
        if signature.shape != own.shape or len(signature.classes) != len(own.classes):
            raise InputError(
                f"The model takes {show_shape(own.shape)} and knows {len(own.classes)} classes, but the "
                f"data gives {show_shape(signature.shape)} and has {len(signature.classes)}."
            )
        document = document.changed(signature=signature)
    return jobs.Imported(
        document=keep_as_run(document, weights, Runs.of(job.project), job.model.name)
    )


@handle.register
def _predict(job: jobs.Predict, context: Context) -> jobs.Predicted:
    if job.output and any(job.output.resolve() == each.resolve() for each in job.inputs):
        raise InputError(
            f"The predictions would replace their own input, {job.output.name}. Choose another name."
        )
    answers = bulk.predict(Model(job.model, threads=1), job.inputs, context.progress)
    kept, errors, total, failed = [], [], 0, 0
    for given, prediction, _ in bulk.write_csv(answers, job.output) if job.output else answers:
        total, failed = total + 1, failed + ("error" in prediction)
        errors += [prediction["error"]] if "error" in prediction and not errors else []
        if job.most_kept is None or len(kept) < job.most_kept:
            kept.append(prediction | ({"file": given["file"]} if list(given) == ["file"] else {}))
    if failed == total:
        raise InputError(errors[0] if errors else "There is nothing to predict in the input.")
    return jobs.Predicted.model_construct(predictions=kept, total=total, failed=failed)


@handle.register
def _predict_row(job: jobs.PredictRow, context: Context) -> jobs.Predicted:
    from engine.inference.tables import predict_row

    return jobs.Predicted(predictions=[predict_row(Model(job.model), job.texts)])
