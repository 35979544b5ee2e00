"""Learning curves are read rightly, in sentences that are true of them."""

import re
from collections import Counter
from typing import get_args

import numpy as np
import pytest

from engine.project import edits
from engine.project.data import Split
from engine.project.schedules import SCHEDULES
from engine.project.templates import template
from engine.results.diagnosis import Diagnosis, diagnose
from engine.runs.history import Epoch, History, RateChange

CHANCE = np.log(10)
BASELINE = template("dense-baseline")
T = np.arange(1, 31)
SETTLING = 0.2 + 1.5 * np.exp(-T / 3)
OVERFIT = 2 * np.exp(-T / 4), SETTLING + T / 40
WOBBLE = np.random.default_rng(0).normal(size=30)


def read(loss, held_out, ended=True, chance=CHANCE, validation=0.05, accuracy=None, **training):
    document = edits.set_data(BASELINE, split=Split(validation=validation))
    document = edits.set_training(document, **{"epochs": len(loss)} | training)
    settings = document.training
    done = (np.arange(len(loss)) + 0.99) / settings.epochs
    rates = settings.learning_rate * SCHEDULES[settings.schedule].factors(done)
    held_out = [None] * len(loss) if held_out is None else held_out
    epochs = [
        Epoch(loss=a, accuracy=accuracy, val_loss=b, learning_rate=rate, seconds=1)
        for a, b, rate in zip(loss, held_out, rates, strict=True)
    ]
    return diagnose(History(epochs=epochs), document, chance, ended)


@pytest.mark.parametrize(
    ("kind", "loss", "held_out", "rate", "remedy"),
    [
        ("too_early", SETTLING[:2], SETTLING[:2], 0.001, None),
        ("good", SETTLING, SETTLING + 0.05, 0.001, None),
        ("too_small", SETTLING + 1.9, SETTLING + 1.9, 0.001, "Widen the layers"),
        ("stopped_early", 2.3 * np.exp(-T / 25), 2.4 * np.exp(-T / 25), 0.001, "Use 60 epochs"),
        ("overfit", *OVERFIT, 0.001, "Stop early"),
        ("wide_gap", 2 * np.exp(-T / 4), SETTLING + 0.7, 0.001, None),
        ("wide_gap", SETTLING + 1.2, SETTLING + 2.2, 0.001, None),
        ("noisy_validation", SETTLING, SETTLING + 0.3 + 0.15 * WOBBLE, 0.001, "Validate on 20%"),
        ("easy_validation", SETTLING + 0.4, SETTLING, 0.001, None),
        ("rate_too_high", 3 + np.abs(WOBBLE) * 3, 3 + np.abs(WOBBLE), 1, "Use 0.001"),
        ("rate_too_high", [2000, 3], [3, 3], 10, "Use 0.001"),
        ("rate_too_low", 2.3 - T / 200, 2.3 - T / 200, 1e-6, "Use 0.001"),
    ],
)
def test_textbook_curves_are_read(kind, loss, held_out, rate, remedy):
    reading = read(loss, held_out, learning_rate=rate)
    assert (reading.kind, reading.fix and reading.fix.label) == (kind, remedy)


@pytest.mark.parametrize(
    ("loss", "held_out", "chance"),
    [
        ([1.75, 1.03, 0.82, 0.73, 0.68], [1.21, 0.88, 0.75, 0.69, 0.66], CHANCE),
        ([0.611, 0.588, 0.568, 0.552], [0.605, 0.578, 0.555, 0.534], 0.65),
    ],
)
def test_a_short_run_whose_losses_fall_in_every_epoch_stopped_too_early(loss, held_out, chance):
    assert read(loss, held_out, chance=chance).kind == "stopped_early"


def test_epochs_that_early_stop_throws_away_raise_no_alarm():
    best = OVERFIT[1].argmin() + 1
    kept = read(*OVERFIT, epochs=100, patience=30 - best)
    assert not kept.alarming and f"kept the model of epoch {best}," in kept.sentence
    # Stopped by the user, a run keeps its last weights.
    assert read(*OVERFIT, epochs=100, patience=50).kind == "overfit"


