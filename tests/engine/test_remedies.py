"""On real runs, the cause is named and its remedy helps."""

import re

import numpy as np
import pytest

from engine.layers import Dense, Dropout, Flatten
from engine.project import edits, file
from engine.project.checks import problems
from engine.project.data import Split
from engine.project.graph import trace
from engine.results.diagnosis import diagnose
from engine.runs.events import Controls, HealthSeen
from engine.runs.runs import Runs
from engine.sources.reading import load
from engine.system.devices import CPU
from engine.training import runner
from engine.training.trainer import Trainer
from tests.helpers import convas, design, refusal

CHANCE = np.log(10)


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
        digits_file,
        *layers,
        epochs=24,
        learning_rate=0.005,
        seed=1,
        **split(validation=0.01),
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
    before = Outcome(
        design(people_file, *layers, data=data, optimizer=optimizer, batch_size=16), tmp_path
    )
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
