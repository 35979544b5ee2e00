import json
import os
import random
import subprocess
import sys
import threading

import keras
import numpy as np
import pytest

from benchmarks.common import ROOT
from engine.base.progress import Cancelled
from engine.data import dataset as dataset_module
from engine.layers import (
    Activation,
    BatchNormalization,
    Conv2D,
    Dense,
    Dropout,
    Flatten,
    MaxPooling2D,
)
from engine.project.checks import checked
from engine.project.keras_calls import loss_call, optimizer_call
from engine.project.schedules import SCHEDULES
from engine.project.training import Augmentation
from engine.runs import events
from engine.runs.runs import Runs
from engine.sources.reading import load
from engine.system.backend_choice import chosen_backend
from engine.system.devices import CPU
from engine.training import callbacks, runner, trainer
from engine.training.health import examine
from engine.training.loader import Loader
from engine.training.network import Network, make
from engine.training.strategy import Strategy
from engine.worker import jobs
from tests.helpers import convas, design, do, duplicate_runs, on_tensorflow, refusal, train
from tests.steps import first_steps

CONVOLUTIONAL = [
    Conv2D(filters=4, strides=2, l2=0.01),
    MaxPooling2D(),
    Conv2D(filters=4, activation="linear", use_bias=False),
    BatchNormalization(),
    Activation(),
    Flatten(),
    Dense(),
]
DENSE = [Flatten(), Dense(units=8, activation="tanh"), Dense()]
NORMALISED = [Flatten(), Dense(units=8, use_bias=False), BatchNormalization(), Dense()]
ALL = ("pool_first", "fuse_batch_norm")


def weights_of(run):
    return run.weights.read()


def assert_same_weights(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name])


@pytest.mark.parametrize(
    ("layers", "compiled", "passes", "settings"),
    [
        *[
            (DENSE, True, (), {"optimizer": name})
            for name in ("adam", "adamw", "sgd", "rmsprop", "adagrad")
        ],
        (DENSE, False, (), {"label_smoothing": 0.1, "class_weights": "balanced"}),
        (NORMALISED, True, ALL, {"optimizer": "sgd"}),
        *[(CONVOLUTIONAL, False, passes, {"optimizer": "sgd"}) for passes in (*zip(ALL), ALL)],
        *[(CONVOLUTIONAL, True, ALL, {"optimizer": name}) for name in ("sgd", "adagrad")],
    ],
)
def test_weights_equal_plain_keras_after_an_epoch_with_a_short_last_batch(
    layers, compiled, passes, settings, digits_file, tmp_path
):
    document = design(
        digits_file,
        *layers,
        data={"split": {"subset": 75}},
        epochs=1,
        batch_size=16,
        learning_rate=0.01,
        **settings,
    )
    dataset = load(document.data)
    run = runner.begin(Runs(tmp_path), document, dataset)
    graph, strategy = checked(run.document()), Strategy(compiled=compiled, passes=passes)
    ours = trainer.Trainer(
        graph, dataset, run, CPU, lambda event: None, events.Controls(), strategy=strategy
    )
    plain = Network(graph)
    plain.set_weights(ours.steps.network.weights())
    ours.train()

    rows = dataset.sets.training[np.random.default_rng([0, 0]).permutation(75)]
    weights = dataset.class_weights(document.training.class_weights)
    plain.model.compile(
        make(optimizer_call(document.training)), make(loss_call(graph)), jit_compile=False
    )
    fitted = plain.model.fit(
        dataset.packed[rows] / np.float32(255),
        keras.utils.to_categorical(dataset.samples.targets[rows], 10),
        batch_size=16,
        shuffle=False,
        verbose=0,
        class_weight=None if weights is None else dict(enumerate(weights)),
    )
    assert ours.state.history.epochs[0].loss == pytest.approx(fitted.history["loss"][0], rel=1e-4)
    for name, expected in plain.weights().items():
        np.testing.assert_allclose(
            ours.steps.network.weights()[name], expected, atol=2e-4, err_msg=name
        )


@pytest.mark.parametrize(
    "augmentation", [Augmentation(), Augmentation(rotate=10)], ids=["resident", "augmented"]
)
def test_a_resumed_run_equals_an_uninterrupted_one(
    augmentation, digits_file, tmp_path, monkeypatch
):
    monkeypatch.setattr(trainer, "CALL_SECONDS", 0)
    document = design(
        digits_file,
        Flatten(),
        Dropout(),
        Dense(),
        epochs=3,
        schedule="cosine",
        augmentation=augmentation,
    )
    whole = train(document, tmp_path / "whole.convas")

    def stop_midway(event, controls):
        if isinstance(event, events.Stepped) and event.point.epoch > 1.4:
            controls.stop()

    stopped = train(document, project := tmp_path / "stopped.convas", stop_midway)
    assert (stopped.record().status, stopped.record().epochs) == ("stopped", 1)
    assert convas("evaluate", project)["metrics"]["accuracy"] > 0.2
    resumed = convas("train", project, "--resume")
    assert [each["loss"] for each in resumed["epochs"]] == [
        each.loss for each in whole.history().epochs
    ]
    assert_same_weights(weights_of(stopped), weights_of(whole))
    assert not stopped.evaluation("test").exists


