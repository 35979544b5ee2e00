"""Other forms of a run's ONNX model: the bare network, and a smaller one in 8 bits."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from engine.data.dataset import Dataset
from engine.export.proof import TOLERANCE, MismatchError, difference, latency
from engine.inference.model import Model
from engine.onnx_graph import Builder, chain
from engine.onnx_runner import Feed, concatenate, run, session
from engine.results.metrics import Scored, headline
from engine.results.runs import Run
from engine.settings import label_of
from engine.tensor_names import FEATURES, LAST_LAYER

CALIBRATED_ON, COMPARED_ON = 256, 3000


def network_only(trained: Run, batch: int | None) -> bytes:
    """Takes prepared floats as `input`, and gives the last layer's `output`."""
    network = onnx.load_from_string(trained.network_file.read_bytes())
    shape = trained.document().signature.shape
    last = next(
        each for each in network.graph.output if each.name == LAST_LAYER
    ).type.tensor_type.shape
    before, after = Builder("in"), Builder("out")
    before.output(
        FEATURES, before.input("input", np.float32, [batch or "batch", *shape]), np.float32, []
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
    expected = run(session(chain([network], [LAST_LAYER])), {FEATURES: values})[LAST_LAYER]
    if not difference(run(session(folded), {"input": values})["output"], expected) <= TOLERANCE:
        raise MismatchError(
            "The bare network disagrees with the trained one, so nothing was written."
        )
    return bytes(folded.SerializeToString())


def quantised(trained: Run, dataset: Dataset) -> tuple[bytes, dict[str, str]]:
    """The 8-bit model, and how it compares with the original on validation data."""
    from onnxruntime import quantization  # takes a while to import

    original = trained.model_file.read_bytes()
    model = onnx.load_from_string(original)
    metadata = {each.key: each.value for each in model.metadata_props}
    heavy = ("Conv", "MatMul", "Gemm")
    nodes = [n.name for n in model.graph.node if n.name.startswith("keras/") and n.op_type in heavy]
    rng = np.random.default_rng(0)
    feeds = dataset.feeds(np.sort(rng.permutation(dataset.parts.training)[:CALIBRATED_ON]))

    class Samples(quantization.CalibrationDataReader):
        def get_next(self) -> Feed | None:
            return next(feeds, None)

    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        quantization.quantize_static(
            model,
            path,
            Samples(),
            nodes_to_quantize=nodes or ["none"],
            op_types_to_quantize=list(heavy),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,
        )
        quantised_model = onnx.load(path)
    onnx.helper.set_model_props(quantised_model, metadata)
    small = quantised_model.SerializeToString()
    logging.disable(logging.NOTSET)
    rows = dataset.parts.validation if len(dataset.parts.validation) else dataset.parts.training
    rows = np.sort(rng.permutation(rows)[:COMPARED_ON])
    before, after = (_measured(content, dataset, rows) for content in (original, small))
    return small, {name: f"{after[name]}, against {before[name]} in float32" for name in after}


def _measured(content: bytes, dataset: Dataset, rows: np.ndarray) -> dict[str, str]:
    model, one = Model(content), next(dataset.feeds(rows[:1]))
    facts = {
        "Size": f"{len(content) / 1000:,.0f} kB",
        "One answer": f"{latency(lambda: model.run(one)):.2f} ms",
    }
    answers = concatenate([model.run(feed) for feed in dataset.feeds(rows)])
    targets = (
        dataset.take(rows) if dataset.interface.task == "denoising" else dataset.samples.targets
    )
    targets = targets if targets is None or dataset.interface.task == "denoising" else targets[rows]
    scores = Scored(model.interface, answers, targets).metrics()
    name = headline(scores) or "loss"
    return facts | {label_of(name): f"{scores[name]:.4f}"}
