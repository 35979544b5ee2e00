"""What a study is to try, and what it has found. It is stored after every run."""

from collections.abc import Sequence
from itertools import product
from statistics import fmean, stdev
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from engine.base.errors import InputError
from engine.base.settings import Settings, Unset
from engine.project import migration
from engine.project.document import Document
from engine.project.paths import settings_of, with_settings
from engine.runs.files import JsonFile
from engine.runs.run import Run

MOST_VARIANTS = 500


class Plan(Settings):
    folds: Annotated[int | None, Unset("None")] = Field(
        None,
        ge=2,
        le=100,
        description="Cross-validate: each sample validates in one of so many runs",
    )
    repeats: int = Field(1, ge=1, le=100, description="Train each with so many seeds")
    search: Annotated[int | None, Unset("None")] = Field(
        None,
        ge=1,
        le=10_000,
        title="Search trials",
        description="Settings to try within the ranges",
    )
    minutes: Annotated[float | None, Unset("No limit")] = Field(
        None,
        gt=0,
        title="Time limit",
        description="Minutes after which a search starts no new trial",
    )
    vary: dict[str, list[Any]] = {}
    """The values of each setting. Names joined by + change together."""
    ranges: dict[str, tuple[float, float]] = {}

    def variants(self, document: Document) -> list[dict[str, Any]]:
        combinations = product(*self.vary.values())
        variants = [
            dict(zip(self.vary, values, strict=True))
            for _, values in zip(range(MOST_VARIANTS + 1), combinations, strict=False)
        ]
        if not 0 < len(variants) <= MOST_VARIANTS:
            raise InputError(
                f"A study takes 1 to {MOST_VARIANTS} variants. For more, use a search."
            )
        for variant in variants:
            applied(document, variant)
        return variants

    def search_ranges(self, document: Document) -> dict[str, tuple[float, float]]:
        """The marked ones, or else the learning rate and every dropout rate."""
        rate = document.training.learning_rate
        dropouts = {path: (0.0, 0.6) for path in settings_of(document) if path.endswith(".rate")}
        return self.ranges or {"training.learning_rate": (rate / 10, rate * 10), **dropouts}


class Outcome(Settings):
    """One run of a candidate, on validation data."""

    run: str = ""
    score: float | None = None
    """None if the run failed or was pruned."""
    loss: float | None = None
    best_epoch: int = 0
    note: str = ""


class Candidate(BaseModel):
    settings: dict[str, Any]
    outcomes: dict[int, Outcome] = {}

    @property
    def name(self) -> str:
        def show(value: Any) -> str:
            return (
                f"{value:.3g}"
                if isinstance(value, float)
                else {True: "on", False: "off", None: "none"}[value]
                if value is None or isinstance(value, bool)
                else str(value)
            )

        return (
            ", ".join(
                f"{path.removeprefix('training.')} = {show(v)}" for path, v in self.settings.items()
            )
            or "as drawn"
        )

    @property
    def scores(self) -> list[float]:
        return [each.score for _, each in sorted(self.outcomes.items()) if each.score is not None]

    @property
    def note(self) -> str:
        return next((each.note for each in self.outcomes.values() if each.score is None), "")

    @property
    def mean(self) -> float | None:
        return fmean(self.scores) if self.scores else None

    @property
    def std(self) -> float | None:
        return stdev(self.scores) if len(self.scores) > 1 else 0.0 if self.scores else None


class Findings(BaseModel):
    version: Literal[2] = 2
    plan: Plan
    metric: str
    data: str
    candidates: list[Candidate] = []
    finished: bool = False
    starts_over: bool = False
    """Its outcomes cannot be ranked beside new ones, so resuming makes them again."""
    seconds: float = 0

    @property
    def runs_each(self) -> int:
        return (self.plan.folds or 1) * self.plan.repeats

    def is_whole(self, candidate: Candidate) -> bool:
        return len(candidate.scores) == self.runs_each

    def ranked(self) -> list[Candidate]:
        """Best first. The loss breaks ties, and one that was not scored in full comes last."""

        def badness(candidate: Candidate) -> tuple[bool, float, float]:
            mean = (candidate.mean or 0) * (1 if self.metric == "loss" else -1)
            return (
                not self.is_whole(candidate),
                round(mean, 9),
                sum(each.loss or 0 for each in candidate.outcomes.values()),
            )

        return sorted(self.candidates, key=badness)

    def table(self) -> Sequence[Sequence[object]]:
        rows = [
            (c.name, c.mean, c.std, f"{len(c.scores)} of {self.runs_each}", c.note)
            for c in self.ranked()
        ]
        return [("Candidate", f"Mean {self.metric}", "Deviation", "Runs", "Note"), *rows]

    def winner(self, document: Document) -> Document:
        """Set to train on all training data. An early stop becomes the epochs that it chose."""
        best = next((each for each in self.ranked() if self.is_whole(each)), None)
        if best is None:
            raise InputError("No candidate of the study has finished.")
        document = applied(document, best.settings)
        changes: dict[str, Any] = {"data.split.validation": 0, "data.split.final": True}
        if document.training.patience:
            epochs = max(1, round(fmean(each.best_epoch for each in best.outcomes.values())))
            changes |= {"training.patience": None, "training.epochs": epochs}
        return with_settings(document, changes)


def applied(document: Document, settings: dict[str, Any]) -> Document:
    return with_settings(
        document, {path: value for paths, value in settings.items() for path in paths.split("+")}
    )


def findings_file(study: Run) -> JsonFile[Findings]:
    return JsonFile(study.folder / "findings.json", Findings, migration.findings)
