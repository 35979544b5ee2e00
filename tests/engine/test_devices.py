"""A second logical CPU stands in for a GPU. That needs a process in which TensorFlow is fresh."""

import subprocess
import sys

from tests.helpers import ROOT, on_tensorflow

SCRIPT = """
import engine.training, tensorflow as tf
(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
from engine.sources.reading import load
from engine.system.devices import Device
from engine.project.checks import checked
from engine.project.templates import template
from engine.training import devices
from engine.training.backends import backend
from engine.training.loader import Loader
from engine.training.steps import Steps, Sums
from engine.training.strategy import choose_strategy

backend().gpus = lambda: [Device(id="broken:0", name="broken"), Device(id="cpu:1", name="second")]
graph = checked(template("dense-baseline"))
device, dataset = devices.choose("auto", graph), load(graph.document.data)
with backend().placement(device):
    steps = Steps(graph, dataset, choose_strategy(graph, device))
    block = next(Loader(graph, dataset, True).blocks(0))
    rates = tf.fill([len(block.batches)], 0.001)
    sums = steps.train(block.x, block.y, tf.constant(block.batches), rates, 0, 3, Sums().array())
print({each.device[-5:] for each in [block.x, block.y, *(variable.value for variable in steps.state)]}, sums[2])
print(devices.choose("auto", checked(template("small-table"))).id, devices.probe()[1])
"""


@on_tensorflow
def test_a_broken_device_is_passed_over_and_everything_lives_on_the_working_one():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, cwd=ROOT)
    placed, tiny = done.stdout.splitlines() or [done.stderr]
    assert placed == "{'CPU:1'} 96.0"
    assert tiny.startswith("cpu ") and "failed a trial step" in tiny
