"""Reading learning curves, as the textbooks teach it."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from engine.layers import Dense, Dropout, Family
from engine.project import edits
from engine.project.document import Document
from engine.project.graph import trace
from engine.project.problem import Fix, by_training
from engine.results.history import History

Kind = Literal[
    "too_early", "good", "too_small", "stopped_early", "overfit", "wide_gap", "noisy_validation",
    "easy_validation", "rate_too_high", "rate_too_low",
]  # fmt: skip
FEWEST_EPOCHS = 4


@dataclass(frozen=True)
class Reading:
    kind: Kind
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
    loss = np.array([epoch.loss for epoch in history.epochs])
    held_out = np.array([e.val_loss for e in history.epochs if e.val_loss is not None])
    rate, epochs = document.training.learning_rate, len(loss)
    lower = by_training(f"Use {rate / 10:.2g}", learning_rate=float(f"{rate / 10:.2g}"))
    too_high = Reading(
        "rate_too_high",
        "Learning rate too high.",
        "The loss explodes or stalls high.",
        (0, max(epochs, 1)),
        lower,
    )
    if diverged:
        return too_high
    if epochs < FEWEST_EPOCHS:
        return Reading(
            "too_early", "Too early to tell.", f"Curves say little before {FEWEST_EPOCHS} epochs."
        )
    scale = chance or loss[0]
    quarter = max(epochs // 4, 1)
    last, before = loss[-quarter:].mean(), loss[-2 * quarter : -quarter].mean()
    late = (epochs - 2 * quarter, epochs)
    falling = before - last > max(0.08 * before, 0.012 * scale)
    erratic = np.diff(loss[1:]).clip(0).mean() > 0.025 * last and last > 0.15 * scale
    exploded = (
        chance is not None and loss.max() > 2 * chance and last > 0.6 * chance and rate > 0.02
    )
    if exploded or (rate > 0.02 and (erratic or last > 0.95 * scale) and not falling):
        return too_high
    early_fall, late_fall = (
        part[0] - part[-1] for part in (loss[: epochs // 2], loss[-(epochs // 2) :])
    )
    straight = (np.diff(loss) < 0).mean() > 0.75 and late_fall > 0.5 * early_fall > 0
    if straight and last > 0.7 * loss[0] and last > 0.7 * scale and (ended or epochs >= 10):
        higher = by_training(f"Use {rate * 10:.2g}", learning_rate=float(f"{rate * 10:.2g}"))
        return Reading(
            "rate_too_low",
            "Learning rate too low.",
            "The loss falls in a slow, straight line.",
            (0, epochs),
            higher,
        )
    if len(held_out) and (reading := _against_validation(loss, held_out, scale, document)):
        return reading
    if chance and ended and len(held_out) and held_out[-quarter:].min() > chance > last / 0.9:
        sentence = "It learns the training part, but does no better than guessing on the rest."
        return Reading("wide_gap", "Training part too small.", sentence, late)
    if falling and not ended:
        return Reading("good", "Good fit so far.", "The loss is still falling.")
    held_out_falls = (
        not len(held_out)
        or held_out[-quarter:].mean() < 0.94 * held_out[-2 * quarter : -quarter].mean()
    )
    at_rest = history.epochs[-1].learning_rate < 0.1 * rate  # the schedule has run its course
    if falling and held_out_falls and not at_rest and last > 0.04 * scale:
        more = by_training(f"Use {2 * epochs} epochs", epochs=min(2 * epochs, 100_000))
        return Reading(
            "stopped_early",
            "Stopped too early.",
            "The losses were still falling at the end.",
            late,
            more,
        )
    accuracy = history.epochs[-1].accuracy or 1
    if (
        chance
        and not falling
        and (last > 0.88 * chance or (last > 0.35 * chance and accuracy < 0.7))
    ):
        return Reading(
            "too_small",
            "Underfit.",
            "The training loss is flat and high.",
            late,
            Fix("Double the widths", _widened),
        )
    if chance and last > 0.9 * chance:
        sentence = "So far it does little better than guessing."
        return Reading("too_early", "Too early to tell.", sentence)
    ending = (
        "Both losses have settled, with a small gap." if len(held_out) else "The loss has settled."
    )
    return Reading("good", "Good fit." if ended else "Good fit so far.", ending)


def _against_validation(
    loss: np.ndarray, held_out: np.ndarray, scale: float, document: Document
) -> Reading | None:
    epochs, quarter = len(loss), max(len(loss) // 4, 1)
    late = (epochs - 2 * quarter, epochs)
    smooth = np.array(
        [
            np.median(held_out[max(0, i - quarter // 2 - 1) : i + quarter // 2 + 2])
            for i in range(epochs)
        ]
    )
    best, last, watched = (
        int(smooth.argmin()),
        loss[-quarter:].mean(),
        float(np.median(held_out[-quarter - 1 :])),
    )
    jumps = np.abs(np.diff(held_out[epochs // 3 :], 2)).mean() / 2 if epochs > 6 else 0
    rise = watched - smooth[best]
    if (
        rise > max(0.15 * smooth[best], 0.015 * scale, 2 * jumps)
        and last < 0.9 * loss[best]
        and watched > 1.2 * last
    ):
        fix = Fix("Add Dropout", _with_dropout)
        if not document.training.patience:
            fix = by_training("Stop early", patience=max(3, epochs // 10))
        sentence = (
            f"The training loss falls, but the validation loss turns up after epoch {best + 1}."
        )
        return Reading("overfit", "Overfit.", sentence, (best + 1, epochs), fix)
    split = document.data.split
    watched_samples = split.validation * document.signature.samples or np.inf
    if (
        jumps > max(0.1 * watched, 0.012 * scale * (watched_samples >= 30))
        and np.abs(np.diff(loss[epochs // 3 :], 2)).mean() / 2 / last < jumps / watched / 3
    ):
        share = round(min(max(2 * split.validation, 0.15), 0.9 - split.test), 2)
        fix = Fix(
            f"Validate on {share:.0%}",
            lambda d: edits.set_data(d, split=d.data.split.changed(validation=share)),
        )
        return Reading(
            "noisy_validation", "Validation part too small.", "Its loss jumps about.", late, fix
        )
    if watched > 2.5 * last and watched - last > 0.15 * scale:
        more = (
            Fix("Use all samples", partial(edits.set_data, split=split.changed(subset=None)))
            if split.subset
            else None
        )
        sentence = "Both losses improve, but a wide gap stays. More data would help most."
        return Reading("wide_gap", "Training part too small.", sentence, late, more)
    noisy = document.training.augmentation.active or document.training.class_weights != "equal"
    noisy |= any(step.layer.family is Family.REGULARISE for step in trace(document).path)
    if (
        not noisy
        and (held_out[-2 * quarter :] < 0.7 * loss[-2 * quarter :]).all()
        and last - watched > 0.05 * scale
    ):
        fix = Fix(
            "Split anew",
            lambda d: edits.set_data(d, split=d.data.split.changed(seed=split.seed + 1)),
        )
        sentence = (
            "Its loss is below the training loss, and no dropout explains that. Check the split."
        )
        return Reading("easy_validation", "Validation part easier.", sentence, late, fix)
    return None


def _widened(document: Document) -> Document:
    graph = trace(document)
    for step in (step for step in graph.path if step not in graph.tail):
        for name in {"units", "filters"} & dict(step.layer).keys():
            document = edits.configure(
                document, step.id, **{name: min(2 * getattr(step.layer, name), 8192)}
            )
    if graph.tail and document == graph.document:
        return edits.insert(document, document.wire_into(graph.tail[0].id), edits.stack(Dense()))
    return document


def _with_dropout(document: Document) -> Document:
    tail = trace(document).tail
    return (
        edits.insert(document, document.wire_into(tail[0].id), edits.stack(Dropout(rate=0.3)))
        if tail
        else document
    )
