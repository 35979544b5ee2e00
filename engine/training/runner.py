"""A whole training job: from a document to a run folder with its model."""

import gc
import platform
from collections.abc import Callable
from importlib import metadata

import keras

from engine.data.dataset import Dataset
from engine.errors import InputError
from engine.events import Controls, Event, Halted, HealthSeen, Started
from engine.project import edits
from engine.project.checks import checked
from engine.project.document import Document
from engine.results.runs import Run, Runs
from engine.training import devices
from engine.training.backends import backend
from engine.training.health import examine
from engine.training.trainer import Trainer

Emit = Callable[[Event], None]
_DERIVED = ("model.onnx", "network.onnx", "proof.json", "importance.json", "training.*", "validation.*", "test.*")


def begin(runs: Runs, document: Document, dataset: Dataset, name: str = "") -> Run:
    document = document.changed(signature=dataset.signature)
    parameters = checked(document).parameters
    if document.training.start_from:
        runs.with_model(document.training.start_from)
    return runs.create(document, name=name, data=dataset.identity, parameters=parameters, versions=versions())


def prepare_to_resume(run: Run, epochs: int | None) -> None:
    record, document = run.record(), run.document()
    if record.status != "running" and not run.has("checkpoint.npz"):
        raise InputError(f"Run {run.id} has no checkpoint. Name it under Start from to train on its weights.")
    if record.status == "finished" and (epochs or document.training.epochs) <= record.epochs:
        raise InputError(f"Run {run.id} has finished its {record.epochs} epochs. Ask for more to train on.")
    if epochs:
        run.save_document(edits.set_training(document, epochs=epochs))


def train(run: Run, dataset: Dataset, wanted_device: str, emit: Emit, controls: Controls) -> None:
    """Trains, or goes on from the run's checkpoint, and saves the weights."""
    document = run.document()
    graph = checked(document)
    device = devices.choose(wanted_device, graph)
    with run.claimed(), backend().placement(device):
        for unfinished in run.folder.glob(".*.part.*"):
            unfinished.unlink()
        fresh = not run.has("checkpoint.npz")
        trainer = Trainer(graph, dataset, run, device, emit, controls)
        if fresh and document.training.start_from:
            start = Runs(run.folder.parent).with_model(document.training.start_from)
            trainer.steps.network.take_matching(start.read_arrays("weights"))
        run.update(status="running", device=device.label)
        history = trainer.place.history
        emit(Started(run=run.id, device=device.label, epochs=document.training.epochs, history=history))
        ended = trainer.train()
        if ended.status != "failed":
            for outdated in (file for pattern in _DERIVED for file in run.folder.glob(pattern)):
                outdated.unlink()
            run.write_arrays("weights", trainer.steps.network.weights())
        run.write("history", history)
        seconds = sum(epoch.seconds for epoch in history.epochs)
        run.update(status=ended.status, message=ended.message, epochs=len(history.epochs), seconds=seconds, scores={})
        emit(Halted(run=run.id, status=ended.status, message=ended.message))
        if ended.status != "failed":
            emit(HealthSeen(layers=examine(trainer.steps, trainer.feed)))
    Runs(run.folder.parent).clean_up()


def release_memory() -> None:
    """Keras remembers every layer's name, and traced functions die only in a collection."""
    keras.backend.clear_session(free_memory=False)
    gc.collect()


def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "backend": keras.backend.backend()}
    return found | {name: metadata.version(name) for name in ("keras", keras.backend.backend(), "numpy", "onnxruntime")}
