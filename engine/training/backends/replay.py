"""A PyTorch function without Python's overhead: traced to a flat graph, and on CUDA captured whole.

A small network's step is a few hundred tiny kernels, and launching them one by one from Keras
takes far longer than running them. Every call is a real one, also while tracing and warming up.
"""

import logging
from collections.abc import Callable
from typing import Any

import torch

from engine.training.backends.base import Tensor
from engine.training.backends.tracing import trace

WARM_UP_CALLS = 3
"""cuDNN and cuBLAS choose kernels and take their workspaces on first use, which a capture forbids."""


class Replay:
    """For inputs of one shape. What it gives is valid until the next call."""

    def __init__(self, function: Callable[..., Any], overwrites: int = 0) -> None:
        """So many of the first inputs are too large to copy, and later calls may overwrite them."""
        self.function, self.overwrites = function, overwrites
        self.calls = 0
        self.captured: torch.cuda.CUDAGraph | None = None

    def __call__(self, *inputs: Tensor) -> Any:
        self.calls += 1
        if self.calls == 1:
            # A capture reads from fixed addresses. The new names also keep apart an input that is
            # given twice, which the trace would take for one.
            self.inputs = [each.detach() for each in inputs[: self.overwrites]]
            self.inputs += [each.clone() for each in inputs[self.overwrites :]]
            self.given = inputs
            self.traced, self.result = trace(self.function, self.inputs)
            return self.result
        if not inputs[0].is_cuda:
            return self.traced(*inputs)
        for fixed, before, now in zip(self.inputs, self.given, inputs, strict=True):
            if now is not before:
                fixed.copy_(now)
        self.given = inputs
        if self.captured:
            self.captured.replay()
            return self.result
        with torch.cuda.device(inputs[0].device):
            return self._until_captured()

    def _until_captured(self) -> Any:
        if self.calls == 2:
            self.stream = torch.cuda.Stream()
        if self.calls <= 1 + WARM_UP_CALLS:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.result = self.traced(*self.inputs)
            torch.cuda.current_stream().wait_stream(self.stream)
            return self.result
        if self.calls == 2 + WARM_UP_CALLS:
            self._capture()
        if not self.captured:
            return self.traced(*self.inputs)
        self.captured.replay()
        return self.result

    def _capture(self) -> None:
        """This only records, so a failure has changed no variable."""
        graph = torch.cuda.CUDAGraph()
        try:
            # The outer context puts the stream back even if the capture fails.
            with torch.cuda.stream(self.stream), torch.cuda.graph(graph, stream=self.stream):
                self.result = self.traced(*self.inputs)
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            logging.getLogger(__name__).warning("Training without a CUDA graph: %s", error)
        else:
            self.captured = graph
