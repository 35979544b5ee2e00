from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
import torch

from engine.layers.recurrent import Recurrent
from engine.layers.regularise import GaussianNoise
from engine.project.graph import Graph
from engine.system.devices import CPU, Device
from engine.training.backends.base import Loop, Tensor, UpdateStep
from engine.training.backends.replay import Replay

torch.backends.cudnn.benchmark = True
LONGEST_TRACED_SERIES = 200
"""A trace holds each time step of a recurrent layer. Longer series go through cuDNN."""


class PyTorch:
    out_of_memory: tuple[type[BaseException], ...] = (torch.OutOfMemoryError, MemoryError)

    def cpu(self) -> Device:
        return CPU

    def gpus(self) -> list[Device]:
        if torch.backends.mps.is_available():
            return [
                Device(id="gpu:0", name="Apple Metal", memory=torch.mps.recommended_max_memory())
            ]
        cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
        return [
            Device(id=f"gpu:{i}", name=c.name, memory=c.total_memory, bfloat16=c.major >= 8)
            for i, c in enumerate(cards)
        ]

    def compiles(self, graph: Graph, device: Device) -> bool:
        # Keras reads the seeds of noise and of a recurrent layer's dropout on the host.
        longest = LONGEST_TRACED_SERIES if device.kind == "gpu" else 0
        return not any(
            isinstance(step.layer, GaussianNoise)
            or (
                isinstance(step.layer, Recurrent)
                and (step.layer.dropout or step.input_shape[0] > longest)
            )
            for step in graph.path
        )

    @contextmanager
    def placement(self, device: Device) -> Any:
        gpu = "mps" if torch.backends.mps.is_available() else device.id.replace("gpu", "cuda")
        with keras.device("cpu" if device.id == "cpu" else gpu):
            yield

    def gradients(
        self, loss: Callable[[], tuple[Tensor, Any]], variables: Sequence[Any]
    ) -> tuple[list[Tensor], Any]:
        with torch.enable_grad():
            value, more = loss()
        tensors = [variable.value for variable in variables]
        gradients = torch.autograd.grad(value, tensors, materialize_grads=True)
        # Only with the layout of their variables does the optimizer update them all in one kernel.
        return [each.contiguous() for each in gradients], more

    def loop(self, step: UpdateStep, compiled: bool) -> Loop:
        chosen = torch.no_grad()(_replayed(step, overwrites=2) if compiled else step)

        def loop(
            x: Tensor,
            y: Tensor,
            batches: Tensor,
            rates: Tensor,
            start: int,
            stop: int,
            sums: np.ndarray,
        ) -> np.ndarray:
            # The sums stay on the device, so that it is waited for only once in a call.
            total = torch.tensor(sums, device=x.device)
            for index in range(start, stop):
                total += chosen(x, y, batches[index], rates[index])
            return np.asarray(total.cpu())

        return loop

    def function(self, function: Callable[..., Any], compiled: bool) -> Callable[..., Any]:
        return torch.no_grad()(_replayed(function) if compiled else function)

    def batch_norm(
        self, values: Tensor, gamma: Any, beta: Any, epsilon: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        channels_first = values.movedim(-1, 1)
        if values.is_mps:  # Metal gave wrong gradients for any other layout: PyTorch issue 175189
            channels_first = channels_first.contiguous()
        result, mean, inverse_deviation = torch.native_batch_norm(
            channels_first, gamma.value, beta.value, None, None, True, 0.0, epsilon
        )
        return result.movedim(1, -1), mean.detach(), inverse_deviation.detach() ** -2 - epsilon


def _replayed(function: Callable[..., Any], overwrites: int = 0) -> Callable[..., Any]:
    replays: dict[object, Replay] = defaultdict(lambda: Replay(function, overwrites))
    return lambda *inputs: replays[tuple(each.shape for each in inputs)](*inputs)
