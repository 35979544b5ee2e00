"""Jobs that need Keras."""

import os
from contextlib import suppress

import psutil

from engine.data import sources
from engine.data.dataset import Dataset
from engine.devices import CPU
from engine.errors import InputError
from engine.events import Halted, Working
from engine.project import edits, file
from engine.project.checks import checked
from engine.project.document import Document
from engine.project.paths import differences
from engine.results.differences import as_trained
from engine.results.inheritance import inherited_weights
from engine.results.provenance import Origin, divided
from engine.results.run_data import changed, dataset_of, is_whole
from engine.results.runs import Run, Runs
from engine.system import nvidia_gpus, why_no_gpu
from engine.worker import jobs
from engine.worker.context import Context, handle


@handle.register
def _survey(job: jobs.Survey, context: Context) -> jobs.Surveyed:
    from engine.training import devices, warm_up

    if job.warm_up:
        warm_up.warm_up()
    backend, (gpus, failures) = os.environ["KERAS_BACKEND"], devices.probe()
    memories = {each.name: each.memory for each in nvidia_gpus()}
    gpus = [each.changed(memory=each.memory or memories.get(each.name)) for each in gpus]
    reason = " ".join(failures) or ("" if gpus else why_no_gpu(backend))
    cpu = CPU.changed(memory=psutil.virtual_memory().total)
    return jobs.Surveyed(backend=backend, devices=[cpu, *gpus], why_no_gpu=reason)


@handle.register
def _train(job: jobs.Train, context: Context) -> jobs.Trained:
    runs, (document, dataset, origin) = Runs.of(job.project), _ready(job, context)
    origin.record["overrides"] = _overrides(job)
    if job.cluster:
        from engine.studies.conductor import train_elsewhere
        from engine.studies.pools import open_pool

        with open_pool(job.cluster, job.device) as pool:
            run = train_elsewhere(
                pool, runs, document, dataset, origin, job.device, context.emit, context.controls
            )
        context.emit(Halted(trouble=run.record().trouble))
        return _finish(run, dataset, context)
    from engine.training import runner

    run = runner.begin(runs, document, dataset, job.name)
    with runner.discarded_if_it_never_starts(run):
        origin.write(run)
        runner.train(run, dataset, origin.weights, job.device, context.emit, context.controls)
    return _finish(run, dataset, context)


@handle.register
def _resume(job: jobs.Resume, context: Context) -> jobs.Trained:
    runs = Runs.of(job.project)
    run = runs.get(job.run)
    run.check_resumable(job.epochs)
    dataset = dataset_of(run, job.document.data, context.progress)
    if not is_whole(run, dataset):
        raise changed(run)
    # A checkpoint has its weights, so the run that they came from may be gone by now.
    start_from = run.read_arrays("weights") if run.has("weights.npz") else {}
    parent = run.document().training.start_from
    if parent and not start_from and not run.has("checkpoint.npz"):
        start_from, _ = inherited_weights(runs.with_model(parent), run.document(), dataset)
    then, now = as_trained(run).data, job.document.data
    if (
        now.threshold is not None
        and now.target in (None, then.target)
        and now.positive in (None, then.positive)
    ):
        run.save_document(edits.set_data(run.document(), threshold=now.threshold))

    from engine.training import runner

    runner.train(
        run, dataset, start_from, job.device, context.emit, context.controls, epochs=job.epochs
    )
    return _finish(run, dataset, context)


@handle.register
def _find_rate(job: jobs.FindRate, context: Context) -> jobs.RateFound:
    document, dataset, origin = _ready(job, context)
    from engine.training.rate_finder import find_rate

    rates, losses, suggested = find_rate(
        checked(document), dataset, origin.weights, job.device, context.progress
    )
    return jobs.RateFound(rates=rates, losses=losses, suggested=suggested)


@handle.register
def _study(job: jobs.Study, context: Context) -> jobs.Studied:
    from engine.studies import conductor
    from engine.studies.pools import open_pool

    runs = Runs.of(job.project)
    if not job.plan and not runs.studies.all():
        raise InputError("The project has no study to resume.")
    with open_pool(job.cluster, job.device) as pool:
        study = (
            conductor.begin(runs, job.document, job.plan, context.emit, context.controls)
            if job.plan
            else runs.studies.all()[-1]
        )
        with study.claimed():
            leader = conductor.Conductor(
                study, runs, pool, job.device, context.emit, context.controls
            )
            findings = leader.conduct(
                lambda found: context.emit(jobs.StudyAdvanced(findings=found))
            )
    return jobs.Studied(study=study.id, findings=findings)


def _ready(job: jobs.Train | jobs.FindRate, context: Context) -> tuple[Document, Dataset, Origin]:
    samples = sources.read(job.document.data, context.progress)
    dataset, origin = divided(Runs.of(job.project), job.document, samples)
    return checked(job.document.changed(signature=dataset.signature)).document, dataset, origin


def _overrides(job: jobs.Train) -> list[str]:
    with suppress(InputError):
        return list(differences(file.load(job.project), job.document))
    return []


def _finish(run: Run, dataset: Dataset, context: Context) -> jobs.Trained:
    from engine.training.publish import NEEDS_TENSORFLOW, can_convert, publish
    from engine.training.runner import release_memory

    release_memory()
    record = run.record()
    if record.status != "failed" and can_convert():
        context.emit(Working(doing="Making the ONNX model", share=0))
        publish(run, dataset)
        release_memory()
    elif record.status != "failed":
        run.update(message=f"{record.message} {NEEDS_TENSORFLOW}".strip())
    return jobs.Trained(run=run.id, status=record.status, message=run.record().message)
