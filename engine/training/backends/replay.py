"""A PyTorch step without Python's overhead: traced to a flat graph, and on CUDA captured whole.

A small network's step is a few hundred tiny kernels, and launching them one by one from Keras
takes far longer than running them. Every call is a real step, also while tracing and warming up.
"""

import logging

import torch
from torch.fx.experimental.proxy_tensor import make_fx

from engine.training.backends.base import Tensor, UpdateStep

WARM_UP_STEPS = 3
"""cuDNN and cuBLAS choose kernels and take their workspaces on first use, which a capture forbids."""


class Replay:
    """For inputs of one shape. What it gives is valid until the next call."""

    def __init__(self, step: UpdateStep) -> None:
        self.step = step
        self.calls = 0
        self.captured: torch.cuda.CUDAGraph | None = None

    def __call__(self, x: Tensor, y: Tensor, rows: Tensor, rate: Tensor) -> Tensor:
        self.calls += 1
        if self.calls == 1:
            self._trace(x, y, rows, rate)
            return self.sums
        if not x.is_cuda:
            return self.traced(x, y, rows, rate)
        with torch.cuda.device(x.device):
            return self._on_cuda(x, y, rows, rate)

    def _trace(self, x: Tensor, y: Tensor, rows: Tensor, rate: Tensor) -> None:
        def step(*inputs: Tensor) -> Tensor:
            self.sums = self.step(*inputs)
            return self.sums

        # Where y is x, a second name keeps the two apart in the trace.
        self.inputs = [x, y.detach() if y is x else y, rows.clone(), rate.clone()]
        self.traced = make_fx(step)(*self.inputs)

    def _on_cuda(self, *inputs: Tensor) -> Tensor:
        """A capture reads from fixed addresses. Resident samples are already there."""
        for fixed, given in zip(self.inputs, inputs, strict=True):
            if fixed.data_ptr() != given.data_ptr():
                fixed.copy_(given)
        if self.calls == 2:
            self.stream = torch.cuda.Stream()
        if self.calls <= 1 + WARM_UP_STEPS:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.sums = self.traced(*self.inputs)
            torch.cuda.current_stream().wait_stream(self.stream)
            return self.sums
        if self.calls == 2 + WARM_UP_STEPS:
            self._capture()
        if not self.captured:
            return self.traced(*self.inputs)
        self.captured.replay()
        return self.sums

    def _capture(self) -> None:
        """This only records, so a failure has changed no variable."""
        graph = torch.cuda.CUDAGraph()
        try:
            # The outer context puts the stream back even if the capture fails.
            with torch.cuda.stream(self.stream), torch.cuda.graph(graph, stream=self.stream):
                self.sums = self.traced(*self.inputs)
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            logging.getLogger(__name__).warning("Training without a CUDA graph: %s", error)
        else:
            self.captured = graph
