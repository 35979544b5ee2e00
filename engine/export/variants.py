"""Other forms of a run's ONNX model: the bare network, and a smaller one in 8 bits."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import partial
from math import prod
from pathlib import Path

import numpy as np
import onnxruntime

from engine.base.errors import InputError
from engine.base.lazy import onnx
from engine.base.settings import label_of
from engine.data.dataset import Dataset
from engine.export import fidelity, quantise
from engine.export.proof import TOLERANCE, MismatchError, difference, latency
from engine.inference.model import Model
from engine.onnx_tools.builder import Builder, chain
from engine.onnx_tools.runner import Feed, run, session
from engine.onnx_tools.tensor_names import LAST_LAYER
from engine.project.graph import trace
from engine.project.schema import INPUT
from engine.runs.run import Run
from engine.tasks.metrics import headline

CALIBRATION_VALUES = 5_000_000
FASTER = 1.15
"""Less than this is within the noise of a timing."""
LARGE = 20_000
"""Small kernels, such as the first and the depthwise ones, save little and suffer most."""


def network_only(trained: Run, batch: int | None) -> bytes:
    """Takes prepared floats as `input`, and gives the last layer's `output`."""
    network = onnx.load_from_string(trained.network_file.read_bytes())
    taken = network.graph.input[0].name
    shape = trace(trained.document()).shapes[INPUT]
    last = next(
        each for each in network.graph.output if each.name == LAST_LAYER
    ).type.tensor_type.shape
    before, after = Builder("in"), Builder("out")
    before.output(
        taken, before.input("input", np.float32, [batch or "batch", *shape]), np.float32, []
    )
    after.output(
        "output", LAST_LAYER, np.float32, [batch or "batch", *(d.dim_value for d in last.dim[1:])]
    )
    with tempfile.TemporaryDirectory() as folder:
        # The basic level folds shape arithmetic away, and keeps to standard operators.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(Path(folder, "network.onnx"))
        joined = chain([before.model(), network, after.model()], ["output"])
        onnxruntime.InferenceSession(joined.SerializeToString(), options, ["CPUExecutionProvider"])
        folded = onnx.load(options.optimized_model_filepath)
    del folded.opset_import[:]
    folded.opset_import.extend(joined.opset_import)
    values = np.random.default_rng(0).random((batch or 3, *shape), np.float32)
    expected = run(session(chain([network], [LAST_LAYER])), {taken: values})[LAST_LAYER]
    if not difference(run(session(folded), {"input": values})["output"], expected) <= TOLERANCE:
        raise MismatchError(
            "The bare network disagrees with the trained one, so nothing was written."
        )
    return bytes(folded.SerializeToString())


def quantised(trained: Run, dataset: Dataset) -> tuple[bytes, dict[str, str]]:
    """The most useful 8-bit form that scores within a point of the original, and how they compare."""
    if not dataset.data.source:
        raise InputError(
            f"Run {trained.id} was imported without data, so there is nothing to check an 8-bit "
            "model on. Import it again, with --data."
        )
    set_name = "validation" if len(dataset.sets.validation) else "training"
    rows = getattr(dataset.sets, set_name)
    original = Model(trained.model_file)
    before, change = fidelity.outcome(original, dataset, rows), None
    for form, model, may_be_faster in _forms(onnx.load_from_string(original.content), dataset):
        small = Model(model.SerializeToString())
        times = _latencies([small, original], next(dataset.feeds(rows[:1])))
        faster = may_be_faster and times[0] * FASTER < times[1]
        if may_be_faster and not faster:
            continue  # the next form is as small, and more exact
        after = fidelity.outcome(small, dataset, rows)
        if change := fidelity.excess(after, before):
            continue
        sizes = [f"{len(each.content) / 1000:,.0f} kB" for each in (small, original)]
        name = headline(before.scores) or "loss"
        return small.content, {
            "In 8 bits": form,
            "Size": f"{sizes[0]}, against {sizes[1]} in float32",
            "One answer": f"{times[0]:.2f} ms, against {times[1]:.2f} ms in float32"
            if faster
            else "no faster, since it still computes in float32",
            label_of(
                name
            ): f"{after.scores[name]:.4f}, against {before.scores[name]:.4f} in float32",
            "Scored on": f"{set_name} data",
        }
    raise InputError(
        f"This model changes too much in 8 bits, so nothing was written. On {len(rows):,} {set_name} "
        f"samples, even the mildest form changes {change}. Export it in float32."
        + (" With so few samples, one changed answer is over a point." if len(rows) < 100 else "")
    )


def _forms(model: onnx.ModelProto, dataset: Dataset) -> Iterator[tuple[str, onnx.ModelProto, bool]]:
    """From the boldest to the mildest: its name, the model, and whether it computes in 8 bits."""
    # Activations are clipped to the range seen in calibration. Only pixels are sure to stay in it.
    if dataset.interface.main.pixels:
        rows = np.random.default_rng(0).permutation(dataset.sets.training)
        most = np.clip(CALIBRATION_VALUES // prod(dataset.interface.shape), 32, 256)
        if static := quantise.activations(model, dataset.feeds(np.sort(rows[:most]))):
            yield "weights and activations", quantise.weights(static) or static, True
    every = quantise.weights(model)
    if every is None:
        raise InputError("This network has no weights to store in 8 bits. Export it in float32.")
    yield "weights only", every, False
    if large := quantise.weights(model, LARGE):
        yield "the weights of large layers only", large, False


def _latencies(models: list[Model], one: Feed) -> list[float]:
    """In turns, so that a busy moment does not decide which is faster."""
    turns = [[latency(partial(model.run, one)) for model in models] for _ in range(3)]
    return [float(each) for each in np.min(turns, axis=0)]
