"""Choosing a device that really works."""

from functools import cache

import keras
import numpy as np
from keras import ops

from engine.base.errors import InputError
from engine.project.graph import Graph
from engine.system.devices import Device
from engine.training.backends import backend

TRIAL_STEPS = 8
GPU_PAYS_FROM = 5_000_000
"""Operations in a batch's forward pass. Below this, launching GPU kernels costs more than the sums."""


@cache
def probe() -> tuple[list[Device], list[str]]:
    """The GPUs that managed a real step, and why the others did not."""
    working, reasons = [], []
    for device in backend().gpus():
        try:
            _trial_step(device)
            working.append(device)
        except Exception as error:  # a broken driver fails in many ways
            reason = next(iter(str(error).strip().splitlines()), type(error).__name__)
            reasons.append(f"{device.label} failed a trial step, so it is not used: {reason}")
    return working, reasons


def choose(wanted: str, graph: Graph) -> Device:
    wanted = wanted.lower()
    if wanted == "cpu":
        return backend().cpu()
    working, reasons = probe()
    if wanted == "auto":
        work = sum(step.flops for step in graph.path) * graph.document.training.batch_size
        return working[0] if working and work >= GPU_PAYS_FROM else backend().cpu()
    if device := next((each for each in working if wanted in ("gpu", each.id)), None):
        return device
    choices = ", ".join(["auto", "cpu", *(each.id for each in working)])
    hint = reasons[0] if reasons else "`convas doctor` says why a GPU is not in use."
    raise InputError(f"There is no working device {wanted}. Choose from {choices}. {hint}")


def _trial_step(device: Device) -> None:
    """Needs what training does: cuDNN, the compiler, and its library of functions such as tanh."""
    with backend().placement(device):
        layer = keras.layers.Conv2D(4, 3, activation="tanh", kernel_initializer="zeros")
        layer.build((None, 8, 8, 4))

        def step(x: object, y: object, rows: object, rate: object) -> object:
            gradients, _ = backend().gradients(lambda: (ops.sum(layer(x)), None), [layer.bias])
            return gradients[0]

        x, batches = ops.ones((2, 8, 8, 4)), ops.zeros((TRIAL_STEPS, 2), "int32")
        loop, rates = backend().loop(step, compiled=True), ops.ones(TRIAL_STEPS)
        sums = loop(x, x, batches, rates, 0, TRIAL_STEPS, np.zeros(4, np.float32))
        if not np.allclose(sums, TRIAL_STEPS * 2 * 6 * 6):
            raise ArithmeticError("its sums are wrong")
