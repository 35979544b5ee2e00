"""Scoring a run through the very file that is exported: on its own sets, or on any labelled data."""

import os
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from engine.base.errors import InputError, MissingDataError
from engine.base.progress import Progress, silent
from engine.data.dataset import Dataset
from engine.data.interface import Interface
from engine.data.keys import own_keys
from engine.data.noise import add_noise
from engine.data.samples import Samples
from engine.data.splits import Sets
from engine.inference.model import Model
from engine.layers.base import count
from engine.onnx_tools.runner import Feed, concatenate, in_batches
from engine.project.data import Data, SetName, source_title
from engine.results.baselines import awaits_trees, baseline_answers, typical_answer
from engine.results.stored import rescored, stored_evaluations, summarised
from engine.results.subjects import about_subjects
from engine.results.trees import fit_trees
from engine.runs.provenance import UNKNOWN_PAST, learned_by
from engine.runs.records import Evaluation
from engine.runs.run import Run
from engine.runs.samples import as_dataset, dataset_of, is_whole, read_like, stored_rosters
from engine.tasks import intervals
from engine.tasks.metrics import Scored

PICTURES_KEPT = 16
MOST_RECONSTRUCTED_VALUES = 50_000_000


@dataclass(frozen=True)
class Scoring:
    evaluation: Evaluation
    answers: Feed

    def keep(self, run: Run) -> Evaluation:
        """For the Results page. In a read-only folder it is only shown."""
        if os.access(run.folder, os.W_OK):
            with run.locked():
                run.answers(self.evaluation.part).write(self.answers)
                run.evaluation(self.evaluation.part).write(self.evaluation)
        return self.evaluation


def evaluate(
    run: Run, dataset: Dataset, set_name: SetName, progress: Progress = silent
) -> Evaluation:
    rows, record = getattr(dataset.sets, set_name), run.record()
    if not dataset.data.source:
        raise InputError(
            f"Run {run.id} was imported without data. Score it on a labelled file, with --on."
        )
    if not len(rows):
        raise InputError(f"The data has no {set_name} set. Give it a share, or choose another set.")
    unknown = record.unknown_past or not record.data
    notes = [UNKNOWN_PAST.format(record.parent or run.id)] if unknown else []
    if not is_whole(run, dataset):
        notes.append(f"The data has changed since run {run.id}. These are its samples that remain.")
    if set_name != "training":
        notes += about_subjects(run, dataset.samples, rows, lambda: dataset)
    raw_loss = None
    if set_name == "validation" and record.kept_epoch:
        raw_loss = run.history().epochs[record.kept_epoch - 1].val_loss
    known = Evaluation(part=set_name, notes=tuple(notes), raw_loss=raw_loss)
    return _score(run, dataset, rows, known, typical_answer(run, lambda: dataset), progress).keep(
        run
    )


def add_trees(run: Run, dataset: Dataset, progress: Progress) -> None:
    """Fits them, and scores them on the held-out sets that have been scored without them."""
    if not run.trees.exists:
        run.trees.write(fit_trees(dataset, progress))
    for stored in stored_evaluations(run):
        if stored.part != "training" and not stored.source and "trees" not in stored.baselines:
            evaluate(run, dataset, stored.part)
            rescored(run, stored.part)  # the threshold may have been moved meanwhile


def evaluate_on(
    runs: list[Run], source: str, now: Data | None, progress: Progress
) -> list[Scoring]:
    """All on the same samples: those that none has trained on, of classes that all know."""
    readings = [_read_for(run, source, now, progress) for run in runs]
    scorings = []
    for run, (samples, usable, notes) in zip(runs, readings, strict=True):
        for others, theirs, _ in readings:
            if len(others) == len(samples):
                usable = usable & theirs
            elif (keys := samples.keys.by(others.keys.columns)) is not None:
                usable = usable & np.isin(keys, own_keys(others.keys)[theirs])
        if not usable.any():
            reasons = " ".join(note for _, _, each in readings for note in each)
            raise InputError(f"No sample of {source_title(source)} is left to score. {reasons}")
        rows = np.flatnonzero(usable)
        if runs[1:] and len(rows) < len(samples):
            notes = [
                f"All are scored on the same {len(rows):,} of {len(samples):,} samples.",
                *notes,
            ]
        trained = cache(partial(dataset_of, run, now, progress))
        typical, notes = (
            typical_answer(run, trained),
            notes + about_subjects(run, samples, rows, trained),
        )
        # A denoiser's noise is scaled by these very samples, so they stand in for training too.
        dataset = as_dataset(samples, run.document().data, Sets(rows, rows[:0], rows))
        known = Evaluation(part="test", source=source_title(source), notes=tuple(notes))
        scorings.append(_score(run, dataset, rows, known, typical, progress))
    return scorings


