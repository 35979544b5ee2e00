import re
from collections import Counter
from typing import get_args

import numpy as np
import pytest

from engine.base.errors import InputError
from engine.layers import LAYERS, Activation, Concatenate, Conv2D, Dense, Dropout, Flatten
from engine.project import edits, file
from engine.project.checks import checked, problems
from engine.project.data import Split
from engine.project.document import Document, Node
from engine.project.graph import trace
from engine.project.schedules import SCHEDULES
from engine.project.schema import INPUT
from engine.project.signature import Signature
from engine.project.templates import template
from engine.results.diagnosis import Diagnosis, diagnose
from engine.runs.events import Controls, HealthSeen
from engine.runs.history import Epoch, History, RateChange
from engine.runs.runs import Runs
from engine.sources.reading import load
from engine.system.devices import CPU
from engine.training import runner
from engine.training.trainer import Trainer
from tests.helpers import convas, design, refusal, signature_of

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


class Outcome:
    """A real run, without its export."""

    def __init__(self, document, folder):
        dataset, seen = load(document.data), []
        run = runner.begin(Runs(folder), document, dataset)
        runner.train(run, dataset, {}, "cpu", seen.append, Controls())
        runner.release_memory()
        self.folder, self.document, self.record = folder, run.document(), run.record()
        self.reading = reading_of(run)
        self.cards = [
            c for event in seen[-1:] if isinstance(event, HealthSeen) for c in event.layers
        ]
        self.losses = [epoch.val_loss for epoch in run.history().epochs] or [np.inf]
        self.loss = min(self.losses) if document.training.patience else self.losses[-1]

    def remedied(self):
        assert self.reading.fix, f"no remedy for: {self.reading}"
        return Outcome(self.reading.fix.apply(self.document), self.folder)


def reading_of(run):
    record = run.record()
    diverged = record.trouble == "diverged"
    return diagnose(run.history(), run.document(), record.chance_loss, True, diverged)


@pytest.mark.parametrize(("subset", "epochs"), [(None, 40), (500, 150)])
def test_a_wide_network_overfits_the_starter_s_digits_from_its_best_epoch(subset, epochs, tmp_path):
    data = {"split": Split(subset=subset)}
    document = design("mnist-5k", Flatten(), Dense(units=512), Dense(), data=data, epochs=epochs)
    outcome = Outcome(document, tmp_path)
    best = np.argmin(outcome.losses) + 1
    assert (outcome.reading.kind, outcome.reading.evidence) == ("overfit", (best, epochs))
    assert f"lowest in epoch {best}." in outcome.reading.sentence


HIDDEN = Dense(units=64)


def split(**settings):
    return {"data": {"split": Split(**{"test": 0, "validation": 0.25} | settings)}}


@pytest.mark.parametrize(
    ("kind", "label", "layers", "settings", "share"),
    [
        ("overfit", "Stop early", [HIDDEN], {"epochs": 80, "learning_rate": 0.005}, 0.9),
        ("wide_gap", "Use all samples", [HIDDEN], {"epochs": 25, **split(subset=40)}, 0.6),
        ("stopped_early", r"Use \d+ epochs", [HIDDEN], {"epochs": 4}, 0.85),
        ("rate_too_low", "Use 0.001", [HIDDEN], {"learning_rate": 1e-6}, 0.3),
        ("rate_too_low", "Use 0.01", [HIDDEN], {"learning_rate": 1e-6, "optimizer": "sgd"}, 0.3),
        ("rate_too_high", "Use 0.01", [HIDDEN], {"learning_rate": 10, "optimizer": "sgd"}, 0.3),
        (
            "too_small",
            "Widen the layers",
            [Dense(units=1, activation="tanh")],
            {"epochs": 40, "learning_rate": 0.005, "schedule": "cosine"},
            0.5,
        ),
        ("too_small", "Regularise less", [Dense(units=32, l1=0.2)], {"epochs": 40}, 0.3),
        (
            "too_small",
            "Regularise less",
            [Dense(units=16), Dropout(rate=0.95)],
            {"epochs": 40, "learning_rate": 0.003},
            0.6,
        ),
    ],
)
def test_a_remedy_lowers_the_validation_loss(
    kind, label, layers, settings, share, digits_file, tmp_path
):
    before = Outcome(
        design(digits_file, Flatten(), *layers, Dense(), **split() | settings), tmp_path
    )
    assert before.reading.kind == kind, before.reading
    after = before.remedied()
    assert re.fullmatch(label, before.reading.fix.label)
    assert after.loss < share * before.loss
    # More samples or epochs help, but need not be enough.
    assert after.reading.kind != kind or kind in ("wide_gap", "stopped_early")


