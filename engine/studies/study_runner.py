"""Hands a study's runs to a pool, and records what comes back."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

from engine.base.errors import InputError
from engine.data.dataset import Dataset, by_the_settings, with_sets
from engine.data.splits import Sets
from engine.project.checks import checked
from engine.project.data import Data, Split
from engine.project.document import Document
from engine.project.paths import with_settings
from engine.runs.events import (
    Controls,
    EpochEnded,
    Event,
    Halted,
    Message,
    Stepped,
    Working,
    reporter,
)
from engine.runs.provenance import Origin, divided
from engine.runs.run import Run
from engine.runs.runs import Runs
from engine.runs.samples import stored_rosters
from engine.sources import reading
from engine.studies.plan import Candidate, Findings, Plan, applied, findings_file
from engine.studies.pools import Pool
from engine.studies.search import Search
from engine.studies.trial import Trial, keep, run_trial


@dataclass
class Running:
    number: int
    slot: int
    trial: Trial
    origin: Origin
    done: float = 0


def begin(
    runs: Runs, document: Document, plan: Plan, emit: Callable[[Event], None], controls: Controls
) -> Run:
    dataset, origin = divided(runs, document, reading.read(document.data, reporter(emit, controls)))
    document = dataset.described(document)
    checked(document)
    if not plan.folds and not len(dataset.sets.validation):
        raise InputError("A study ranks on validation data. Give that set a share, or use folds.")
    if any(
        "data.split.test" in path or "data.split.seed" in path
        for path in [*plan.vary, *plan.ranges]
    ):
        raise InputError(
            "A study must leave the test set as it is, so it cannot vary its share or seed."
        )
    findings = Findings(plan=plan, metric=dataset.task.metric, data=dataset.identity)
    if plan.search:
        Search(findings, document)
    else:
        findings.candidates = [Candidate(settings=each) for each in plan.variants(document)]
    runs.folder.mkdir(exist_ok=True)
    study = runs.studies.create(document, data=dataset.identity)
    origin.write(study)
    findings_file(study).write(findings)
    return study


class StudyRunner:
    """Goes on from whatever the study's folder holds, so resuming is no special case."""

    def __init__(
        self,
        study: Run,
        runs: Runs,
        pool: Pool,
        device: str,
        emit: Callable[[Event], None],
        controls: Controls,
    ) -> None:
        self.study, self.runs, self.pool, self.device = study, runs, pool, device
        self.emit, self.controls = emit, controls
        self.document, self.findings = study.document(), findings_file(study).read()
        if self.findings.starts_over:
            self.findings.candidates = [
                Candidate(settings=c.settings) for c in self.findings.candidates
            ]
            self.findings.starts_over = False
        self.search = Search(self.findings, self.document) if self.findings.plan.search else None
        self.shared: dict[str, tuple[Any, Any]] = {}
        self.running: dict[Future[Any], Running] = {}
        self.began = time.monotonic() - self.findings.seconds

    def run(self, changed: Callable[[Findings], None]) -> Findings:
        samples, data = self._samples(self.document.data)[0], self.document.data
        roster = next(iter(stored_rosters(self.study)), None)
        dataset = (
            with_sets(samples, data, Sets.of(roster.sets))
            if roster
            else by_the_settings(samples, data)
        )
        if dataset.identity != self.findings.data:
            raise InputError("The data has changed since this study began. Start a new one.")
        waiting = self._waiting()
        try:
            while True:
                while (
                    len(self.running) < self.pool.workers
                    and not self.controls.stopped
                    and (job := next(waiting, None))
                ):
                    self._submit(*job)
                if not self.running:
                    break
                finished, _ = wait(self.running, 0.1, FIRST_COMPLETED)
                self._listen()
                for future in finished:
                    self._record(self.running.pop(future), future)
                    changed(self.findings)
        finally:
            for each in self.running.values():
                each.trial.stop.set()
        self.findings.finished = not self.controls.stopped
        findings_file(self.study).write(self.findings)
        self.study.update(status="finished" if self.findings.finished else "stopped")
        return self.findings

    def _waiting(self) -> Iterator[tuple[int, int]]:
        plan, candidates = self.findings.plan, self.findings.candidates
        for number in range(plan.search or len(candidates)):
            if number == len(candidates) and self.search:
                if plan.minutes and time.monotonic() - self.began > 60 * plan.minutes:
                    return
                candidates.append(Candidate(settings=self.search.ask(number)))
            for slot in range(self.findings.runs_each):
                if slot not in candidates[number].outcomes and not candidates[number].note:
                    yield number, slot

    def _samples(self, data: Data) -> tuple[Any, Any]:
        """Read once, and sent to each worker once, for all runs that differ only in their split."""
        key = data.changed(split=Split(group=data.split.group)).model_dump_json()
        if key not in self.shared:
            samples = reading.read(data, reporter(self.emit, self.controls))
            self.shared[key] = samples, self.pool.share(samples)
        return self.shared[key]

    def _submit(self, number: int, slot: int) -> None:
        candidate, folds = self.findings.candidates[number], self.findings.plan.folds
        repeat, fold = divmod(slot, folds or 1)
        document = applied(self.document, candidate.settings)
        document = with_settings(
            document,
            {
                "training.seed": document.training.seed + repeat,
                "data.split.fold": (fold, folds) if folds else None,
            },
        )
        samples, shared = self._samples(document.data)
        dataset, origin = divided(self.runs, document, samples, self.study)
        if not len(dataset.sets.validation):
            raise InputError(
                f"{f'Fold {fold + 1}' if folds else 'A candidate'} has no samples to validate on. "
                "There are too few groups, or too few samples that are new to the starting weights."
            )
        document = dataset.described(document)
        trial = Trial(
            document,
            dataset.sets,
            origin.weights,
            self.device,
            self.pool.make_queue(),
            self.pool.make_event(),
            candidate.name,
        )
        self.running[self.pool.executor.submit(run_trial, trial, shared)] = Running(
            number, slot, trial, origin
        )

    def _listen(self) -> None:
        for each in self.running.values():
            for event in (
                Message.parse(each.trial.events.get()) for _ in range(each.trial.events.qsize())
            ):
                if isinstance(event, Stepped):
                    each.done = event.point.epoch / each.trial.document.training.epochs
                elif isinstance(event, EpochEnded) and self.search and each.slot == 0:  # noqa: SIM102
                    if self.search.is_hopeless(
                        each.number, event.number, event.epoch.val_loss or 0
                    ):
                        each.trial.stop.set()
            if self.controls.stopped:
                each.trial.stop.set()
        findings = self.findings
        total = (findings.plan.search or len(findings.candidates)) * findings.runs_each
        done = sum(
            findings.runs_each if each.note else len(each.outcomes) for each in findings.candidates
        )
        share = (done + sum(each.done for each in self.running.values())) / total
        self.emit(
            Working(doing=f"Study: run {min(done + 1, total)} of {total}", share=min(share, 1))
        )

    def _record(self, running: Running, future: Future[Any]) -> None:
        outcome, files = future.result()
        if outcome.score is None and self.controls.stopped:
            return  # it is run again when the study is resumed
        if outcome.score is None and running.trial.stop.is_set():
            outcome = outcome.changed(note="Pruned: it was behind the others")
        if files:
            outcome = outcome.changed(
                run=keep(files, running.trial.document, running.origin, Runs(self.study.folder)).id
            )
        candidate = self.findings.candidates[running.number]
        candidate.outcomes[running.slot] = outcome
        if self.search and (candidate.note or self.findings.is_whole(candidate)):
            self.search.tell(running.number, candidate, self.findings.is_whole(candidate))
        self.findings.seconds = time.monotonic() - self.began
        findings_file(self.study).write(self.findings)


def train_elsewhere(
    pool: Pool,
    runs: Runs,
    document: Document,
    dataset: Dataset,
    origin: Origin,
    device: str,
    emit: Callable[[Event], None],
    controls: Controls,
) -> Run:
    """A single run, with its curves passed on as they come."""
    trial = Trial(
        document,
        dataset.sets,
        origin.weights,
        device,
        pool.make_queue(),
        pool.make_event(),
        keeps_checkpoint=True,
    )
    future = pool.executor.submit(run_trial, trial, pool.share(dataset.samples))
    while True:
        finished = wait([future], 0.1).done
        for event in (Message.parse(trial.events.get()) for _ in range(trial.events.qsize())):
            if isinstance(event, Event) and not isinstance(event, Halted):
                emit(event.changed(run="") if hasattr(event, "run") else event)
        if controls.stopped:
            trial.stop.set()
        if finished:
            outcome, files = future.result()
            if not files:
                raise InputError(outcome.note or "The run was cancelled.")
            return keep(files, document, origin, runs)
