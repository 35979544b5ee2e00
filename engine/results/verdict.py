"""What is said of a run: first how it stands against its best baseline, then what its curves show."""

from dataclasses import dataclass
from typing import Literal

from engine.layers.base import count
from engine.results.diagnosis import Reading, diagnose
from engine.results.stored import stored_evaluations
from engine.runs.records import TOO_GOOD, Evaluation
from engine.runs.run import Run
from engine.tasks import TASKS
from engine.tasks.metrics import amount

Rank = Literal["ahead", "level", "behind"]
_METRICS = {
    "cost": "cost per sample",
    "accuracy": "accuracy",
    "r2": "R²",
    "auc": "AUC",
    "loss": "loss",
    "mae": "MAE",
}
_LOWER_IS_BETTER = ("cost", "loss", "mae")
RIVALS = {name: words for task in TASKS.values() for name, words in task.rivals.items()}
RIVALS |= {"linear": "a linear model", "trees": "boosted trees"}
_TITLES = {
    "ahead": "It beats its best baseline.",
    "level": "It is no better than its baseline.",
    "behind": "The baseline wins.",
}


@dataclass(frozen=True)
class Standing:
    metric: str
    baseline: str
    own: float
    rival: float

    @property
    def outcome(self) -> Rank:
        own, rival = self.figures
        if own == rival:
            return "level"
        return "ahead" if (self.own > self.rival) != (self.metric in _LOWER_IS_BETTER) else "behind"

    @property
    def figures(self) -> tuple[str, str]:
        return figure(self.metric, self.own), figure(self.metric, self.rival)

    @property
    def words(self) -> str:
        own, rival = self.figures
        return f"{_METRICS[self.metric]} is {own}, against {rival} for {RIVALS[self.baseline]}"


@dataclass(frozen=True)
class Verdict:
    reading: Reading | None
    scored: Evaluation | None = None

    @property
    def outcome(self) -> Rank | None:
        found = self.scored and standing(self.scored)
        return found.outcome if found else None

    @property
    def is_good(self) -> bool:
        doubted = self.scored and any(note.endswith(TOO_GOOD) for note in self.scored.notes)
        unsettled = self.is_close or self.awaits_trees or self.dissent or doubted
        return self.outcome == "ahead" and not (self.is_alarming or unsettled)

    @property
    def awaits_trees(self) -> bool:
        return bool(self.scored and self.scored.awaits_trees)

    @property
    def is_close(self) -> bool:
        """Whether the gap to the baseline could be noise."""
        found = self.scored and standing(self.scored)
        return bool(self.scored and found and found.baseline in self.scored.within_noise)

    @property
    def is_alarming(self) -> bool:
        return self.outcome == "behind" or bool(self.reading and self.reading.alarming)

    @property
    def title(self) -> str:
        if self.outcome == "ahead" and self.is_close:
            return "It is ahead of its baseline, but not clearly."
        if self.outcome == "ahead" and self.awaits_trees:
            return "It beats its baselines so far."
        found = self.scored and standing(self.scored)
        if found and found.outcome == "behind" and found.baseline == "trees":
            return f"Boosted trees {'are ahead, but not clearly' if self.is_close else 'win'}."
        return _TITLES[self.outcome] if self.outcome else self.reading.title if self.reading else ""

    @property
    def dissent(self) -> Standing | None:
        """A second score, if it ranks them otherwise.

        Accuracy depends on the threshold and says little of a rare class. A few large errors decide R².
        """
        other = self.scored and standing(self.scored, "auc" if self.scored.positive else "mae")
        return other if other and other.outcome not in (self.outcome, "level") else None

    @property
    def against_baseline(self) -> str:
        if not self.scored or not (first := standing(self.scored)):
            return ""
        moved = self.scored.positive and self.scored.threshold not in (None, 0.5)
        at = f", at a threshold of {self.scored.threshold:g}," if moved else ""
        theirs = " at 0.5" if self.scored.linear_at_half and first.baseline == "linear" else ""
        text = f"On {self.scored.subject}{at} its {first.words}{theirs}."
        if self.is_close and first.outcome != "level":
            text += (
                f" On {count(self.scored.samples, 'sample')} both scores are uncertain, "
                "so that gap could be noise."
            )
        if self.dissent:
            text += f" {'Its' if first.outcome == 'level' else 'But its'} {self.dissent.words}."
        return f"{text} Boosted trees have not been tried yet." if self.awaits_trees else text

    @property
    def of_the_curves(self) -> str:
        if not (reading := self.reading):
            return ""
        if not self.outcome:
            return reading.sentence
        # Smooth curves are no good fit while something simpler does as well.
        empty_praise = reading.kind == "good" and self.outcome != "ahead"
        return (
            f"{'The curves show no cause.' if empty_praise else reading.title} {reading.sentence}"
        )

    @property
    def text(self) -> str:
        return " ".join(filter(None, [self.title, self.against_baseline, self.of_the_curves]))


def verdict_on(run: Run) -> Verdict:
    record, history = run.record(), run.history()
    ended, diverged = record.status != "running", record.trouble == "diverged"
    reading = diagnose(history, run.document(), record.chance_loss, ended, diverged)
    return Verdict(None if record.status == "imported" else reading, last_held_out(run))


def last_held_out(run: Run) -> Evaluation | None:
    """The test scores, or else the validation scores."""
    return next((each for each in stored_evaluations(run)[::-1] if each.part != "training"), None)


def standing(scored: Evaluation, metric: str | None = None) -> Standing | None:
    """Against the best baseline, by that score or by the first that both have."""
    for name in [metric] if metric else _METRICS:
        rivals = {who: scores[name] for who, scores in scored.baselines.items() if name in scores}
        if rivals and name in scored.metrics:
            best = (min if name in _LOWER_IS_BETTER else max)(rivals, key=rivals.__getitem__)
            return Standing(name, best, scored.metrics[name], rivals[best])
    return None


def figure(metric: str, value: float) -> str:
    if metric in ("cost", "mae"):
        return amount(value, 3)
    return {"accuracy": "{:.1%}", "loss": "{:.4g}"}.get(metric, "{:.3f}").format(value)
