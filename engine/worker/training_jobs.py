"""Jobs that need Keras."""

from contextlib import suppress

import psutil

from engine.base.errors import InputError
from engine.data.dataset import Dataset
from engine.project import edits, file
from engine.project.checks import checked
from engine.project.document import Document
from engine.project.paths import differences
from engine.results.differences import as_trained
from engine.runs.events import Halted, Working
from engine.runs.inheritance import inherited_weights
from engine.runs.provenance import Origin, divided
from engine.runs.run import Run
from engine.runs.runs import Runs
from engine.runs.samples import changed, dataset_of, is_whole
from engine.sources import reading
from engine.studies import study_runner
from engine.studies.pools import open_pool
from engine.studies.study_runner import train_elsewhere
from engine.system.backend_choice import chosen_backend
from engine.system.devices import CPU
from engine.system.gpu_advice import why_no_gpu
from engine.system.installation import nvidia_gpus
from engine.worker import jobs, replies
from engine.worker.context import Context, handle
from engine.worker.with_keras import converter, devices, publish, rate_finder, runner, warm_up


@handle.register
def _probe_devices(job: jobs.ProbeDevices, context: Context) -> replies.DevicesProbed:
    if job.warm_up:
        warm_up.warm_up()
    backend, (gpus, failures) = chosen_backend(), devices.probe()
    memories = {each.name: each.memory for each in nvidia_gpus()}
    gpus = [each.changed(memory=each.memory or memories.get(each.name)) for each in gpus]
    reason = " ".join(failures) or ("" if gpus else why_no_gpu(backend))
    cpu = CPU.changed(memory=psutil.virtual_memory().total)
    return replies.DevicesProbed(backend=backend, devices=[cpu, *gpus], why_no_gpu=reason)


@handle.register
def _train(job: jobs.Train, context: Context) -> replies.Trained:
    runs, (document, dataset, origin) = Runs.of(job.project), _ready(job, context)
    origin.record["overrides"] = _overrides(job)
    if job.cluster:
        with open_pool(job.cluster, job.device) as pool:
            run = train_elsewhere(
                pool, runs, document, dataset, origin, job.device, context.emit, context.controls
            )
        context.emit(Halted(trouble=run.record().trouble))
        return _finish(run, dataset, context)
    converter.get_ready()
    run = runner.begin(runs, document, dataset, job.name)
    with runner.discarded_if_it_never_starts(run):
        origin.write(run)
        runner.train(run, dataset, origin.weights, job.device, context.emit, context.controls)
    return _finish(run, dataset, context)


@handle.register
def _resume(job: jobs.Resume, context: Context) -> replies.Trained:
    runs = Runs.of(job.project)
    run = runs.get(job.run)
    run.check_resumable(job.epochs)
    dataset = dataset_of(run, job.document.data, context.progress)
    if not is_whole(run, dataset):
        raise changed(run)
    # A checkpoint has its weights, so the run that they came from may be gone by now.
    start_from = run.weights.get()
    parent = run.document().training.start_from
    if parent and not start_from and not run.checkpoint.exists:
        start_from, _ = inherited_weights(runs.with_model(parent), run.document(), dataset)
    then, now = as_trained(run).data, job.document.data
    if (
        (now.threshold is not None or now.costs)
        and now.target in (None, then.target)
        and now.positive in (None, then.positive)
    ):
        run.save_document(edits.set_data(run.document(), threshold=now.threshold, costs=now.costs))
    runner.train(
        run, dataset, start_from, job.device, context.emit, context.controls, epochs=job.epochs
    )
    return _finish(run, dataset, context)


@handle.register
def _find_rate(job: jobs.FindRate, context: Context) -> replies.RateFound:
    document, dataset, origin = _ready(job, context)
    rates, losses, suggested = rate_finder.find_rate(
        checked(document), dataset, origin.weights, job.device, context.progress
    )
    return replies.RateFound(rates=rates, losses=losses, suggested=suggested)


@handle.register
def _study(job: jobs.Study, context: Context) -> replies.Studied:
    runs = Runs.of(job.project)
    if not job.plan and not runs.studies.all():
        raise InputError("The project has no study to resume.")
    with open_pool(job.cluster, job.device) as pool:
        study = (
            study_runner.begin(runs, job.document, job.plan, context.emit, context.controls)
            if job.plan
            else runs.studies.all()[-1]
        )
        with study.claimed():
            study_run = study_runner.StudyRunner(
                study, runs, pool, job.device, context.emit, context.controls
            )
            findings = study_run.run(
                lambda found: context.emit(replies.StudyAdvanced(findings=found))
            )
    return replies.Studied(study=study.id, findings=findings)


def _ready(job: jobs.Train | jobs.FindRate, context: Context) -> tuple[Document, Dataset, Origin]:
    samples = reading.read(job.document.data, context.progress)
    dataset, origin = divided(Runs.of(job.project), job.document, samples)
    return checked(dataset.described(job.document)).document, dataset, origin


def _overrides(job: jobs.Train) -> list[str]:
    with suppress(InputError):
        return list(differences(file.load(job.project), job.document))
    return []


def _finish(run: Run, dataset: Dataset, context: Context) -> replies.Trained:
    runner.release_memory()
    record = run.record()
    if record.status != "failed" and converter.can_convert():
        context.emit(Working(doing="Making the ONNX model", share=0))
        publish.publish(run, dataset)
        runner.release_memory()
    elif record.status != "failed":
        run.update(message=f"{record.message} {publish.NEEDS_TENSORFLOW}".strip())
    return replies.Trained(run=run.id, status=record.status, message=run.record().message)