def test_a_run_that_was_cut_short_is_not_given_fewer_epochs():
    reading = read(2.3 * np.exp(-T / 25), 2.4 * np.exp(-T / 25), epochs=100)
    assert reading.kind == "stopped_early" and not reading.fix


def test_the_remedy_follows_a_rate_that_was_changed_while_training():
    history = History(rate_changes=[RateChange(epoch=0.5, learning_rate=0.002)])
    reading = diagnose(history, template("dense-baseline"), CHANCE, ended=True, diverged=True)
    assert reading.fix.label == "Use 0.0002"


def random_run(rng):
    """Falls, plateaus, upturns, gaps and noise of all sizes, under any settings."""
    t = np.arange(rng.choice([1, 3, 4, 5, 8, 12, 20, 40, 150]))
    start, floor = CHANCE * rng.choice([0.3, 1, 1, 5]), rng.choice([1e-4, 0.05, 0.3, 1.2, 2.2])
    clean = floor + (start - floor) * np.exp(-t / rng.choice([0.5, 2, 6, 30, 1000]))
    clean += rng.choice([0, 0, 0, 0, 0.05]) * t
    rise = rng.choice([0, 0, 0.02, 0.2, 1]) * t / len(t)
    held_out = clean * rng.choice([0.5, 1, 1, 1.2]) + rng.choice([0, 0, 0.15, 0.8]) + rise
    loss, held_out = (
        each * np.exp(rng.normal(0, rng.choice([0, 0.005, 0.03, 0.25]), len(t)))
        for each in (clean, held_out)
    )
    loss = rng.choice([loss, 0 * loss, -loss], p=[0.98, 0.01, 0.01])
    settings = {
        "ended": rng.random() < 0.7,
        "chance": CHANCE if rng.random() < 0.8 else None,
        "epochs": len(t) * int(rng.choice([1, 1, 3])),
        "learning_rate": rng.choice([1e-6, 1e-4, 1e-3, 1e-3, 1e-3, 0.03, 10]),
        "schedule": rng.choice(["constant", "one_cycle"]),
        "accuracy": rng.choice([None, 0.5, 0.95]),
        "validation": rng.choice([0.004, 0.05, 0.2]),
        "patience": rng.choice([None, None, 2, 10]),
    }
    return loss, held_out if rng.random() < 0.9 else None, settings


NUMBER = r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)"
LOSS = r"[Tt]he (training|validation) loss"


