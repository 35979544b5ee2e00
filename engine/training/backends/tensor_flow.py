from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from engine.layers import Family
from engine.layers.recurrent import Recurrent
from engine.project.graph import Graph
from engine.system.devices import CPU, Device
from engine.system.installation import cpu_has_bfloat16
from engine.training.backends.base import Loop, Tensor, UpdateStep

tf.get_logger().setLevel("ERROR")


class TensorFlow:
    out_of_memory: tuple[type[BaseException], ...] = (tf.errors.ResourceExhaustedError, MemoryError)

    def cpu(self) -> Device:
        return CPU.changed(bfloat16=cpu_has_bfloat16())

    def gpus(self) -> list[Device]:
        details = map(
            tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU")
        )
        return [
            Device(
                id=f"gpu:{i}",
                name=each.get("device_name", "GPU"),
                bfloat16=each.get("compute_capability", (0, 0)) >= (8, 0),
            )
            for i, each in enumerate(details)
        ]

    def compiles(self, graph: Graph, device: Device) -> bool:
        """XLA loses to cuDNN on a GPU's recurrent layers, and to oneDNN on a CPU's convolutions."""
        layers = [step.layer for step in graph.path]
        if device.kind == "gpu":
            return not any(isinstance(layer, Recurrent) for layer in layers)
        return not any(layer.family in (Family.CONVOLUTION, Family.PRETRAINED) for layer in layers)

    def placement(self, device: Device) -> Any:
        return tf.device(f"/{device.id.upper()}" if ":" in device.id else "/CPU:0")

    def gradients(
        self, loss: Callable[[], tuple[Tensor, Any]], variables: Sequence[Any]
    ) -> tuple[list[Tensor], Any]:
        with tf.GradientTape() as tape:
            value, more = loss()
        found = tape.gradient(value, variables, unconnected_gradients="zero")
        return [*map(tf.convert_to_tensor, found)], more  # an embedding's come as slices

    def loop(self, step: UpdateStep, compiled: bool) -> Loop:
        def steps(
            x: Tensor, y: Tensor, batches: Tensor, rates: Tensor, span: Tensor, sums: Tensor
        ) -> Tensor:
            def body(i: Tensor, sums: Tensor) -> tuple[Tensor, Tensor]:
                return i + 1, sums + step(x, y, tf.gather(batches, i), tf.gather(rates, i))

            # The bounds are values, not constants, so that no number of steps compiles anew.
            return tf.while_loop(
                lambda i, _: i < span[1], body, (span[0], sums), parallel_iterations=1
            )[1]

        traced = _Traced(steps, compiled, free_axes=[1, 1, 2, 1, 0, 0])

        def loop(
            x: Tensor,
            y: Tensor,
            batches: Tensor,
            rates: Tensor,
            start: int,
            stop: int,
            sums: np.ndarray,
        ) -> np.ndarray:
            span = tf.constant(np.array([start, stop], np.int32))
            return np.asarray(traced(x, y, batches, rates, span, tf.constant(sums)))

        return loop

    def function(self, function: Callable[..., Any], compiled: bool) -> Callable[..., Any]:
        """XLA would take longer to compile a forward pass than it saves."""
        return _Traced(function, compiled=False)

    def batch_norm(
        self, values: Tensor, gamma: Any, beta: Any, epsilon: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        images = values if len(values.shape) == 4 else values[:, None]
        result, mean, unbiased = tf.compat.v1.nn.fused_batch_norm(
            images, gamma, beta, epsilon=epsilon
        )
        seen = tf.cast(tf.size(values) // values.shape[-1], tf.float32)
        return result if images is values else result[:, 0], mean, unbiased * (seen - 1) / seen


class _Traced:
    """Traced once, with each argument's leading axes left free."""

    def __init__(
        self, function: Callable[..., Any], compiled: bool, free_axes: Sequence[int] = ()
    ) -> None:
        self.function = tf.function(function, jit_compile=compiled, autograph=False)
        self.free_axes = free_axes
        self.concrete: Any = None

    def __call__(self, *tensors: Tensor) -> Any:
        if self.concrete is None:
            pairs = zip(tensors, self.free_axes or [1] * len(tensors), strict=True)
            specs = [
                tf.TensorSpec([None] * free + [*each.shape[free:]], each.dtype)
                for each, free in pairs
            ]
            self.concrete = self.function.get_concrete_function(*specs)
        return self.concrete(*tensors)
