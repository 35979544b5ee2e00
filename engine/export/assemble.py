"""Joining preparation, network and answers into the model, with what is set on validation data."""

from __future__ import annotations

import numpy as np

from engine.base.lazy import onnx
from engine.data.dataset import Dataset
from engine.data.interface import Interface
from engine.export import familiarity, prototypes
from engine.export.answers import answers, ending_of
from engine.layers import Pretrained
from engine.onnx_tools.builder import chain
from engine.onnx_tools.runner import Feed, concatenate, run, session
from engine.project.graph import Graph
from engine.tasks.base import THRESHOLD
from engine.tasks.intervals import Interval, calibrated

FITTED_ON, SHAPED_ON = 3000, 20_000
FITTING_FLOPS = 1e11
"""A large network is fitted on fewer samples, to keep the wait after training short."""
FEWEST = 6


def assemble(
    graph: Graph, network: onnx.ModelProto, dataset: Dataset, trained_here: bool
) -> tuple[onnx.ModelProto, onnx.ModelProto, Interface]:
    """The whole model; the part of it that follows the network; and its interface."""
    interface, targets = dataset.interface, dataset.samples.targets
    front = [dataset.preparation.model, network]
    held_out = dataset.sets.validation if len(dataset.sets.validation) else dataset.sets.training
    affordable = _affordable(graph, FITTED_ON)
    task, settings = dataset.task, ending_of(graph, dataset, network)
    settings = settings if trained_here else settings._replace(target_scale=(0.0, 1.0))
    held_out = _spread(held_out, affordable if task.classifies else 50_000)
    ending, extras, seen = answers(task, settings), list[onnx.ModelProto](), Feed()
    if task.classifies and dataset.data.source:
        extras, seen = _familiar(graph, front, ending, dataset, held_out, affordable)
    elif task.classifies:
        extras = [familiarity.by_confidence()]
    known = targets[held_out] if targets is not None and dataset.data.source else None
    tuning = task.tune(lambda: seen or _outputs([*front, ending], dataset, held_out), known)
    if trained_here and len(dataset.sets.validation):
        settings = settings._replace(temperature=tuning.temperature)
        if task.takes_interval:
            interval = _interval(graph, [*front, ending], dataset, held_out)
            settings = settings._replace(interval=interval)
    calibrated_on = settings.interval.samples if settings.interval else 0
    interface = interface.changed(threshold=tuning.threshold, interval_samples=calibrated_on)
    ending = answers(interface.task, settings)
    names = [each.name for model in [ending, *extras[-1:]] for each in model.graph.output]
    model = chain([*front, ending, *extras], names)
    onnx.helper.set_model_props(model, interface.metadata())
    return model, ending, interface


def with_threshold(model: onnx.ModelProto, interface: Interface) -> onnx.ModelProto:
    onnx.helper.set_model_props(model, interface.metadata())
    for constant in model.graph.initializer:
        if constant.name == THRESHOLD:
            constant.CopyFrom(
                onnx.numpy_helper.from_array(np.array(interface.threshold, np.float32), THRESHOLD)
            )
    return model


def _affordable(graph: Graph, most: int) -> int:
    return int(np.clip(FITTING_FLOPS / sum(step.flops + 1 for step in graph.path), 400, most))


def _interval(
    graph: Graph, models: list[onnx.ModelProto], dataset: Dataset, validation: np.ndarray
) -> Interval | None:
    targets = dataset.samples.targets
    assert targets is not None
    training = _spread(dataset.sets.training, _affordable(graph, SHAPED_ON))
    pairs = [
        (_outputs(models, dataset, rows)["prediction"], targets[rows])
        for rows in (training, validation)
    ]
    return calibrated(pairs[0], pairs[1], never_negative=targets[dataset.sets.training].min() >= 0)


def _familiar(
    graph: Graph,
    front: list[onnx.ModelProto],
    ending: onnx.ModelProto,
    dataset: Dataset,
    held_out: np.ndarray,
    affordable: int,
) -> tuple[list[onnx.ModelProto], Feed]:
    """The graphs that lead to `familiar`, and the answers that were seen on the way."""
    targets = dataset.samples.targets
    assert targets is not None
    base = next((step for step in graph.path if isinstance(step.layer, Pretrained)), None)
    views = prototypes.view(base) if base else familiarity.views(graph)
    rows = _of_every_class(dataset.sets.training, targets, affordable)
    training = _outputs([*front, views], dataset, rows)
    sound = np.all([np.isfinite(each).all(1) for each in training.values()], axis=0)
    rows, training = rows[sound], {name: each[sound] for name, each in training.items()}
    if not len(rows) or (base and not prototypes.possible(training)):
        seen = _outputs([*front, ending], dataset, held_out)
        return [familiarity.by_confidence()], seen
    measure = (prototypes if base else familiarity).ood_score(training, targets[rows])
    seen = _outputs([*front, views, measure, ending], dataset, held_out, familiarity.OOD_SCORE)
    distances = seen[familiarity.OOD_SCORE]
    distances = distances[np.isfinite(distances).all(1)]
    if not len(distances):
        return [familiarity.by_confidence()], seen
    if base:
        groups = dataset.fingerprints if dataset.samples.groups is None else dataset.samples.groups
        unseen = prototypes.cross_validated(training, targets[rows], groups[rows])
        if len(dataset.sets.validation) or not len(unseen):
            unseen = np.append(unseen, distances)
        limits = prototypes.limits(unseen, base)
    else:
        limits = familiarity.limits(distances)
    return [views, measure, familiarity.verdict(limits)], seen


def _of_every_class(rows: np.ndarray, targets: np.ndarray, most: int) -> np.ndarray:
    """At random, but with a few even of the rarest class, which would otherwise be unfamiliar."""
    rows = np.random.default_rng(0).permutation(rows)
    few = [rows[targets[rows] == each][:FEWEST] for each in np.unique(targets[rows])]
    return np.union1d(rows[:most], np.concatenate(few))


def _spread(rows: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def _outputs(models: list[onnx.ModelProto], dataset: Dataset, rows: np.ndarray, *more: str) -> Feed:
    """What the last of the graphs gives for those rows."""
    runner = session(chain(models, [*(each.name for each in models[-1].graph.output), *more]))
    return concatenate([run(runner, feed) for feed in dataset.feeds(rows)])
