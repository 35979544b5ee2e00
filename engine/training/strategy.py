"""How to run a network fastest on a device. The choice is by rule, so that runs repeat exactly."""

from engine.devices import Device
from engine.layers import Family
from engine.project.graph import Graph
from engine.settings import Settings
from engine.training.passes import PASSES


class Strategy(Settings):
    compiled: bool
    """The whole loop as one XLA program, where the backend has that."""
    passes: tuple[str, ...]


def choose_strategy(graph: Graph, device: Device) -> Strategy:
    # On a CPU, oneDNN's convolutions are far faster than XLA's.
    convolves = any(
        step.layer.family in (Family.CONVOLUTION, Family.PRETRAINED) for step in graph.path
    )
    return Strategy(compiled=device.id != "cpu" or not convolves, passes=tuple(PASSES))
