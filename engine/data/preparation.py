"""Preparation is written once, as an ONNX graph: it makes the training tensors, and it stands in
front of the exported network, so the two cannot disagree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.base.lazy import onnx
from engine.base.settings import Settings
from engine.onnx_tools.builder import chain
from engine.onnx_tools.runner import Session, session
from engine.onnx_tools.tensor_names import PACKED

Feature = tuple[str, float, float]
"""A name, and the mean and deviation that the value is standardised with."""


class Embedded(Settings):
    """The names of what an embedding takes, in order."""

    numbers: tuple[str, ...]
    flags: tuple[str, ...]
    categories: dict[str, tuple[str, ...]]
    """Each column's values, after the one that stands for all others."""


class Encoding(Settings):
    """What a network's first and last values stand for, so that weights can follow them."""

    features: tuple[Feature, ...]
    """Along the input's last axis. Images have none."""
    target: Feature
    classes: tuple[str, ...]
    embedded: Embedded | None = None


@dataclass(frozen=True)
class Preparation:
    model: onnx.ModelProto
    shape: tuple[int, ...]
    scale: float = 1.0
    """From packed values to features: multiply by this."""
    categories: tuple[int, ...] = ()
    """The last packed columns are indices into so many categories each, and become one-hot."""
    mean: tuple[float, ...] = (0.0,)
    deviation: tuple[float, ...] = (1.0,)
    """From features back to the user's units, for a network that reconstructs its input."""
    features: tuple[Feature, ...] = ()
    embedded: Embedded | None = None
    """Where the packed values are made for an embedding, and the features only for baselines."""

    def packer(self, threads: int = 0) -> Session:
        """Runs the graph only as far as the packed values."""

        return session(chain([self.model], [PACKED]), threads)


def one_hot(ops: Any, packed: Any, width: int, categories: Sequence[int]) -> Any:
    """Spreads the last packed columns out. `ops` is Keras's for training, or an ONNX builder."""
    if not categories:
        return packed
    plain = np.arange(width - len(categories), dtype="int32")
    # One comparison makes all the columns, where a one-hot operator would need a call for each.
    sources = np.repeat(np.arange(len(plain), width, dtype="int32"), categories)
    indices = np.concatenate([np.arange(size, dtype="float32") for size in categories])
    spread = ops.cast(ops.equal(ops.take(packed, sources, axis=1), indices), "float32")
    return (
        ops.concatenate([ops.take(packed, plain, axis=1), spread], axis=1) if len(plain) else spread
    )
