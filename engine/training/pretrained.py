"""Pretrained weights, and training only what follows a frozen network."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy
from keras import ops

from engine.base.downloads import fetch
from engine.base.errors import InputError
from engine.base.progress import Progress
from engine.base.settings import label_of
from engine.base.storage import replacing
from engine.data import cache
from engine.data.dataset import Dataset
from engine.layers.pretrained import BACKBONES, Pretrained
from engine.project import edits
from engine.project.graph import Graph, Step, trace
from engine.project.schema import INPUT
from engine.runs.records import Weights
from engine.training.backbones import load_timm_weights
from engine.training.backends import backend
from engine.training.network import make, unpack

BATCH = 16


def starting_weights(graph: Graph, earlier: Weights, progress: Progress) -> Weights:
    """An earlier run's weights, and timm's for each pretrained layer that it lacks."""
    weights = dict(earlier)
    for step in graph.path:
        if isinstance(step.layer, Pretrained):
            own = [value for name, value in earlier.items() if name.startswith(f"{step.id}/")]
            if sum(value.size for value in own) != step.parameters:
                weights |= _timm_weights(step, step.layer, progress)
    return weights


def without_frozen_base(
    graph: Graph, dataset: Dataset, weights: Weights, progress: Progress
) -> tuple[Graph, Dataset, Weights]:
    """The rest of the network, the frozen base's features as its data, and the base's weights.

    Where there is no such base, or its input changes every epoch, all is given back as it is.
    """
    document, (base, *others) = graph.document, graph.readers(INPUT)
    frozen = isinstance(base.layer, Pretrained) and not base.layer.trainable and not others
    if not frozen or document.training.augmentation.active or document.signature.task.reconstructs:
        return graph, dataset, {}
    own = {name: value for name, value in weights.items() if name.startswith(f"{base.id}/")}
    rest = edits.remove(document, [base.id]).changed(
        signature=document.signature.with_main(shape=base.shape)
    )
    features = replace(dataset)
    features.preparation = replace(dataset.preparation, scale=1.0)
    features.packed = _features(base, dataset, own, progress)
    return trace(rest), features, own


def _timm_weights(step: Step, layer: Pretrained, progress: Progress) -> Weights:
    download = BACKBONES[layer.model].download
    path = (
        Path(layer.folder, download.name)
        if layer.folder
        else fetch(download, layer.model, progress)
    )
    model = make(step.calls()[0])
    try:
        load_timm_weights(model, safetensors.numpy.load_file(path))
    except (KeyError, ValueError, OSError, safetensors.SafetensorError) as error:
        raise InputError(
            f"{path} is missing, or does not hold timm's {label_of(layer.model)}."
        ) from error
    return {f"{step.id}/{index}": value for index, value in enumerate(model.get_weights())}


def _features(base: Step, dataset: Dataset, weights: Weights, progress: Progress) -> np.ndarray:
    """Each image's are computed once, when a run first needs them, and kept in the cache."""
    digest = hashlib.sha256(
        dataset.fingerprints.tobytes() + dataset.preparation.model.SerializeToString()
    )
    ordered = [weights[f"{base.id}/{index}"] for index in range(len(weights))]
    for value in ordered:
        digest.update(value.tobytes())
    file = cache.entry(digest.hexdigest())
    shape = (len(dataset.samples), *base.shape)
    features = (
        np.fromfile(file, np.float32).reshape(shape)
        if file.exists()
        else np.full(shape, np.nan, np.float32)
    )
    rows = np.concatenate([dataset.sets.training, dataset.sets.validation])
    rows = rows[np.isnan(features[rows, 0])]
    if len(rows):
        model = make(base.calls()[0])
        model.set_weights(ordered)
        look = backend().function(
            lambda x: model(unpack(x, dataset.preparation), training=False), compiled=False
        )
        for start in range(0, len(rows), BATCH):
            progress("Looking at each image once", start / len(rows))
            batch = rows[start : start + BATCH]
            features[batch] = ops.convert_to_numpy(look(ops.convert_to_tensor(dataset.take(batch))))
        with replacing(file) as scratch:
            features.tofile(scratch)
    cache.trim(keep=file)
    return features
