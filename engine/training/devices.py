"""Choosing a device that really works."""

from functools import cache

import keras
from keras import ops

from engine.devices import CPU, Device
from engine.errors import InputError
from engine.project.graph import Graph
from engine.training.backends import backend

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
        return CPU
    working, reasons = probe()
    if wanted == "auto":
        work = sum(step.flops for step in graph.path) * graph.document.training.batch_size
        return working[0] if working and work >= GPU_PAYS_FROM else CPU
    if device := next((each for each in working if wanted in ("gpu", each.id)), None):
        return device
    choices = ", ".join(["auto", "cpu", *(each.id for each in working)])
    hint = reasons[0] if reasons else "`convas doctor` says why a GPU is not in use."
    raise InputError(f"There is no working device {wanted}. Choose from {choices}. {hint}")


def _trial_step(device: Device) -> None:
    with backend().placement(device):
        layer = keras.layers.Conv2D(4, 3)
        layer.build((None, 8, 8, 4))

        def step(x: object, y: object, rows: object, rate: object) -> object:
            gradients, _ = backend().gradients(
                lambda: (ops.sum(layer(x)), None), layer.trainable_weights
            )
            return ops.reshape(ops.sum(gradients[0]), [1])

        x, batches = ops.ones((2, 8, 8, 4)), ops.zeros((1, 2), "int32")
        sums = ops.convert_to_numpy(ops.zeros(1))
        if not backend().loop(step, compiled=True)(x, x, batches, ops.ones(1), 0, 1, sums)[0] > 0:
            raise ArithmeticError("its sums are wrong")
