"""Comparing the ONNX model with Keras before it is written anywhere."""

import time
from collections.abc import Callable, Iterator

import numpy as np
import onnx
from PIL import Image

from engine.data.dataset import Dataset
from engine.errors import InputError
from engine.onnx_graph import chain
from engine.onnx_runner import Feed, concatenate, run, session
from engine.project.document import INPUT
from engine.project.graph import Graph
from engine.results.stored import Proof
from engine.tensor_names import FEATURES, LAST_LAYER, PACKED, layer_output

SAMPLES = 48
TOLERANCE = 1e-3
"""Of the largest value. Sums in another order differ by about a millionth."""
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
    layers = reference(prepared[PACKED])
    expected = run(session(ending), {LAST_LAYER: layers[graph.output], FEATURES: layers[INPUT]})
    actual = concatenate([run(whole, feed) for feed in feeds])
    name = ending.graph.output[0].name
    largest = difference(actual[name], expected[name])
    if not largest <= TOLERANCE:
        raise MismatchError(
            f"The ONNX model disagrees with Keras from {_first_mismatch(network, prepared, layers, graph)} "
            "on, so nothing was written. The trained weights are kept."
        )
    one = {key: values[:1] for key, values in feeds[0].items()}
    return Proof(
        samples=len(actual[name]),
        real=bool(dataset.data.source),
        batch_sizes=tuple(sorted({len(next(iter(feed.values()))) for feed in feeds})),
        image_sizes=tuple(sorted({feed["image"].shape[1:3] for feed in feeds if "image" in feed})),
        largest_difference=largest,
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
    rows = dataset.parts.validation if len(dataset.parts.validation) else dataset.parts.training
    rows = rows[:: len(rows) // SAMPLES + 1]
    for batch in np.split(rows, [1, 8]):
        yield from dataset.samples.inputs.raw(batch)
    if dataset.interface.kind == "images":
        image = next(dataset.samples.inputs.raw(rows[:1]))["image"][0]
        for size in [(45, 61), (150, 100)]:
            planes = [
                np.asarray(Image.fromarray(plane).resize(size))
                for plane in image.transpose(2, 0, 1)
            ]
            yield {"image": np.stack([np.stack(planes, axis=-1)] * 3)}


def difference(actual: np.ndarray, expected: np.ndarray) -> float:
    if actual.shape != expected.shape:
        return np.inf
    return float(np.abs(actual - expected).max() / max(np.abs(expected).max(), 1))


def _first_mismatch(network: onnx.ModelProto, prepared: Feed, layers: Feed, graph: Graph) -> str:
    names = [layer_output(step.id) for step in graph.path]
    converted = run(session(chain([network], names)), prepared)
    for step, name in zip(graph.path, names, strict=True):
        if not difference(converted[name], layers[step.id]) <= TOLERANCE:
            return graph.label(step.id)
    return graph.label(graph.output)
