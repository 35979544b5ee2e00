"""Comparing the ONNX model with Keras before it is written anywhere."""

from __future__ import annotations

import copy
import time
from collections.abc import Callable, Iterator
from itertools import product
from math import prod

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import onnx
from engine.data.dataset import Dataset
from engine.kinds import kind_of
from engine.onnx_tools.builder import chain
from engine.onnx_tools.runner import Feed, concatenate, run, session
from engine.onnx_tools.tensor_names import PACKED, layer_output
from engine.project.graph import Graph
from engine.runs.records import Proof

SAMPLES = 48
TOLERANCE = 1e-3
"""Of the largest value. Sums in another order differ by about a millionth."""
SHAKE, SHAKES = 1e-5, 4
"""The share by which weights are moved to see what rounding can do, and how often each way."""
Reference = Callable[[np.ndarray], Feed]
"""From packed samples to every layer's output, by Keras."""


class MismatchError(InputError):
    pass


def prove(
    model: onnx.ModelProto,
    ending: onnx.ModelProto,
    network: onnx.ModelProto,
    reference: Reference,
    graph: Graph,
    dataset: Dataset,
) -> Proof:
    content = model.SerializeToString()
    whole, prepare = session(content), session(dataset.preparation.model)
    feeds = list(_trials(dataset))
    prepared = concatenate([run(prepare, feed) for feed in feeds])
    actual = concatenate([run(whole, feed) for feed in feeds])
    answer = ending.graph.output[0].name
    # The answer is held against that of the layers, each of which is held against Keras.
    labels = {layer_output(step.id): graph.label(step.id) for step in graph.path}
    labels[answer] = graph.label(graph.output)
    opened = chain([network, ending], list(labels))
    converted = run(session(opened), prepared)
    expected = {layer_output(name): each for name, each in reference(prepared[PACKED]).items()}
    expected[answer] = actual[answer]
    _require_answers(expected, labels, layer_output(graph.output))
    if wrong := _first_mismatch(opened, prepared, converted, expected):
        raise MismatchError(
            f"The ONNX model disagrees with Keras from {labels[wrong]} "
            "on, so nothing was written. The trained weights are kept."
        )
    ends = (layer_output(graph.output), answer)
    one = {key: values[:1] for key, values in feeds[0].items()}
    return Proof(
        samples=len(actual[answer]),
        real=bool(dataset.data.source),
        batch_sizes=tuple(sorted({len(next(iter(feed.values()))) for feed in feeds})),
        image_sizes=tuple(
            sorted({v.shape[1:3] for feed in feeds for v in feed.values() if v.ndim == 4})
        ),
        largest_difference=max(difference(converted[name], expected[name]) for name in ends),
        bytes=len(content),
        milliseconds=latency(lambda: run(whole, one)),
    )


def latency(answer: Callable[[], object]) -> float:
    """The median, in milliseconds."""
    times: list[float] = []
    while len(times) < 3 or (len(times) < 50 and sum(times) < 0.1):
        start = time.perf_counter()
        answer()
        times.append(time.perf_counter() - start)
    return float(np.median(times)) * 1000


def _trials(dataset: Dataset) -> Iterator[Feed]:
    """Raw samples in batches of several sizes, and images at several sizes too."""
    rows = dataset.sets.validation if len(dataset.sets.validation) else dataset.sets.training
    rows = rows[:: len(rows) // SAMPLES + 1]
    for batch in np.split(rows, [1, 8]):
        yield from dataset.samples.inputs.raw(batch)
    yield from kind_of(dataset.interface).trials(next(dataset.samples.inputs.raw(rows[:1])))


def difference(actual: np.ndarray, expected: np.ndarray) -> float:
    """As a share of the largest value."""
    return float(_gaps(actual, expected).max())


def _gaps(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """For each sample, the largest. Where the expected value has overflowed, any will do."""
    if actual.shape != expected.shape:
        return np.full(len(expected), np.inf)
    known = np.isfinite(expected)
    wanted = np.where(known, expected, 0)
    gaps = np.abs(np.where(known, actual, 0) - wanted).reshape(len(expected), -1).max(1)
    return np.asarray(np.where(np.isnan(gaps), np.inf, gaps) / max(np.abs(wanted).max(), 1))


def _finite(values: np.ndarray) -> np.ndarray:
    """For each sample."""
    return np.asarray(np.isfinite(values).reshape(len(values), -1).all(1))


def _require_answers(expected: Feed, labels: dict[str, str], last: str) -> None:
    if not _finite(expected[last]).any():
        first = next(label for name, label in labels.items() if not _finite(expected[name]).all())
        raise InputError(
            f"The network's values are infinite or no numbers from {first} on, so there is no "
            "model to write. Train again with a lower learning rate."
        )


def _first_mismatch(
    opened: onnx.ModelProto, prepared: Feed, converted: Feed, expected: Feed
) -> str | None:
    """The first tensor that differs by more than rounding can explain."""
    sound, noise = np.ones(len(prepared[PACKED]), bool), None
    for name, values in converted.items():
        gaps = _gaps(values, expected[name])
        if (gaps[sound] > TOLERANCE).any():
            noise = noise or _rounding_noise(opened, prepared, converted)
            if (gaps > TOLERANCE + 2 * noise[name])[sound].any():
                return name
        sound &= _finite(expected[name])  # runtimes differ in what they make of an overflow
    return None


def _rounding_noise(opened: onnx.ModelProto, prepared: Feed, converted: Feed) -> Feed:
    """How far each sample's values move when the weights change in their last digits.

    This is Monte Carlo arithmetic. With huge weights, such as too high a learning rate leaves, the
    order of a sum can flip a sigmoid, and then no two runtimes agree.
    """
    noise = {name: np.zeros(len(values)) for name, values in converted.items()}
    for seed, sign in product(range(SHAKES), (1, -1)):
        rng, shaken = np.random.default_rng(seed), copy.deepcopy(opened)
        for constant in shaken.graph.initializer:
            if constant.data_type == onnx.TensorProto.FLOAT and prod(constant.dims) > 1:
                values = onnx.numpy_helper.to_array(constant)
                factors = 1 + sign * SHAKE * rng.standard_normal(values.shape, np.float32)
                constant.CopyFrom(onnx.numpy_helper.from_array(values * factors, constant.name))
        for name, values in run(session(shaken), prepared).items():
            noise[name] = np.maximum(noise[name], _gaps(values, converted[name]))
    return noise
