"""From a run's saved weights to its proven ONNX model and its validation scores."""

import os
import subprocess

import keras
import numpy as np
import onnx
from keras import ops

from engine.data.dataset import Dataset
from engine.devices import CPU
from engine.errors import InputError
from engine.export.assemble import assemble
from engine.export.proof import prove
from engine.onnx_runner import Feed
from engine.processes import worker_command
from engine.project.checks import checked
from engine.results.baselines import fit_linear
from engine.results.evaluation import evaluate
from engine.results.runs import Run
from engine.storage import write_file
from engine.system import versions
from engine.training.backends import backend
from engine.training.network import Network, unpack

NEEDS_TENSORFLOW = (
    "The weights are kept. Trying, testing and exporting them need TensorFlow and tf2onnx."
)


def can_convert() -> bool:
    return keras.backend.backend() == "tensorflow" or {"tensorflow", "tf2onnx"} <= versions().keys()


def restore(run: Run) -> Network:
    """On the CPU and in float32, wherever it was trained."""
    with backend().placement(CPU):
        network = Network(checked(run.document()))
        network.set_weights(run.read_arrays("weights"))
    return network


def publish(run: Run, dataset: Dataset) -> None:
    if not can_convert():
        raise InputError(NEEDS_TENSORFLOW)
    network = restore(run)

    def reference(packed: np.ndarray) -> Feed:
        values = network.forward(unpack(ops.convert_to_tensor(packed), dataset.preparation), False)
        return {name: ops.convert_to_numpy(value) for name, value in values.items()}

    with backend().placement(CPU):
        converted = _convert(network, run)
        trained_here = run.record().status != "imported"
        model, ending, interface = assemble(network.graph, converted, dataset, trained_here)
        proof = prove(model, ending, converted, reference, network.graph, dataset)
    run.write("interface", interface)
    run.write("proof", proof)
    if linear := fit_linear(dataset):
        run.write_arrays("linear", linear)
    write_file(run.network_file, converted.SerializeToString())
    write_file(run.folder / "preparation.onnx", dataset.preparation.model.SerializeToString())
    write_file(run.model_file, model.SerializeToString())
    if len(dataset.parts.validation) and dataset.data.source:
        run.update(scores=evaluate(run, dataset, "validation").metrics)


def _convert(network: Network, run: Run) -> onnx.ModelProto:
    if keras.backend.backend() == "tensorflow":
        from engine.training.conversion import to_onnx

        return to_onnx(network)
    # TensorFlow and PyTorch do not get along in one process.
    environment = os.environ | {"CONVAS_BACKEND": "tensorflow", "CUDA_VISIBLE_DEVICES": "-1"}
    command = [*worker_command(), "--convert", str(run.folder)]
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    if done.returncode:
        raise RuntimeError(f"the conversion to ONNX failed: {done.stderr.strip()[-300:]}")
    return onnx.load_from_string(run.network_file.read_bytes())


def write_network(run: Run) -> None:
    write_file(run.network_file, _convert(restore(run), run).SerializeToString())
