"""Scoring a run through the very file that is exported: on its own sets, or on any labelled data."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from engine.base.errors import ChangedDataError, InputError, MissingDataError
from engine.base.progress import Progress, silent
from engine.data.augment import add_noise
from engine.data.dataset import Dataset
from engine.data.keys import own_keys
from engine.data.samples import Samples
from engine.data.splits import Parts
from engine.inference.model import Model
from engine.layers.base import count
from engine.onnx_tools.runner import Feed, concatenate, in_batches
from engine.project.data import Data, Part, source_title
from engine.results.baselines import baseline_answers, keep_trivial_answer
from engine.results.metrics import Scored
from engine.results.stored import summarised
from engine.runs.provenance import UNKNOWN_PAST, Learned, learned_by
from engine.runs.records import Evaluation
from engine.runs.run import Run
from engine.runs.samples import as_dataset, dataset_of, is_whole, read_like

PICTURES_KEPT = 16
MOST_RECONSTRUCTED_VALUES = 50_000_000


@dataclass(frozen=True)
class Scoring:
    evaluation: Evaluation
    answers: Feed

    def keep(self, run: Run) -> Evaluation:
        """For the Results page."""
        run.answers(self.evaluation.part).write(self.answers)
        run.evaluation(self.evaluation.part).write(self.evaluation)
        return self.evaluation


def evaluate(run: Run, dataset: Dataset, part: Part, progress: Progress = silent) -> Evaluation:
    rows, record = getattr(dataset.parts, part), run.record()
    if not dataset.data.source:
        raise InputError(
            f"Run {run.id} was imported without data. Score it on a labelled file, with --on."
        )
    if not len(rows):
        raise InputError(f"The data has no {part} part. Give it a share, or choose another part.")
    notes = [UNKNOWN_PAST.format(run.id)] if record.unknown_past or not record.data else []
    if not is_whole(run, dataset):
        notes.append(f"The data has changed since run {run.id}. These are its samples that remain.")
    elif not run.trivial.exists:
        keep_trivial_answer(run, dataset)
    raw_loss = None
    if part == "validation" and record.kept_epoch:
        raw_loss = run.history().epochs[record.kept_epoch - 1].val_loss
    known = Evaluation(part=part, notes=tuple(notes), raw_loss=raw_loss)
    return _score(run, dataset, rows, known, progress).keep(run)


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
        if not run.trivial.exists:
            with suppress(InputError):
                keep_trivial_answer(run, dataset_of(run, now, progress))
        # A denoiser's noise is scaled by these very samples, so they stand in for training too.
        dataset = as_dataset(samples, run.document().data, Parts(rows, rows[:0], rows))
        known = Evaluation(part="test", source=source_title(source), notes=tuple(notes))
        scorings.append(_score(run, dataset, rows, known, progress))
    return scorings


def _read_for(
    run: Run, source: str, now: Data | None, progress: Progress
) -> tuple[Samples, np.ndarray, list[str]]:
    """The samples, which of them this run can be scored on, and why not on the others."""
    data = run.document().data.changed(source=source, test_source="", drawings="")
    try:
        samples, unknown = read_like(run, data, progress)
    except (
        MissingDataError
    ) as error:  # it is not the project's data, so there is nothing to relocate
        raise InputError(f"There is nothing at {source}.") from error
    try:
        learned = learned_by(run, now)
    except (ChangedDataError, MissingDataError):
        learned = Learned([], in_full=False)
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
    notes += [each.message for each in samples.findings if each.kind in ("no_target", "unreadable")]
    return samples, ~seen, notes


def _score(
    run: Run, dataset: Dataset, rows: np.ndarray, known: Evaluation, progress: Progress
) -> Scoring:
    model = Model(run.model_file)
    given: Feed = {}
    if dataset.interface.task == "denoising":
        rows = np.random.default_rng(0).permutation(rows)  # the first few are kept as pictures
        rows = rows[: MOST_RECONSTRUCTED_VALUES // int(np.prod(dataset.interface.shape))]
        given = with_noise(dataset, rows)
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
        progress(f"Scoring the {known.part} part", done / len(rows))
    answers = concatenate(pieces) | baseline_answers(run, dataset, rows, given)
    evaluation = summarised(known, Scored(model.interface, answers, targets))
    answers |= given | {"rows": rows, "keys": own_keys(dataset.samples.keys)[rows]}
    answers |= {} if targets is None else {"targets": targets}
    return Scoring(evaluation, {n: v[:PICTURES_KEPT] if given else v for n, v in answers.items()})


def with_noise(dataset: Dataset, rows: np.ndarray) -> Feed:
    """Clean samples and noisy ones, in the user's units."""
    clean = dataset.take(rows)
    noisy = add_noise(clean, dataset.data.noise, np.random.default_rng(dataset.data.split.seed))
    if clean.dtype == np.uint8:
        return {"clean": clean, "noisy": noisy}
    mean = np.array(dataset.preparation.mean, np.float32)
    deviation = np.array(dataset.preparation.deviation, np.float32)
    return {"clean": clean * deviation + mean, "noisy": noisy * deviation + mean}
