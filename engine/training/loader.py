"""An epoch's samples, cut into blocks that the compiled loop can run through."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from keras import ops

from engine.data.dataset import Dataset
from engine.data.noise import add_noise
from engine.kinds import kind_of
from engine.layers import BatchNormalization
from engine.project.graph import Graph
from engine.training.backends.base import Tensor

RESIDENT_BYTES = 2**30
"""More would crowd a small GPU, and blocks train nearly as fast."""
BLOCK_VALUES = 4_000_000
MEASURED_VALUES = 4_000_000


@dataclass(frozen=True)
class Block:
    first_step: int
    x: Tensor
    y: Tensor
    batches: np.ndarray
    """[steps, batch size] rows of x and y."""


class Loader:
    """Samples stay on the device, unless they change every epoch or are too many for memory."""

    def __init__(self, graph: Graph, dataset: Dataset, compiled: bool) -> None:
        self.dataset, self.settings = dataset, graph.document.training
        self.rows = dataset.sets.training
        self.batch_size = min(self.settings.batch_size, len(self.rows))
        self.steps = -(-len(self.rows) // self.batch_size)
        self.kind = kind_of(dataset.interface)
        self.augments = (
            self.settings.augmentation.active and "training.augmentation" in self.kind.settings
        )
        varies = self.augments or dataset.task.corrupts
        self.resident = not (varies or dataset.on_disk or dataset.packed.nbytes > RESIDENT_BYTES)
        # Filling up the last batch saves compiling twice, but batch statistics would count the fill.
        self.fills = compiled and not any(
            isinstance(s.layer, BatchNormalization) for s in graph.path
        )
        self.measured_at_once = max(1, MEASURED_VALUES // max(map(prod, graph.shapes.values())))

    def blocks(self, epoch: int, from_step: int = 0) -> Iterator[Block]:
        """The same for the same seed and epoch, wherever a run is taken up again."""
        order = np.random.default_rng([self.settings.seed, epoch]).permutation(len(self.rows))
        per_batch = self.batch_size * prod(self.dataset.packed.shape[1:])
        length = self.steps if self.resident else max(1, BLOCK_VALUES // per_batch)
        for first in range(from_step // length * length, self.steps, length):
            chosen = order[first * self.batch_size : (first + length) * self.batch_size]
            if self.resident:
                x, y = self._on_device
            else:
                rng = np.random.default_rng([self.settings.seed, epoch, first + 1])
                x, y = self._tensors(self.rows[chosen], rng, self.augments)
                chosen = np.arange(len(chosen))
            for offset, batches in self._batches(chosen.astype(np.int32)):
                yield Block(first + offset, x, y, batches)

    def validation(self) -> Iterator[tuple[Tensor, Tensor]]:
        return self._held_out() if self.dataset.on_disk else iter(self._held_out_on_device)

    def sample(self, size: int) -> tuple[Tensor, Tensor]:
        rng = np.random.default_rng(0)
        return self._tensors(rng.permutation(self.rows)[: min(size, self.measured_at_once)], rng)

    def _batches(self, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        if self.fills:
            rows = np.append(rows, np.full(-len(rows) % self.batch_size, -1, np.int32))
        whole = len(rows) // self.batch_size
        if whole:
            yield 0, rows[: whole * self.batch_size].reshape(whole, -1)
        if len(rows) % self.batch_size:
            yield whole, rows[None, whole * self.batch_size :]

    @cached_property
    def _on_device(self) -> tuple[Tensor, Tensor]:
        return self._tensors(self.rows, np.random.default_rng(0))

    @cached_property
    def _held_out_on_device(self) -> list[tuple[Tensor, Tensor]]:
        return list(self._held_out())

    def _held_out(self) -> Iterator[tuple[Tensor, Tensor]]:
        rows, rng = self.dataset.watched_rows, np.random.default_rng(self.dataset.data.split.seed)
        for start in range(0, len(rows), self.measured_at_once):
            yield self._tensors(rows[start : start + self.measured_at_once], rng)

    def _tensors(
        self, rows: np.ndarray, rng: np.random.Generator, augments: bool = False
    ) -> tuple[Tensor, Tensor]:
        clean, task = self.dataset.take(rows), self.dataset.task
        clean = self.kind.augment(clean, self.settings.augmentation, rng) if augments else clean
        if task.corrupts:
            noisy = add_noise(clean, self.dataset.data.noise, rng)
            return ops.convert_to_tensor(noisy), ops.convert_to_tensor(clean)
        x = ops.convert_to_tensor(clean)
        return x, x if task.reconstructs else ops.convert_to_tensor(
            self.dataset.scaled_targets(rows)
        )
