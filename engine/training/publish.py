"""From a run's saved weights to its proven ONNX model and its validation scores."""

import numpy as np
import onnx
from keras import ops

from engine.base.errors import InputError
from engine.data.dataset import Dataset
from engine.data.interface import Interface
from engine.export.assemble import assemble, with_threshold
from engine.export.proof import prove
from engine.inference.model import Model
from engine.onnx_tools.runner import Feed
from engine.project.checks import checked
from engine.results.baselines import keep_baselines
from engine.results.evaluation import answered, evaluate
from engine.runs.run import MODEL_FILES, Run
from engine.system.devices import CPU
from engine.tasks.thresholds import break_even, cheapest
from engine.training import converter
from engine.training.backends import backend
from engine.training.network import Network, unpack

NEEDS_TENSORFLOW = (
    "The weights are kept. Trying, testing and exporting them need TensorFlow and tf2onnx."
)


def restore(run: Run) -> Network:
    """On the CPU and in float32, wherever it was trained."""
    with backend().placement(CPU):
        network = Network(checked(run.document(), to_train=False))
        network.set_weights(run.weights.read())
    return network


def publish(run: Run, dataset: Dataset) -> None:
    if not converter.can_convert():
        raise InputError(NEEDS_TENSORFLOW)
    network = restore(run)
    dataset = dataset.for_network(network.graph)

    def reference(packed: np.ndarray) -> Feed:
        values = network.forward(
            [unpack(ops.convert_to_tensor(packed), dataset.preparation)], False
        )
        return {name: ops.convert_to_numpy(value) for name, value in values.items()}

    with backend().placement(CPU):
        converted = converter.converted(network)
        trained_here = run.record().status != "imported"
        model, ending, interface = assemble(network.graph, converted, dataset, trained_here)
        proof = prove(model, ending, converted, reference, network.graph, dataset)
    interface = interface.changed(run=run.id)
    if interface.threshold is not None:
        interface = _with_decision(interface, run, model, dataset)
    run.interface.write(interface)
    models = (converted, dataset.preparation.model, with_threshold(model, interface))
    run.keep_models(
        proof, {n: m.SerializeToString() for n, m in zip(MODEL_FILES, models, strict=True)}
    )
    if dataset.data.source:
        keep_baselines(run, dataset)
    if len(dataset.sets.validation) and dataset.data.source:
        run.update(scores=evaluate(run, dataset, "validation").metrics)


def _with_decision(
    interface: Interface, run: Run, model: onnx.ModelProto, dataset: Dataset
) -> Interface:
    """The threshold that was set, or else the cheapest, or else a classifier's earlier one."""
    document, task = run.document(), interface.task
    chosen, costs = document.data.threshold, document.data.costs if task.labels else None
    if chosen is None and costs and len(rows := dataset.sets.validation):
        chosen = cheapest(answered(Model(model.SerializeToString()), dataset, rows)[0], costs)
    elif chosen is None and costs and task.classifies:
        weights = dataset.class_weights(document.training.class_weights)
        tilt = 1 if weights is None else weights[task.positive] / weights[1 - task.positive]
        chosen = break_even(costs, float(tilt))
    elif chosen is None and task.classifies and run.interface.exists:
        chosen = run.interface.read().threshold
    return interface.changed(
        threshold=interface.threshold if chosen is None else chosen, costs=costs
    )
