from collections.abc import Callable, Sequence
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
import torch

from engine.devices import Device
from engine.training.backends.base import Loop, Step, Tensor


class PyTorch:
    out_of_memory: tuple[type[BaseException], ...] = (torch.OutOfMemoryError, MemoryError)

    def gpus(self) -> list[Device]:
        if torch.backends.mps.is_available():
            return [
                Device(id="gpu:0", name="Apple Metal", memory=torch.mps.recommended_max_memory())
            ]
        cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
        return [
            Device(id=f"gpu:{i}", name=c.name, memory=c.total_memory) for i, c in enumerate(cards)
        ]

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
        return list(torch.autograd.grad(value, tensors, materialize_grads=True)), more

    def loop(self, step: Step, compiled: bool) -> Loop:
        @torch.no_grad()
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
                total += step(x, y, batches[index], rates[index])
            return np.asarray(total.cpu())

        return loop

    def function(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return torch.no_grad()(function)

    def batch_norm(
        self, values: Tensor, gamma: Any, beta: Any, epsilon: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        result, mean, inverse_deviation = torch.native_batch_norm(
            values.movedim(-1, 1), gamma.value, beta.value, None, None, True, 0.0, epsilon
        )
        return result.movedim(1, -1), mean.detach(), inverse_deviation.detach() ** -2 - epsilon
