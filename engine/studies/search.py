"""Optuna's choice of settings to try, and of trials to give up early."""

from __future__ import annotations

from typing import Any

from engine.base.errors import InputError
from engine.base.lazy import optuna
from engine.project.document import Document
from engine.project.paths import settings_of
from engine.studies.plan import Candidate, Findings, applied


class Search:
    def __init__(self, findings: Findings, document: Document) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        plan, self.sign = findings.plan, 1 if findings.metric == "loss" else -1
        self.space: dict[str, optuna.distributions.BaseDistribution] = {
            path: _distribution(document, path, *ends)
            for path, ends in plan.search_ranges(document).items()
        }
        self.choices = plan.vary
        # Seeded by how far it has come, so that a resumed search does not repeat itself.
        sampler = optuna.samplers.TPESampler(
            seed=document.training.seed + len(findings.candidates), n_startup_trials=6
        )
        pruner = optuna.pruners.MedianPruner(
            n_startup_trials=3, n_warmup_steps=max(2, document.training.epochs // 3)
        )
        self.study = optuna.create_study(sampler=sampler, pruner=pruner)
        self.trials: dict[int, optuna.Trial] = {}
        for candidate in filter(findings.is_whole, findings.candidates):
            known = {path: candidate.settings[path] for path in self.space}
            self.study.add_trial(
                optuna.create_trial(
                    params=known, distributions=self.space, value=self.sign * (candidate.mean or 0)
                )
            )

    def ask(self, number: int) -> dict[str, Any]:
        trial = self.trials[number] = self.study.ask(self.space)
        settings = dict(trial.params)
        for path, values in self.choices.items():
            settings[path] = values[trial.suggest_categorical(path, range(len(values)))]
        return settings

    def is_hopeless(self, number: int, epoch: int, validation_loss: float) -> bool:
        if trial := self.trials.get(number):
            trial.report(validation_loss, epoch)
        return bool(trial and trial.should_prune())

    def tell(self, number: int, candidate: Candidate, whole: bool) -> None:
        if (trial := self.trials.pop(number, None)) and whole:
            self.study.tell(trial, self.sign * (candidate.mean or 0))
        elif trial:
            self.study.tell(trial, state=optuna.trial.TrialState.PRUNED)


def _distribution(
    document: Document, path: str, low: float, high: float
) -> optuna.distributions.BaseDistribution:
    now = settings_of(document).get(path.split("+")[0])
    whole = not isinstance(now, float) and low % 1 == high % 1 == 0
    for end in (low, high):
        applied(document, {path: int(end) if whole else end})
    if not low < high:
        raise InputError(f"The range of {path} must run from a lower value to a higher one.")
    log = low > 0 and high / low >= 10
    return (
        optuna.distributions.IntDistribution(int(low), int(high), log)
        if whole
        else optuna.distributions.FloatDistribution(low, high, log)
    )
