"""Keras loads much only on first use. Doing that early makes the first real run start sooner."""

from keras import ops

from engine.project.checks import checked
from engine.project.templates import template
from engine.sources.reading import load
from engine.system.devices import CPU
from engine.training import devices
from engine.training.backends import backend
from engine.training.loader import Loader
from engine.training.steps import Steps, Sums
from engine.training.strategy import choose_strategy


def warm_up() -> None:
    document = template("digits")
    graph, dataset = checked(document), load(document.data)
    with backend().placement(CPU):  # no GPU has passed its trial yet
        steps = Steps(graph, dataset, choose_strategy(graph, CPU))
        x, y = Loader(graph, dataset, compiled=False).sample(8)
        steps.train(x, y, ops.zeros((1, 8), "int32"), ops.zeros(1), 0, 1, Sums().array())
    devices.probe()