def _read_for(
    run: Run, source: str, now: Data | None, progress: Progress
) -> tuple[Samples, np.ndarray, list[str]]:
    """The samples, which of them this run can be scored on, and why not on the others."""
    data = run.document().data.only(source)
    try:
        samples, unknown = read_like(run, data, progress)
    except (
        MissingDataError
    ) as error:  # it is not the project's data, so there is nothing to relocate
        raise InputError(f"There is nothing at {source}.") from error
    learned = learned_by(run, now)
    seen, doubt = learned.seen(samples.keys, len(samples), run.id)
    notes = [doubt] if doubt else []
    if seen.any():
        notes.append(
            f"Left out {count(int(seen.sum()), 'sample')} that run {run.id} has trained on."
        )
    if unknown and samples.targets is not None:
        strange, listed = samples.targets < 0, ", ".join(unknown[:10])
        notes.append(
            f"Left out {count(int((strange & ~seen).sum()), 'sample')} whose class run {run.id} "
            f"does not know: {listed}."
        )
        seen |= strange
    told = ("no_target", "unreadable", "photo_folders")
    notes += [each.message for each in samples.findings if each.kind in told]
    return samples, ~seen, notes


def answered(
    model: Model, dataset: Dataset, rows: np.ndarray, progress: Progress = silent
) -> tuple[Scored, np.ndarray]:
    """The model's answers beside the truth, and the rows that they are for."""
    targets, given = dataset.samples.targets, Feed()
    if dataset.task.corrupts:
        rows = np.random.default_rng(0).permutation(rows)  # the first few are kept as pictures
        rows = rows[: MOST_RECONSTRUCTED_VALUES // int(np.prod(dataset.interface.shape))]
        given = _with_noise(dataset, rows)
        noisy = {model.interface.ports[0].input: given["noisy"]}
        feeds, targets = in_batches(noisy, model.interface.batch_size), given["clean"]
    else:
        feeds, targets = dataset.feeds(rows), None if targets is None else targets[rows]
    pieces, done = [], 0
    for feed in feeds:
        pieces.append(model.run(feed))
        done += len(next(iter(feed.values())))
        progress("Scoring", done / len(rows))
    return Scored(model.task, concatenate(pieces) | given, targets), rows


def _score(
    run: Run,
    dataset: Dataset,
    rows: np.ndarray,
    known: Evaluation,
    typical: np.ndarray | None,
    progress: Progress,
) -> Scoring:
    model = Model(run.model_file)
    scored, rows = answered(model, dataset, rows, progress)
    noisy = scored.answers.get("noisy")
    # On the training set the trees would be slow to score, and would only show their memory.
    awaited, trees = awaits_trees(run), {} if known.part == "training" else run.trees.get()
    notes = [*known.notes, str(trees.get("note", "")), _about_interval(run, model.interface)]
    known = known.changed(notes=[*filter(None, notes)], awaits_trees=awaited)
    answers = scored.answers | baseline_answers(run, dataset, rows, typical, noisy, trees)
    evaluation = summarised(known, replace(scored, answers=answers))
    answers |= {"rows": rows, "keys": own_keys(dataset.samples.keys)[rows]}
    answers |= {} if scored.targets is None else {"targets": scored.targets}
    kept = None if noisy is None else PICTURES_KEPT
    return Scoring(evaluation, {name: values[:kept] for name, values in answers.items()})


def _about_interval(run: Run, model: Interface) -> str:
    """A model from before there were intervals, or from elsewhere, has no lack to explain."""
    if not model.task.takes_interval or run.record().status == "imported":
        return ""
    samples, rosters = model.interval_samples, stored_rosters(run)
    too_few = any(len(Sets.of(each.sets).validation) < intervals.FEWEST for each in rosters[:1])
    return intervals.in_words(samples) if samples or too_few else ""


def _with_noise(dataset: Dataset, rows: np.ndarray) -> Feed:
    """Clean samples and noisy ones, in the user's units."""
    clean = dataset.take(rows)
    noisy = add_noise(clean, dataset.data.noise, np.random.default_rng(dataset.data.split.seed))
    if clean.dtype == np.uint8:
        return {"clean": clean, "noisy": noisy}
    mean = np.array(dataset.preparation.mean, np.float32)
    deviation = np.array(dataset.preparation.deviation, np.float32)
    return {"clean": clean * deviation + mean, "noisy": noisy * deviation + mean}