def test_a_larger_validation_set_steadies_its_loss(digits_file, tmp_path):
    layers = Flatten(), Dense(units=32), Dropout(rate=0.3), Dense()
    document = design(
        digits_file, *layers, epochs=24, learning_rate=0.005, **split(validation=0.01)
    )
    before = Outcome(document, tmp_path)
    assert before.reading.kind == "noisy_validation"
    assert before.remedied().reading.kind != "noisy_validation"


def test_a_hidden_layer_learns_what_a_line_cannot(tmp_path):
    x = np.random.default_rng(0).normal(size=(400, 2))
    rows = np.column_stack([x, x[:, 0] * x[:, 1] + 0.3 * x[:, 0]])
    np.savetxt(path := tmp_path / "a.csv", rows, delimiter=",", header="a,b,y", comments="")
    before = Outcome(design(path, Dense(), epochs=30, learning_rate=0.01), tmp_path / "runs")
    assert (before.reading.kind, before.reading.fix.label) == ("too_small", "Add a hidden layer")
    assert before.remedied().loss < 0.2 * before.loss


def test_a_heavy_penalty_is_blamed_though_the_network_beats_guessing(tmp_path):
    x = np.random.default_rng(0).normal(size=(400, 1))
    np.savetxt(path := tmp_path / "a.csv", x * [1, 2], delimiter=",", header="a,y", comments="")
    document = design(path, Dense(l2=1), epochs=30, learning_rate=0.01)
    before = Outcome(document, tmp_path / "runs")
    assert before.reading.kind == "too_small", before.reading
    assert before.remedied().loss < 0.2 * before.loss


@pytest.mark.parametrize(
    ("optimizer", "label"), [("adam", "Scale the values"), ("sgd", "Use 0.0001 and scale")]
)
def test_raw_values_are_scaled(optimizer, label, people_file, tmp_path):
    data = {"target": "age", "scale": False}
    layers = Dense(units=8, activation="linear"), Dense()
    before = Outcome(design(people_file, *layers, data=data, optimizer=optimizer), tmp_path)
    assert before.reading.fix.label == label
    after = before.remedied()
    assert after.loss / after.record.chance_loss < 0.5 * before.loss / before.record.chance_loss


@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
def test_adam_at_ten_is_warned_of_blamed_and_cured_in_one_step(activation, digits_file, tmp_path):
    hidden = Dense(units=64, activation=activation)
    document = design(digits_file, Flatten(), hidden, hidden, Dense(), learning_rate=10, epochs=15)
    [advice] = problems(trace(document))
    assert advice.severity == "advice" and "far too high for Adam" in advice.message
    before = Outcome(document, tmp_path)
    assert before.reading.kind == "rate_too_high" and before.reading.fix.label == advice.fix.label
    assert before.cards
    for card in before.cards:
        assert "vanish" not in card.message and "rate of 10 is too high. Try 0.001." in card.message
    after = before.remedied()
    assert after.loss < 0.6 * CHANCE and not after.cards


@pytest.mark.parametrize(
    ("layer", "rate", "blamed"),
    [
        (Dense(kernel_initializer="zeros"), 0.001, "start at zero"),
        (Dense(units=1, use_bias=False), 1e-6, "Try LeakyReLU."),
    ],
)
def test_a_dead_layer_s_card_names_its_own_cause(layer, rate, blamed, digits_file, tmp_path):
    above = Dense(units=1, activation="sigmoid")
    document = design(digits_file, Flatten(), above, layer, Dense(), learning_rate=rate, epochs=1)
    # A ReLU on one positive input is dead for half of all seeds.
    outcomes = (Outcome(edits.set_training(document, seed=seed), tmp_path) for seed in range(12))
    [card] = next(each.cards for each in outcomes if each.cards)
    assert card.node == "dense_2" and blamed in card.message and "rate" not in card.message


