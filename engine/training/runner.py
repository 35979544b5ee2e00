"""A whole training job: from a document to a run folder with its model."""

import gc
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import keras

from engine.base.progress import Cancelled
from engine.base.storage import patiently
from engine.data.dataset import Dataset
from engine.project import edits
from engine.project.checks import checked
from engine.project.document import Document
from engine.project.graph import Graph
from engine.runs.events import Controls, Event, Halted, HealthSeen, Started, reporter
from engine.runs.records import Weights
from engine.runs.run import Run
from engine.runs.runs import Runs
from engine.system.installation import versions
from engine.training import devices
from engine.training.backends import backend
from engine.training.callbacks import CALLBACKS
from engine.training.health import examine
from engine.training.pretrained import starting_weights, without_frozen_base
from engine.training.trainer import Trainer

Emit = Callable[[Event], None]


def begin(runs: Runs, document: Document, dataset: Dataset, name: str = "") -> Run:
    document = dataset.described(document)
    graph = checked(document)
    dataset = dataset.for_network(graph)
    run = runs.create(
        document,
        name=name,
        data=dataset.identity,
        parameters=graph.parameters,
        chance_loss=_chance_loss(graph, dataset),
        versions=versions() | {"backend": keras.backend.backend()},
    )
    run.interface.write(dataset.interface)  # by which its data is read again
    run.encoding.write(dataset.encoding)
    return run


def _chance_loss(graph: Graph, dataset: Dataset) -> float | None:
    rows, task = dataset.sets.training, dataset.task
    if task.reconstructs:
        return None
    typical = dataset.scaled_targets(rows)
    if task.classifies:
        weights = dataset.class_weights(graph.document.training.class_weights)
        typical = dataset.class_counts(rows) * (1 if weights is None else weights) / len(rows)
    return task.chance_loss(graph.loss, graph.shapes[graph.output], typical)


@contextmanager
def discarded_if_it_never_starts(run: Run) -> Iterator[None]:
    """Such a run holds nothing, and must neither be resumed nor pass for the latest model."""
    try:
        yield
    except Exception as error:
        if isinstance(error, Cancelled) or not run.record().device:
            patiently(partial(shutil.rmtree, run.folder), run.folder)
        raise


def train(
    run: Run,
    dataset: Dataset,
    start_from: Weights,
    wanted_device: str,
    emit: Emit,
    controls: Controls,
    examines: bool = True,
    epochs: int | None = None,
) -> Trainer:
    """Trains, or goes on from the run's checkpoint, and saves the weights."""
    document = edits.set_training(run.document(), epochs=epochs) if epochs else run.document()
    graph = checked(document)
    device = devices.choose(wanted_device, graph)
    with run.claimed(), backend().placement(device):
        progress = reporter(emit, controls)
        start = starting_weights(graph, start_from, progress)
        trained, seen, frozen = without_frozen_base(
            graph, dataset.for_network(graph), start, progress
        )
        trainer = Trainer(trained, seen, run, device, emit, controls, CALLBACKS)
        if not run.checkpoint.exists:
            trainer.steps.network.take_matching(start)
        run.save_document(document)
        run.update(status="running", device=device.label)
        history = trainer.state.history
        emit(
            Started(
                run=run.id, device=device.label, epochs=document.training.epochs, history=history
            )
        )
        ended = trainer.train()
        if ended.status == "stopped" and not (trainer.state.epoch or trainer.state.step):
            raise Cancelled
        if ended.status != "failed":
            run.keep_weights(frozen | trainer.steps.network.weights())
        run.save_history(history)
        shutil.rmtree(run.live_folder, ignore_errors=True)
        seconds = sum(epoch.seconds for epoch in history.epochs)
        run.update(
            status=ended.status,
            message=ended.message,
            trouble=ended.trouble,
            epochs=len(history.epochs),
            kept_epoch=trainer.kept_epoch,
            seconds=seconds,
            scores={},
        )
        emit(Halted(trouble=ended.trouble))
        if ended.status != "failed" and examines:
            emit(HealthSeen(layers=examine(trainer.steps, trainer.loader)))
    Runs(run.folder.parent).clean_up()
    return trainer


def release_memory() -> None:
    """Keras remembers every layer's name, and traced functions die only in a collection."""
    keras.backend.clear_session(free_memory=False)
    gc.collect()
