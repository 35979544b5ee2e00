"""Jobs that look into a trained run."""

from contextlib import suppress

import numpy as np

from engine.base.errors import ChangedDataError, InputError
from engine.base.lazy import onnx
from engine.data.checksum import checksum
from engine.data.keys import locate, own_keys
from engine.data.samples import Samples
from engine.data.splits import Sets
from engine.data.summary import Pixels
from engine.data.table_keys import TableKeys
from engine.export.assemble import with_threshold
from engine.inference.tables import row_texts
from engine.kinds import kind_of
from engine.project import edits
from engine.project.data import Data, SetName
from engine.results.differences import as_trained
from engine.results.evaluation import add_trees, evaluate, evaluate_on
from engine.results.importance import importance
from engine.results.stored import rescored, stored_answers, stored_evaluations
from engine.runs.records import Evaluation
from engine.runs.run import Run
from engine.runs.samples import changed, read_like, stored_rosters
from engine.tasks.thresholds import cheapest
from engine.worker import jobs, replies
from engine.worker.context import Context, handle
from engine.worker.opened import Opened


@handle.register
def _evaluate(job: jobs.Evaluate, context: Context) -> replies.Evaluated:
    opened, done = Opened(job, context), list[Evaluation]()
    run = opened.with_trees
    for set_name in job.sets[:-1]:  # what is asked for last is what counts
        with suppress(InputError):
            done += filter(None, [_scored(opened, set_name)])
    done += filter(None, [_scored(opened, job.sets[-1] if job.sets else "test")])
    if not done:
        set_name = job.sets[-1] if job.sets else "validation"
        done = [
            _scored(opened, set_name) or evaluate(run, opened.dataset, set_name)
        ]  # which says why not
    return replies.Evaluated(run=run.id, evaluations=done, outdated=opened.outdated)


def _scored(opened: Opened, set_name: SetName) -> Evaluation | None:
    """None if the run has no such set. Once the data has changed, a stored score stands."""
    run, now, progress = opened.run, opened.now, opened.context.progress
    if set_name == "test" and now and now.test_source and _is_other_test_data(run, now):
        return evaluate_on([run], now.test_source, now, progress)[0].keep(run)
    stored = [each for each in stored_evaluations(run) if each.part == set_name and not each.source]
    try:
        dataset = opened.whole_dataset if stored else opened.dataset
    except ChangedDataError:
        if not stored:
            raise
        return stored[0]
    if len(getattr(dataset.sets, set_name)):
        return evaluate(run, dataset, set_name, progress)
    if any(len(getattr(Sets.of(each.sets), set_name)) for each in stored_rosters(run)[:1]):
        raise changed(run)
    return None


def _is_other_test_data(run: Run, now: Data) -> bool:
    if contents := run.record().contents:
        return contents != checksum(now)
    return run.document().data.test_source != now.test_source


@handle.register
def _evaluate_on(job: jobs.EvaluateOn, context: Context) -> replies.EvaluatedOn:
    opened = [Opened(job.changed(run=run), context) for run in [job.run, *job.others]]
    runs = [each.with_trees for each in opened]
    scorings = evaluate_on(runs, job.source, opened[0].now, context.progress)
    return replies.EvaluatedOn(
        runs=[
            replies.Evaluated(
                run=each.run.id, evaluations=[scoring.evaluation], outdated=each.outdated
            )
            for each, scoring in zip(opened, scorings, strict=True)
        ]
    )


@handle.register
def _fit_trees(job: jobs.FitTrees, context: Context) -> replies.Published:
    opened = Opened(job, context)
    add_trees(opened.published, opened.whole_dataset, context.progress)
    return replies.Published(run=opened.run.id)


@handle.register
def _permutation_importance(job: jobs.PermutationImportance, context: Context) -> replies.Published:
    opened = Opened(job, context)
    if not kind_of(opened.dataset.interface).has_columns or not len(opened.dataset.sets.validation):
        raise InputError("Column importance needs a table with a validation set.")
    importance(opened.published, opened.dataset, context.progress)
    return replies.Published(run=opened.run.id)


@handle.register
def _set_threshold(job: jobs.SetThreshold, context: Context) -> replies.ThresholdSet:
    opened = Opened(job, context)
    run = opened.published
    interface = run.interface.read()
    if interface.threshold is None:
        raise InputError(
            "Only a model with two classes, or one that finds anomalies, has a threshold."
        )
    if job.costs and not interface.labels:
        raise InputError("Costs need labelled samples, on which errors can be counted.")
    threshold = _cheapest(opened, job) if job.threshold is None else job.threshold
    if threshold < 0:
        raise InputError("A threshold cannot be negative.")
    interface = interface.changed(threshold=threshold, costs=job.costs)
    interface.task.check()
    model = with_threshold(onnx.load_from_string(run.model_file.read_bytes()), interface)
    run.keep_models(run.proof.read(), {"model.onnx": model.SerializeToString()})
    run.interface.write(interface)
    run.save_document(edits.set_data(run.document(), threshold=job.threshold, costs=job.costs))
    for stored in stored_evaluations(run):
        if "keys" in stored_answers(run, stored.part).answers:
            stored = rescored(run, stored.part)
        else:  # the baselines' answers are missing too
            stored = evaluate(run, opened.dataset, stored.part)
        if stored.part == "validation":
            run.update(scores=stored.metrics)
    then, now = as_trained(run).data, job.document
    settings = then.model_dump(include={"target", "positive", "costs"})
    settings["threshold"] = job.threshold
    applies = (
        now and now.data.target in (None, then.target) and now.signature.task_name == then.task
    )
    applies = applies and now and now.signature.classes == interface.labels
    return replies.ThresholdSet(run=run.id, settings=settings if applies else {})


def _cheapest(opened: Opened, job: jobs.SetThreshold) -> float:
    run = opened.run
    if not job.costs:
        raise InputError("Give a threshold, or the costs of the two errors.")
    if not run.answers("validation").exists and not _scored(opened, "validation"):
        raise InputError(
            f"Run {run.id} has no validation set to choose a threshold on, and the test set must "
            "not choose. Give the threshold itself."
        )
    return cheapest(stored_answers(run, "validation"), job.costs)


@handle.register
def _illustrate(job: jobs.Illustrate, context: Context) -> replies.Illustrated:
    samples, rows = _scored_samples(Opened(job, context), job.part, job.places)
    shown = kind_of(samples.interface).illustrate(samples, rows)
    return (
        replies.Illustrated(pixels=shown)
        if isinstance(shown, Pixels)
        else replies.Illustrated(texts=shown)
    )


@handle.register
def _read_row(job: jobs.ReadRow, context: Context) -> replies.RowRead:
    samples, (row,) = _scored_samples(Opened(job, context), job.part, [job.place])
    if row < 0 or not isinstance(samples.keys, TableKeys):
        raise InputError("That row is no longer in the data.")
    return replies.RowRead(texts=row_texts(samples.keys, row))


def _scored_samples(opened: Opened, part: SetName, places: list[int]) -> tuple[Samples, np.ndarray]:
    """The samples, and the rows among them of those answers. -1 is one that is gone."""
    run, answers = opened.run, opened.run.answers(part).read()
    if run.evaluation(part).read().source and opened.now and opened.now.test_source:
        data = run.document().data.only(opened.now.test_source)
        samples = read_like(run, data, opened.context.progress)[0]
    else:
        samples = opened.dataset.samples
    if "keys" in answers:
        return samples, locate(answers["keys"][places], own_keys(samples.keys))
    return opened.whole_dataset.samples, answers["rows"][places]  # rows of the run's whole data