def test_a_diverged_run_and_its_remedy_name_the_same_rate(people_file, tmp_path):
    document = design(
        people_file, HIDDEN, Dense(), data={"target": "age"}, optimizer="sgd", learning_rate=50
    )
    before = Outcome(document, tmp_path)
    assert "Try 0.01 or less" in before.record.message and before.reading.fix.label == "Use 0.01"
    after = before.remedied()
    assert after.record.status == "finished" and after.loss < after.record.chance_loss


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"learning_rate": 0.1}, "far too high for Adam"),
        ({"learning_rate": 1e-6}, "far too low for Adam"),
        ({"learning_rate": 1e-6, "start_from": "0001"}, None),
        ({"learning_rate": 0.1, "optimizer": "sgd"}, None),
        ({"learning_rate": 1, "optimizer": "sgd"}, "far too high for SGD"),
        ({"learning_rate": 1, "optimizer": "sgd", "momentum": 0}, None),
        ({"learning_rate": 1e-4, "optimizer": "sgd"}, "far too low for SGD"),
        ({"learning_rate": 1e-4}, None),
    ],
)
def test_advice_on_the_rate_depends_on_the_optimiser(settings, words):
    document = edits.set_training(template("dense-baseline"), **settings)
    found = problems(checked(document))
    assert [words in each.message for each in found] == ([True] if words else [])
    assert not any(problems(trace(each.fix.apply(document))) for each in found)


BINARY = signature_of((8,), classes=("no", "yes"))
NUMBERS = signature_of((8,), "regression", classes=())
ROWS = signature_of((8,), "anomaly", classes=())
GREY = signature_of((28, 28, 1), "denoising", classes=())


def stack(signature, *layers, loss="auto"):
    return edits.set_training(edits.append(Document(signature=signature), *layers), loss=loss)


@pytest.mark.parametrize(
    "document",
    [
        stack(BINARY, Dense(), loss="categorical_crossentropy"),
        stack(NUMBERS, Dense(), loss="categorical_crossentropy"),
        stack(NUMBERS, Dense(), loss="binary_crossentropy"),
        stack(ROWS, Dense(), loss="categorical_crossentropy"),
        stack(ROWS, Dense(), loss="binary_crossentropy"),
        stack(GREY, Conv2D(filters=1, activation="sigmoid"), loss="categorical_crossentropy"),
        stack(GREY, Conv2D(filters=1, activation="softmax")),
        stack(BINARY, Dense(activation="softmax")),
        stack(NUMBERS, Dense(), Activation(activation="softmax")),
        stack(BINARY, Dense(units=1, activation="softmax"), Dense()),
        stack(NUMBERS, Dense(), LAYERS["LayerNormalization"]()),
    ],
)
def test_what_cannot_learn_is_one_error_whose_fix_cures_it(document):
    with pytest.raises(InputError):
        checked(document)
    [error] = problems(checked(document, to_train=False))
    assert problems(trace(error.fix.apply(document))) == []


@pytest.mark.parametrize(
    "document",
    [
        stack(BINARY, Dense(), loss="mse"),
        stack(BINARY, Dense(units=2), loss="binary_crossentropy"),
        stack(Signature(), Flatten(), Dense(activation="sigmoid"), loss="categorical_crossentropy"),
        edits.set_data(stack(NUMBERS, Dense(), loss="binary_crossentropy"), scale=False),
        Document(
            signature=BINARY,
            output="last",
            nodes=(
                Node(id="constant", layer=Dense(units=1, activation="softmax")),
                Node(id="both", layer=Concatenate(), inputs=("constant", INPUT)),
                Node(id="last", layer=Dense(), inputs=("both",)),
            ),
        ),
    ],
)
def test_what_merely_learns_badly_stays_advice(document):
    assert {each.severity for each in problems(checked(document))} == {"advice"}


@pytest.mark.filterwarnings("ignore:In loss categorical_crossentropy")
def test_a_stored_run_that_could_not_learn_still_opens(people_file, tmp_path):
    sound = design(people_file, HIDDEN, Dense(), epochs=8)
    document = edits.set_training(sound, loss="categorical_crossentropy")
    file.save(document, project := tmp_path / "a.convas")
    assert "always 0" in refusal("train", project)

    # The trainer itself checks nothing, so it makes the run that an earlier version stored.
    dataset = load(document.data)
    run = runner.begin(Runs.of(project), sound, dataset)
    run.save_document(document.changed(signature=dataset.signature))
    trainer = Trainer(trace(run.document()), dataset, run, CPU, lambda event: None, Controls())
    run.update(status=trainer.train().status, device=CPU.label, epochs=8)
    run.weights.write(trainer.steps.network.weights())
    run.save_history(trainer.state.history)

    for name in ("a.onnx", "a.keras", "a.py", "a.html"):
        convas("export", project, tmp_path / name)
        assert (tmp_path / name).stat().st_size
    reading = reading_of(run)
    assert reading.alarming and "the training loss is 0." in reading.sentence
    after = Outcome(reading.fix.apply(document), tmp_path / "runs")
    assert 0 < after.loss < 0.7 * after.record.chance_loss