def claims_of(reading, curves, settings):
    """Yields the name and truth of each claim, and fails on words that it does not know."""
    rest, epochs = reading.sentence, len(curves["training"])

    def found(pattern):
        nonlocal rest
        matches = [match.groups() for match in re.finditer(pattern, rest)]
        rest = re.sub(pattern, "", rest)
        return matches

    def shows(text, value):
        return float(text) == pytest.approx(value, rel=0.0051)

    span, epoch = curves, epochs
    for first, last in found(r"(?:From epoch (\d+) to|In epoch) (\d+),"):
        first = int(first or last)
        span = {name: curve[first - 1 :] for name, curve in curves.items()}
        marked = (min(first, epochs - 1), epochs) if reading.alarming else None
        yield "span", 1 <= first <= int(last) == epochs and reading.evidence == marked
    for verb, kept, name in found(
        rf"Early stop (kept|would keep) the model of epoch (\d+)(?:, where {LOSS} was lowest)?"
    ):
        watched = curves.get("validation", curves["training"])
        waited = epochs - int(kept) >= settings["patience"] or epochs == settings["epochs"]
        yield "kept", int(kept) == watched.argmin() + 1
        yield "tense", waited and settings["ended"] if verb == "kept" else not settings["ended"]
        if name:
            epoch = int(kept)
            yield (
                "kept span",
                curves[name] is watched and reading.evidence in (None, (epoch - 1, epoch)),
            )
    for name, verb, first, last in found(rf"{LOSS} (falls|rises) from {NUMBER} to {NUMBER}"):
        named = shows(first, span[name][0]) and shows(last, span[name][-1])
        yield verb, named and np.sign(float(last) - float(first)) == {"falls": -1, "rises": 1}[verb]
    for name, level in found(rf"{LOSS} stays flat, near {NUMBER}"):
        yield "flat", np.allclose(span[name], float(level), rtol=0.05)
    scale, accuracy = settings["chance"] or curves["training"][0], settings["accuracy"]
    high = 0.88 * (settings["chance"] or 1)
    if accuracy:
        high = min(high, 0.35 * scale if accuracy < 0.7 else max(1, scale / 2))
    for name, verb, low, top, only in found(
        rf"{LOSS} (moves|goes up and down|stays high,) (?:between {NUMBER} and {NUMBER}|at {NUMBER})"
    ):
        curve = span[name]
        yield "range", shows(low or only, curve.min()) and shows(top or only, curve.max())
        if verb == "stays high,":
            yield "stays high", curve.min() > high
        if verb == "goes up and down":
            yield "up and down", np.diff(curve).min() < 0 < np.diff(curve).max()
    for _ in found(r"and ends high|The training loss is still high|Even the training loss is high"):
        yield "high", curves["training"][epoch - 1] > high
    for name, best, value in found(rf"{LOSS} was lowest in epoch (\d+)(?:, at {NUMBER})?"):
        curve = curves[name]
        yield "lowest", int(best) == curve.argmin() + 1 and shows(value or curve.min(), curve.min())
    for value, name in found(rf"{NUMBER} on the (training|validation) set"):
        yield "named loss", shows(value, curves[name][epoch - 1])
    for (subject,) in found(r"(Both losses have|The loss has) settled"):
        endings = [curve[-max(3, epochs // 4) :] for curve in curves.values()]
        still = all(np.ptp(end) <= max(0.1 * end.max(), 0.002 * scale) for end in endings)
        yield "settled", still and subject.startswith("Both") == (len(curves) == 2)
    loss, watched = curves["training"][epoch - 1], [*curves.values()][-1][epoch - 1]
    for _ in found(r"with a small gap"):
        yield "small gap", abs(watched - loss) < 0.25 * max(watched, loss)
    for (whole_span,) in found(r"(?:(there)|That) is a wide gap"):
        gaps = span["validation"] - span["training"] if whole_span else watched - loss
        yield "wide gap", watched > 1.3 * loss and np.min(gaps) > 0.49 * (watched - loss)
    for _ in found(r"the validation loss stays below the training loss"):
        yield "below", (span["validation"] < span["training"]).all()
    for (value,) in found(rf"the training loss (?:is|reaches) {NUMBER}"):
        yield "degenerate", shows(value, curves["training"].min())
    for (rate,) in found(rf"At a rate of {NUMBER}, the steps (?:overshoot|are too small)"):
        yield "rate", float(rate) == settings["learning_rate"]
    for (fewest,) in found(r"Curves say little before (\d+) epochs"):
        yield "too few", epochs < int(fewest)
    found(
        r"The loss is now|Its loss is|More data like the validation set would help most"
        r"|No dropout explains that, so check the split|So nothing steers the weights"
        r"|It should end at 0 at best|\band\b"
    )
    assert not re.search(r"\w", rest), f"unchecked words in: {reading.sentence}"


def test_every_sentence_is_true_of_its_curves():
    rng, kinds, claims = np.random.default_rng(0), Counter(), Counter()
    for _ in range(4000):
        loss, held_out, settings = random_run(rng)
        reading = read(loss, held_out, **settings)
        curves = {"training": loss} | ({} if held_out is None else {"validation": held_out})
        kinds[reading.kind] += 1
        for claim, holds in claims_of(reading, curves, settings):
            claims[claim] += 1
            assert holds, (claim, reading, curves, settings)
        assert reading.alarming == bool(reading.evidence)
        if reading.kind == "overfit":
            assert "the validation loss rises" in reading.sentence
            assert "the training loss rises" not in reading.sentence
            assert reading.evidence[0] == held_out.argmin() + 1
        if reading.kind == "stopped_early":
            assert reading.sentence.count("falls") == len(curves)
    assert set(kinds) == set(get_args(Diagnosis))
    assert len(claims) == 20 and min(claims.values()) >= 5, claims
