"""Reading learning curves, as the textbooks teach it.

Rules look at smoothed losses. Sentences name the plotted ones, and the evidence is the span they name.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from engine.layers import Family
from engine.project.advice import ABSURD_RATE, HIGH_RATE
from engine.project.document import Document
from engine.project.graph import trace
from engine.project.problem import Fix, by_training
from engine.results import remedies
from engine.results.run_curves import RunCurves
from engine.results.trends import figure
from engine.runs.history import History

Diagnosis = Literal[
    "too_early", "good", "too_small", "stopped_early", "overfit", "wide_gap", "noisy_validation",
    "easy_validation", "rate_too_high", "rate_too_low",
]  # fmt: skip
TITLES: dict[Diagnosis, str] = {
    "too_early": "Too early to tell.",
    "good": "Good fit.",
    "too_small": "Underfit.",
    "stopped_early": "Stopped too early.",
    "overfit": "Overfit.",
    "wide_gap": "Training set too small.",
    "noisy_validation": "Validation set too small.",
    "easy_validation": "Validation set easier.",
    "rate_too_high": "Learning rate too high.",
    "rate_too_low": "Learning rate too low.",
}
FEWEST_EPOCHS = 4
TINY_RATE = 1 / 30
"""Of the usual learning rate."""
TINY_SET, SMALL_SET = 30, 300
"""Validation samples."""
MORE_DATA = "More data like the validation set would help most."


@dataclass(frozen=True)
class Reading:
    kind: Diagnosis
    title: str
    sentence: str
    evidence: tuple[float, float] | None = None
    """The epochs that show it."""
    fix: Fix | None = None

    @property
    def alarming(self) -> bool:
        return self.kind not in ("too_early", "good")


def diagnose(
    history: History, document: Document, chance: float | None, ended: bool, diverged: bool = False
) -> Reading:
    """`chance` is the loss of always giving the same answer, where that is known."""
    run = RunCurves(history, document, chance, ended)
    if diverged:
        return _diverged(run)
    if run.epochs and (reading := _unsuitable_loss(run) or _blown_up(run)):
        return reading
    if run.epochs < FEWEST_EPOCHS:
        return _reading("too_early", f"Curves say little before {FEWEST_EPOCHS} epochs.")
    rules = (
        _rate_too_high, _rate_too_low, _kept_model, _noisy_validation, _overfit, _wide_gap,
        _easy_validation, _stopped_early, _underfit,
    )  # fmt: skip
    return next((reading for rule in rules if (reading := rule(run))), None) or _no_trouble(run)


def _reading(
    kind: Diagnosis, sentence: str, evidence: tuple[int, int] | None = None, fix: Fix | None = None
) -> Reading:
    return Reading(kind, TITLES[kind], sentence, evidence, fix)


def _since(
    run: RunCurves,
    kind: Diagnosis,
    start: int,
    *clauses: str,
    then: str = "",
    fix: Fix | None = None,
) -> Reading:
    """Of the epochs from `start` to the last. A single epoch reaches back to the one before."""
    sentence = f"{run.since(start, *clauses)} {then}".strip()
    if run.ended and run.kept and run.kept < run.epochs:
        sentence += f" Early stop kept the model of epoch {run.kept}."
    return _reading(kind, sentence, (min(start, run.epochs - 1), run.epochs), fix)


def _diverged(run: RunCurves) -> Reading:
    changes = run.history.rate_changes
    rate = changes[-1].learning_rate if changes else run.document.training.learning_rate
    sentence = f"The loss turned to NaN in epoch {run.epochs + 1}."
    fix = remedies.lower_the_rate(run.document, rate)
    return _reading("rate_too_high", sentence, (run.epochs, run.epochs + 1), fix)


def _unsuitable_loss(run: RunCurves) -> Reading | None:
    """Stored runs may have losses that `checks` refuses, and unscaled targets may leave 0 to 1."""
    loss = run.training
    if loss.lowest < -1e-6:
        clause = f"the training loss reaches {figure(loss.lowest)}"
        then = "It should end at 0 at best."
    elif loss.losses.max() < 1e-6:
        clause, then = "the training loss is 0", "So nothing steers the weights."
    else:
        return None
    chosen = run.document.training.loss != "auto"
    fix = by_training("Let the task choose", loss="auto") if chosen else None
    reading = _since(run, "too_small", 1, clause, then=then, fix=fix)
    return replace(reading, title="Unsuitable loss.")


def _blown_up(run: RunCurves) -> Reading | None:
    """At an absurd rate, this much shows before the curves have a shape."""
    if run.epochs >= FEWEST_EPOCHS or run.times_usual < ABSURD_RATE:
        return None
    if min(curve.lowest for curve in run.curves) < run.untrained:
        return None
    fix = remedies.lower_the_rate(run.document, run.rate)
    return _since(run, "rate_too_high", 1, run.training.extent(1, "stays high,"), fix=fix)


def _rate_too_high(run: RunCurves) -> Reading | None:
    loss, times = run.training, run.times_usual
    if run.kept and run.kept < run.epochs and not run.is_high_at(run.kept):
        return None  # whatever went wrong later is thrown away
    suspect, absurd = times >= HIGH_RATE, times >= ABSURD_RATE
    stalls = not run.is_falling
    relapse = min(loss.level, loss.last) - loss.lowest
    climbs = np.diff(loss.late).clip(0).mean() > 0.025 * loss.level and loss.turns >= 2
    start = loss.middle
    exploded = times > 1 and loss.late.min() > (1 if suspect else 100) * run.untrained
    if exploded or (suspect and run.ends_high and (stalls or absurd)):
        clause = run.height()
    elif relapse > max((0.15 if suspect else 1) * loss.lowest, 0.05 * run.scale):
        start, clause = loss.best, loss.course(loss.best)
    elif suspect and stalls and climbs and loss.level > 0.1 * run.scale:
        clause = loss.extent(start, "goes up and down")
    elif absurd and stalls and not run.chance and loss.level > 0.9 * loss.at(2):
        start, clause = 2, loss.course(2)
    else:
        return None
    then = f"At a rate of {run.rate:g}, the steps overshoot."
    fix = remedies.lower_the_rate(run.document, run.rate)
    return _since(run, "rate_too_high", start, clause, then=then, fix=fix)


def _rate_too_low(run: RunCurves) -> Reading | None:
    loss, times = run.training, run.times_usual
    barely_moved = loss.last > 0.7 * max(loss.at(1), run.scale)
    if times <= TINY_RATE and not run.document.training.start_from:
        slow = barely_moved or (run.late_share(loss) > 0.15 and loss.last > 0.1 * run.scale)
    else:
        never_started = (
            times <= 0.1 and loss.last > 0.95 * run.untrained and run.document.data.scale
        )
        slow = times < 1 and barely_moved and (run.late_share(loss) > 0.33 or never_started)
        slow &= run.ended or run.epochs >= max(10, run.document.training.epochs / 2)
    if not slow:
        return None
    then = f"At a rate of {run.rate:g}, the steps are too small."
    return _since(
        run, "rate_too_low", 1, loss.course(1), then=then, fix=remedies.raise_the_rate(run.document)
    )


def _kept_model(run: RunCurves) -> Reading | None:
    """Judges the model that early stop keeps, not the epochs that it throws away."""
    kept = run.kept
    if not kept or kept == run.epochs:
        return None
    ran_out = run.epochs == run.document.training.epochs
    if ran_out and run.epochs - kept < run.training.quarter and (reading := _stopped_early(run)):
        return reading
    sentence = (
        f"Early stop {'kept' if run.ended else 'would keep'} the model of epoch {kept}, where the "
        f"{run.curves[-1].name} loss was lowest. Its loss is {run.losses_at(kept)}."
    )
    span = (kept - 1, kept)
    # The training loss is a mean over its epoch, so the next one says more of the weights.
    high = run.is_high_at(kept) and run.is_high_at(kept + 1)
    watched = run.validation
    if watched and not high and _is_wide(run, run.training.at(kept), watched.at(kept)):
        fix = remedies.use_all_samples(run.document)
        return _reading("wide_gap", f"{sentence} That is a wide gap. {MORE_DATA}", span, fix)
    if not high:
        return _good(run, sentence)
    if not run.ended:
        return _reading("too_early", sentence)
    fix = underfit.fix if (underfit := _underfit(run)) else None
    return _reading("too_small", f"{sentence} Even the training loss is high.", span, fix)


def _noisy_validation(run: RunCurves) -> Reading | None:
    loss, watched, samples = run.training, run.validation, run.validation_samples
    if not watched or samples >= SMALL_SET:
        return None
    level, tiny = watched.late.mean(), 0 < samples < TINY_SET
    jumps = watched.jitter > max(0.12 * level, 0 if tiny else 0.012 * run.scale)
    steady = loss.jitter * level < watched.jitter * loss.late.mean() / 3
    if not (jumps and steady and watched.turns >= 3) or (not tiny and _overfit(run)):
        return None
    clause = watched.extent(watched.middle, "goes up and down")
    fix = remedies.validate_on_more(run.document)
    return _since(run, "noisy_validation", watched.middle, clause, fix=fix)


def _overfit(run: RunCurves) -> Reading | None:
    loss, watched = run.training, run.validation
    if not watched or run.epochs - watched.best < 2:
        return None
    best, floor = watched.best, watched.smooth.min()
    level = min(watched.level, watched.last)
    # Class weights count in the training loss alone, and a rise may yet pass while a run goes on.
    plain = run.document.training.class_weights == "equal" and level > 1.1 * loss.level
    share = 0.3 if not plain else 0.1 if run.ended else 0.2
    turns_up = level - floor > max(share * floor, 0.008 * run.scale, 2 * watched.jitter)
    memorises = (
        best <= 0.6 * run.epochs
        and loss.level < min(0.1 * level, 0.25 * loss.at(best))
        and level - watched.lowest > max(share * watched.lowest, 0.002 * run.scale)
    )
    one_sample = run.scale / run.validation_samples if run.validation_samples else 0
    if not (turns_up or memorises) or level - watched.lowest < one_sample:
        return None
    if loss.rose_since(best):  # it got worse at both, so learned neither
        clauses = loss.course(best), watched.course(best)
        lower = remedies.lower_the_rate(run.document, run.rate)
        return _since(run, "rate_too_high", best, *clauses, fix=lower)
    then = f"The validation loss was lowest in epoch {best}."
    fix = remedies.stop_early(run.document, watched)
    return _since(run, "overfit", best, loss.course(best), watched.course(best), then=then, fix=fix)


def _is_wide(run: RunCurves, loss: float, watched: float) -> bool:
    gap = (watched - loss) / run.scale
    # A harder validation set, such as a forecast's later years, shows the same ratio from the start.
    has_opened = watched * run.training.at(1) > 1.3 * loss * run.curves[-1].at(1)
    if not has_opened and watched < 0.5 * run.scale:
        return False
    if run.document.training.class_weights != "equal":  # they count in the training loss alone
        return gap > 0.15 and watched > 2.5 * loss
    only_training = watched > run.untrained > loss / 0.9
    return gap > 0.15 and watched > (1.3 if only_training else 1.8 if gap > 0.3 else 2.5) * loss


def _wide_gap(run: RunCurves) -> Reading | None:
    loss, watched = run.training, run.validation
    if not watched or run.is_high_at(
        run.epochs
    ):  # more data does not help a network that underfits
        return None
    ends = [(loss.last, watched.last), (loss.level, watched.level)]
    wide = all(_is_wide(run, *each) for each in ends)
    lasting = run.ended and all(b > 4 * a and b - a > 0.08 * run.scale for a, b in ends)
    if not (wide or lasting):
        return None
    gaps = watched.losses - loss.losses
    start = int(np.flatnonzero(gaps < gaps[-1] / 2).max(initial=-1)) + 2
    then = f"The loss is now {run.losses_at(run.epochs)}. {MORE_DATA}"
    fix = remedies.use_all_samples(run.document)
    return _since(run, "wide_gap", start, "there is a wide gap", then=then, fix=fix)


def _easy_validation(run: RunCurves) -> Reading | None:
    loss, watched, settings = run.training, run.validation, run.document.training
    if not watched or loss.last - watched.last < 0.05 * run.scale:
        return None
    # The training loss is a mean over its epoch, so a fair match for it lies half an epoch on.
    below = (watched.late[:-1] < 0.7 * loss.late[1:]).all() and (watched.late < loss.late).all()
    if not below or settings.augmentation.active or settings.class_weights != "equal":
        return None
    layers = [step.layer for step in trace(run.document).path]
    if any(each.family is Family.REGULARISE or getattr(each, "dropout", 0) for each in layers):
        return None
    clause = "the validation loss stays below the training loss"
    then = f"The loss is now {run.losses_at(run.epochs)}. No dropout explains that, so check the split."
    return _since(run, "easy_validation", loss.middle, clause, then=then)


def _stopped_early(run: RunCurves) -> Reading | None:
    loss, watched = run.training, run.validation
    if not run.ended or loss.last < 0.04 * run.scale or _suffers_from_raw_values(run):
        return None
    # A schedule that has run its course flattens the curves, however much was left to learn.
    at_rest = run.history.epochs[-1].learning_rate < 0.1 * run.rate
    falling = run.is_falling and (not watched or watched.is_falling(0.06))
    steady = all(curve.falls_steadily(0.15, 0.04 * run.scale) for curve in run.curves)
    plunges = all(curve.last < 0.92 * curve.at(run.epochs - 1) for curve in run.curves)
    steep = (falling or steady) and (not at_rest or (plunges and loss.last > 0.15 * run.scale))
    never_rises = all(curve.falls_steadily(0, 0) for curve in run.curves)
    straight = loss.at(1) - loss.last > (0.05 if never_rises else 0.15) * run.scale
    straight &= all(run.late_share(curve) > 0.4 for curve in run.curves)
    # The last, small steps of a schedule also lower the loss of a network that has learned enough.
    straight &= not at_rest or loss.last > 0.3 * run.scale
    on_its_way = straight or (run.stays_high and run.late_share(loss) > 0.25)
    if run.stays_high and remedies.has_bottleneck(run.document):
        return None  # it creeps on for hundreds of epochs, and still fits poorly
    start = loss.middle if steep else 1
    if not (steep or on_its_way) or not all(curve.fell_since(start) for curve in run.curves):
        return None
    fix = remedies.train_longer(run.document, run.epochs, 4 if on_its_way else 2)
    return _since(run, "stopped_early", start, *(c.course(start) for c in run.curves), fix=fix)


def _suffers_from_raw_values(run: RunCurves) -> bool:
    """Unscaled values start the loss so high that its fall is no sign of learning."""
    return not run.document.data.scale and run.training.last > run.untrained


def _underfit(run: RunCurves) -> Reading | None:
    loss = run.training
    # While a run goes on, a slow start must not pass for a stall.
    stalled = run.epochs >= 10 and run.late_share(loss) < 0.1 and not run.is_falling
    if not (run.ends_high and (run.ended or stalled)):
        return None
    fix = remedies.let_it_fit(run.document, has_learned=loss.last < 0.97 * run.untrained)
    return _since(run, "too_small", loss.middle, run.height(), fix=fix)


def _no_trouble(run: RunCurves) -> Reading:
    loss, watched = run.training, run.validation
    now = run.losses_at(run.epochs)
    if run.is_high_at(run.epochs):
        return _reading("too_early", f"The training loss is still high. The loss is now {now}.")
    if all(curve.has_settled(run.scale) for curve in run.curves):
        small = watched and max(loss.last, watched.last) <= 1.3 * min(loss.last, watched.last)
        settled = "Both losses have settled" if watched else "The loss has settled"
        sentence = f"{settled}{', with a small gap' if small else ''}: {now}."
    else:
        sentence = run.since(loss.middle, *(curve.course(loss.middle) for curve in run.curves))
    if watched and watched.last > 1.1 * watched.lowest:
        lowest = figure(watched.lowest)
        sentence += f" The validation loss was lowest in epoch {watched.best}, at {lowest}."
    return _good(run, sentence)


def _good(run: RunCurves, sentence: str) -> Reading:
    if not run.validation:
        return Reading(
            "good", "It learns, but without a validation set overfitting cannot be seen.", sentence
        )
    return Reading("good", TITLES["good"] if run.ended else "Good fit so far.", sentence)
