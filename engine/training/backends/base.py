"""All that the trainer needs of a backend, beyond Keras's own neutral API."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from engine.project.graph import Graph
from engine.system.devices import Device

Tensor = Any
UpdateStep = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]
"""Takes inputs, targets, one batch's rows and the learning rate. Gives that batch's sums."""
Loop = Callable[[Tensor, Tensor, Tensor, Tensor, int, int, np.ndarray], np.ndarray]
"""Takes inputs, targets, all batches and their rates, the first step, the step to stop before, and
the sums so far. Gives the new sums."""


class Backend(Protocol):
    out_of_memory: tuple[type[BaseException], ...]

    def cpu(self) -> Device: ...

    def gpus(self) -> list[Device]: ...

    def compiles(self, graph: Graph, device: Device) -> bool:
        """Whether `loop` can compile this network's step, and gains by it."""

    def placement(self, device: Device) -> Any:
        """A context in which variables are made, and steps run, on that device."""

    def gradients(
        self, loss: Callable[[], tuple[Tensor, Any]], variables: Sequence[Any]
    ) -> tuple[list[Tensor], Any]:
        """Of the first thing that `loss` gives. The second is handed on."""

    def loop(self, step: UpdateStep, compiled: bool) -> Loop:
        """Runs many steps in one call."""

    def function(self, function: Callable[..., Any], compiled: bool) -> Callable[..., Any]:
        """A faster form of a function of batches. What it gives is valid until its next call."""

    def batch_norm(
        self, values: Tensor, gamma: Any, beta: Any, epsilon: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The normalised values, and the batch's mean and variance as Keras counts them."""
