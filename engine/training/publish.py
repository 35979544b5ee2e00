"""From a run's saved weights to its proven ONNX model and its validation scores."""

import numpy as np
import onnx
from keras import ops

from engine.data.dataset import Dataset
from engine.devices import CPU
from engine.export.assemble import assemble
from engine.export.proof import prove
from engine.onnx_graph import Feed
from engine.project.checks import checked
from engine.results.baselines import fit_linear
from engine.results.evaluation import evaluate
from engine.results.runs import Run
from engine.storage import write_file
from engine.training.backends import backend
from engine.training.network import Network, unpack


def restore(run: Run) -> Network:
    """On the CPU and in float32, wherever it was trained."""
    with backend().placement(CPU):
        network = Network(checked(run.document()), portable=True)
        network.set_weights(run.read_arrays("weights"))
    return network


def publish(run: Run, dataset: Dataset) -> None:
    network = restore(run)

    def reference(packed: np.ndarray) -> Feed:
        values = network.forward(unpack(ops.convert_to_tensor(packed), dataset.preparation), False)
        return {name: ops.convert_to_numpy(value) for name, value in values.items()}

    with backend().placement(CPU):
        converted = _convert(network, run)
        trained_here = run.record().status != "imported"
        model, ending, interface = assemble(network.graph, converted, dataset, calibrate=trained_here)
        proof = prove(model, ending, converted, reference, network.graph, dataset)
    run.write("interface", interface)
    run.write("proof", proof)
    if linear := fit_linear(dataset):
        run.write_arrays("linear", linear)
    write_file(run.network_file, converted.SerializeToString())
    write_file(run.model_file, model.SerializeToString())
    if len(dataset.parts.validation) and dataset.data.source:
        run.update(scores=evaluate(run, dataset, "validation").metrics)


def _convert(network: Network, run: Run) -> onnx.ModelProto:
    from engine.training.conversion import to_onnx

    return to_onnx(network)
