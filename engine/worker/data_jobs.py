"""Jobs that read data or models from outside."""

from contextlib import suppress
from math import prod
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.data.checksum import checksum
from engine.data.dataset import Dataset, divide
from engine.data.summary import Pixels, Summary
from engine.importing.model import import_model, in_order_of, keep_as_run
from engine.importing.scaling import PixelRange, follow_scaling
from engine.kinds import KINDS, kind_of
from engine.layers import Shape, show_shape
from engine.project import edits, file
from engine.project.data import Data
from engine.project.signature import Signature
from engine.runs.projects import create_project
from engine.runs.provenance import earlier_rosters
from engine.runs.runs import Runs
from engine.sources import reading
from engine.sources.carry_over import carried_over
from engine.sources.describe import describe
from engine.sources.reading import load
from engine.tasks import TASKS
from engine.worker import jobs, replies
from engine.worker.context import Context, handle

PREVIEWED_FROM_BYTES, PREVIEW_ROWS = 10_000_000, 5000


@handle.register
def _describe(job: jobs.Describe, context: Context) -> replies.Described:
    path = Path(job.data.source)
    is_text = path.suffix.lower() in (".csv", ".tsv", ".txt")
    if is_text and path.is_file() and path.stat().st_size > PREVIEWED_FROM_BYTES:
        with suppress(InputError):  # the first rows alone may all be of one class
            first_rows = describe(load(job.data, most_rows=PREVIEW_ROWS))
            context.emit(replies.Previewed(summary=first_rows.changed(complete=False)))
    runs = Runs.of(job.project) if job.project else None

    def read(data: Data) -> Summary:
        samples = reading.read(data, context.progress)
        return describe(divide(samples, data, earlier_rosters(runs, data) if runs else ()))

    if job.before:
        data, summary, is_sequel = carried_over(job.data, job.before, read)
        contents = checksum(data.changed(source_schema=summary.source_schema))
        return replies.Described(summary=summary, data=data, contents=contents, is_sequel=is_sequel)
    contents = checksum(job.data)  # first, so that a change while it is read is not missed
    summary = read(job.data)
    as_read = job.data.changed(source_schema=summary.source_schema)
    if as_read.label_table() != job.data.label_table():  # only reading has shown that it counts
        contents = checksum(as_read)
    return replies.Described(summary=summary, data=job.data, contents=contents)


@handle.register
def _checksum(job: jobs.Checksum, context: Context) -> replies.Summed:
    return replies.Summed(contents=checksum(job.data))


@handle.register
def _import(job: jobs.Import, context: Context) -> replies.Imported:
    pixels = PixelRange(*job.pixels) if job.pixels else None
    model = import_model(job.model, pixels=pixels)
    own = model.document.signature
    if not own.main.pixels and own.classes and (image := _image_shape(job, own, context)):
        model = import_model(job.model, image, pixels)
        own = model.document.signature
    if pixels and not own.main.pixels:
        raise InputError(f"{job.model.name} takes no images, so it has no range of pixels.")
    if job.source:
        # One number from a series may be a forecast, which only the data tells.
        may_forecast = any(TASKS[name].in_time for name in kind_of(own).tasks)
        task = None if may_forecast and own.task.target_type == "number" else own.task_name
        document = edits.set_data(model.document, source=job.source, target=job.target, task=task)
        signature = _fitting(own, load(document.data, context.progress))
        model = in_order_of(model, signature.classes).changed(document.changed(signature=signature))
    document, set_aside = create_project(model.document, job.project)
    document = keep_as_run(model.changed(document), Runs.of(job.project), job.model.name)
    file.save(document, job.project)
    return replies.Imported(document=document, set_aside=set_aside, remarks=model.remarks)


def _fitting(own: Signature, dataset: Dataset) -> Signature:
    """The data's signature, if the model can take it."""
    found, schema = dataset.signature, dataset.interface.source_schema
    faults = []
    if found.shape != own.shape:
        faults.append(
            f"The model takes {show_shape(own.shape)}, but the data gives {show_shape(found.shape)}."
        )
    if len(found.classes) != len(own.classes):
        model_has, data_has = (
            f"{len(each.classes)} classes" if each.classes else "no classes"
            for each in (own, found)
        )
        faults.append(f"The model knows {model_has}, but the data has {data_has}.")
    if faults and schema.target and not found.main.pixels:
        names = schema.main.columns
        listed = ", ".join(names[:30]) + (", …" if names[30:] else "")
        faults.append(
            f"Its target is {schema.target}, and its inputs are {listed}. A column of categories "
            "gives a value for each. Keep only the model's inputs, in their order, and the target "
            "in the file, and name that with --target."
        )
    if faults:
        raise InputError(" ".join(faults))
    return found


@handle.register
def _follow_scaling(job: jobs.FollowScaling, context: Context) -> replies.Rescaled:
    run = follow_scaling(job.document, Runs.of(job.project))
    return replies.Rescaled(run=run.id if run else None)


def _image_shape(job: jobs.Import, own: Signature, context: Context) -> Shape | None:
    """Most first models take MNIST as 28 × 28 or as 784 values."""
    if not job.source:
        return (28, 28, 1) if own.shape in ((28, 28), (784,)) else None
    data = Data(source=job.source, target=job.target, task=own.task_name)
    found = load(data, context.progress).signature
    return found.shape if found.main.pixels and prod(found.shape) == prod(own.shape) else None


@handle.register
def _preview_augmentation(job: jobs.PreviewAugmentation, context: Context) -> replies.Augmented:
    images, rng = job.pixels.open(), np.random.default_rng(job.seed)
    few = np.repeat(images[np.linspace(0, len(images) - 1, 2, dtype=int)], 8, axis=0)
    changed = KINDS[job.kind].augment(few, job.augmentation, rng)
    changed[::8] = few[::8]
    return replies.Augmented(pixels=Pixels.of(changed))