def test_training_from_disk_equals_training_from_memory(digits_file, tmp_path, monkeypatch):
    document = design(digits_file, *DENSE, epochs=2)
    resident = train(document, tmp_path / "a.convas")
    monkeypatch.setattr(dataset_module, "MEMORY_BUDGET", 0)
    assert_same_weights(weights_of(train(document, tmp_path / "b.convas")), weights_of(resident))


def test_a_run_stopped_before_its_first_step_is_no_model(digits_file, tmp_path):
    def stop_at_once(event, controls):
        if isinstance(event, events.Started):
            controls.stop()

    with pytest.raises(Cancelled):
        train(design(digits_file, *DENSE), tmp_path / "a.convas", stop_at_once)
    assert not Runs.of(tmp_path / "a.convas").all()


def test_a_finished_run_trains_on(table_project):
    assert "Ask for more" in refusal("train", table_project, "--resume")
    epochs = Runs.of(table_project).get("1").record().epochs + 1
    more = convas("train", table_project, "--resume", "--epochs", epochs)
    assert (more["run"], len(more["epochs"])) == ("0001", epochs)


def test_early_stop_restores_the_best_epoch(digits_file, tmp_path):
    layers = [Flatten(), Dense(units=256), Dense()]
    run = train(
        design(
            digits_file,
            *layers,
            data={"split": {"subset": 60}},
            epochs=60,
            patience=3,
            learning_rate=0.01,
        ),
        tmp_path / "a.convas",
    )
    losses = [each.val_loss for each in run.history().epochs]
    assert len(losses) == np.argmin(losses) + 4 < 60
    dataset, network = load(run.document().data), Network(checked(run.document()))
    network.set_weights(weights_of(run))
    rows = dataset.sets.validation
    probabilities = keras.ops.convert_to_numpy(
        network.model(dataset.packed[rows] / np.float32(255))
    )
    assert -np.log(
        probabilities[np.arange(len(rows)), dataset.samples.targets[rows]]
    ).mean() == pytest.approx(min(losses), rel=1e-4)


def test_nan_is_explained_and_earlier_runs_stay_in_use(table_project):
    bad = [
        "training.optimizer=sgd",
        "training.learning_rate=1e6",
        "training.loss=mse",
        "ensemblehead_1.activation=linear",
    ]
    failed = convas("train", table_project, *(f"--set={each}" for each in bad), status=1)
    assert "NaN" in failed["message"] and failed["diagnosis"] == "rate_too_high"
    assert convas("evaluate", table_project)["run"] == "0001"


def test_steering_pauses_changes_the_rate_and_keeps_the_last_good_model(people_file, tmp_path):
    seen = []

    def steer(event, controls):
        seen.append(event)
        if isinstance(event, events.EpochEnded) and event.number == 2:
            controls.pause(True)
        if isinstance(event, events.Paused) and event.paused:
            controls.set_rate(1e6)
            controls.pause(False)

    document = design(
        people_file,
        Dense(),
        Dense(),
        data={"target": "age"},
        epochs=30,
        optimizer="sgd",
        metrics=["mae"],
    )
    run = train(document, tmp_path / "a.convas", steer)
    assert [each.paused for each in seen if isinstance(each, events.Paused)] == [True, False]
    assert run.history().rate_changes[0].learning_rate == 1e6
    assert run.history().epochs[0].metrics["mae"] > 5
    assert "NaN" in run.record().message and "is kept" in run.record().message
    assert all(np.isfinite(each).all() for each in weights_of(run).values())


@on_tensorflow
def test_running_out_of_memory_keeps_the_run_and_names_a_smaller_batch(
    digits_file, tmp_path, monkeypatch
):
    def too_much(*arguments):
        return keras.ops.ones((2**20, 2**20, 2**10))

    def run_out(event, controls):
        if isinstance(event, events.EpochEnded) and event.number == 2:
            monkeypatch.setattr(trainer.Trainer, "_call", too_much)

    run = train(design(digits_file, *DENSE, epochs=4), tmp_path / "a.convas", run_out)
    assert run.record().trouble == "out_of_memory" and "batch size of 16" in run.record().message
    assert run.model_file.exists()


