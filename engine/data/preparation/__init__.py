"""Preparation is written once, as an ONNX graph: it makes the training tensors, and it stands in
front of the exported network, so the two cannot disagree."""

from __future__ import annotations

from dataclasses import dataclass

from engine.base.lazy import onnx
from engine.base.settings import Settings
from engine.onnx_tools.builder import chain
from engine.onnx_tools.runner import Session, session
from engine.onnx_tools.tensor_names import PACKED

Feature = tuple[str, float, float]
"""A name, and the mean and deviation that the value is standardised with."""


class Encoding(Settings):
    """What a network's first and last values stand for, so that weights can follow them."""

    features: tuple[Feature, ...]
    """Along the input's last axis. Images have none."""
    target: Feature
    classes: tuple[str, ...]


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

    def packer(self, threads: int = 0) -> Session:
        """Runs the graph only as far as the packed values."""

        return session(chain([self.model], [PACKED]), threads)
