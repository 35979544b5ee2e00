"""Keras loads much only on first use. Doing that early makes the first real run start sooner."""

from keras import ops

from engine.data.dataset import load
from engine.devices import CPU
from engine.project.checks import checked
from engine.project.templates import template
from engine.training import devices
from engine.training.feed import Feed
from engine.training.steps import Steps, no_sums
from engine.training.strategy import choose_strategy


def warm_up() -> None:
    document = template("digits")
    graph, dataset = checked(document), load(document.data)
    steps = Steps(graph, dataset, choose_strategy(graph, CPU))
    x, y = Feed(graph, dataset, compiled=False).sample(8)
    steps.train(x, y, ops.zeros((1, 8), "int32"), ops.zeros(1), 0, 1, no_sums())
    devices.probe()