def test_a_plateau_halves_the_rate(people_file, tmp_path):
    run = train(
        design(people_file, Dense(), Dense(), epochs=25, schedule="plateau", learning_rate=0.05),
        tmp_path / "a.convas",
    )
    assert run.history().rate_changes[0].learning_rate == 0.025


def test_schedules_agree_with_keras():
    steps, schedules = np.arange(0, 400, 7), keras.optimizers.schedules
    twins = {
        "cosine": schedules.CosineDecay(1.0, 400),
        "one_cycle": schedules.CosineDecay(0.04, 300, warmup_target=1.0, warmup_steps=100),
        "step": schedules.PiecewiseConstantDecay([200, 300], [1.0, 0.1, 0.01]),
    }
    for name, twin in twins.items():
        np.testing.assert_allclose(
            SCHEDULES[name].factors(steps / 400),
            [float(twin(int(step))) for step in steps],
            atol=1e-5,
        )


@pytest.mark.parametrize(
    ("layers", "trouble"),
    [
        ([Dense(kernel_initializer="zeros")], "dead"),
        ([Dense(units=16, activation="sigmoid")] * 9, "vanishing"),
        ([Dense()], None),
    ],
)
def test_health_names_the_layer(layers, trouble, digits_file, tmp_path):
    seen = []
    train(
        design(digits_file, Flatten(), *layers, Dense(), epochs=1),
        tmp_path / "a.convas",
        lambda event, _: seen.append(event),
    )
    found = {
        each.node: each.trouble
        for event in seen
        if isinstance(event, events.HealthSeen)
        for each in event.layers
    }
    assert found.get("dense_1") == trouble


def test_health_waits_for_batch_normalisation_s_averages(digits_file):
    def troubles(momentum):
        layers = [
            Flatten(),
            Dense(kernel_initializer="zeros"),
            BatchNormalization(momentum=momentum),
            Dense(),
        ]
        document = design(digits_file, *layers)
        dataset = load(document.data)
        graph = checked(document.changed(signature=dataset.signature))
        steps, _ = first_steps(graph, dataset, Strategy(compiled=False, passes=()), 5)
        return [each.trouble for each in examine(steps, Loader(graph, dataset, False))]

    assert (troubles(0.9), troubles(0.1)) == ([], ["dead"])


def test_the_rate_finder_suggests_a_rate_that_learns(digits_file, tmp_path):
    found = do(jobs.FindRate(project=tmp_path / "a.convas", document=design(digits_file, *DENSE)))
    assert 1e-4 <= found.suggested <= 0.1 and min(found.losses) < 0.6 * found.losses[0]


def test_a_full_disk_keeps_the_last_checkpoint(digits_file, tmp_path, monkeypatch):
    monkeypatch.setattr(callbacks, "CHECKPOINT_SECONDS", 0)

    def no_room(*arguments, **keywords):
        raise OSError(28, "No space left on device")

    def fill_the_disk(event, controls):
        if isinstance(event, events.EpochEnded) and event.number == 2:
            disk.setattr(np, "savez", no_room)

    with monkeypatch.context() as disk, pytest.raises(Exception, match=r"disk is full.*resume"):
        train(design(digits_file, *DENSE, epochs=4), tmp_path / "a.convas", fill_the_disk)
    assert len(convas("train", tmp_path / "a.convas", "--resume")["epochs"]) == 4


def test_only_recent_runs_keep_a_checkpoint(table_project):
    runs = Runs.of(table_project)
    for _ in range(3):
        duplicate_runs(runs)
    runs.clean_up()
    assert [run.checkpoint.exists for run in runs.all()] == [False] * 3 + [True] * 5


def test_a_device_that_is_not_there_is_refused_and_leaves_no_run(table_project):
    assert "Choose from auto, cpu" in refusal("train", table_project, "--device", "gpu:7")
    assert len(Runs.of(table_project).all()) == 1


def test_doctor_answers_in_a_process_that_has_not_loaded_keras():
    clean = {name: value for name, value in os.environ.items() if name != "KERAS_BACKEND"}
    command = [sys.executable, "-m", "gui", "doctor", "--json"]
    facts = json.loads(subprocess.check_output(command, env=clean, cwd=ROOT))
    assert facts["devices"][0]["id"] == "cpu" and facts["backend"] == chosen_backend()


def test_another_thread_that_draws_random_numbers_changes_no_weights(table_project):
    done = threading.Event()

    def draw():
        while not done.wait(0.0005):
            random.random()

    threading.Thread(target=draw, daemon=True).start()
    convas("train", table_project)
    done.set()
    first, second = (run.weights.read() for run in Runs.of(table_project).all())
    assert all(np.array_equal(first[name], second[name]) for name in first)
