"""How to run a network fastest on a device. The choice is by rule, so that runs repeat exactly."""

import os

import keras

from engine.base.errors import InputError
from engine.base.settings import Settings
from engine.layers import Conv2D, Family
from engine.layers.recurrent import Recurrent
from engine.project.graph import Graph
from engine.system.devices import Device
from engine.training.backends import backend

BFLOAT16_FROM = {"cpu": 7.5e8, "gpu": 1e10}
"""Operations in a batch's forward pass. Smaller networks are quick anyway, and keep float32."""


class Strategy(Settings):
    compiled: bool
    """The step as one program: through XLA on TensorFlow, traced and captured on PyTorch."""
    passes: tuple[str, ...]
    cudnn: bool = False
    made_for: str = ""


def choose_strategy(graph: Graph, device: Device, earlier: Strategy | None = None) -> Strategy:
    """A run keeps its earlier strategy, unless it has moved to another device or backend."""
    made_for = f"{keras.backend.backend()} on {device.name}" + (
        ", with bfloat16" if device.bfloat16 else ""
    )
    if earlier and earlier.made_for == made_for:
        return earlier
    compiled = backend().compiles(graph, device)
    passes = ["pool_first", "fuse_batch_norm"]
    passes += (["hash_dropout"] if compiled else []) + (
        ["bfloat16"] if _gains_from_bfloat16(graph, device) else []
    )
    # Keras would call cuDNN whenever it sees a GPU, which neither a compiled step nor a CPU runs.
    cudnn = device.kind == "gpu" and not compiled
    return Strategy(compiled=compiled, passes=tuple(passes), cudnn=cudnn, made_for=made_for)


def _gains_from_bfloat16(graph: Graph, device: Device) -> bool:
    if wanted := os.environ.get("CONVAS_PRECISION"):
        if wanted not in ("float32", "bfloat16"):
            raise InputError(f"CONVAS_PRECISION is {wanted}, but must be float32 or bfloat16.")
        return wanted == "bfloat16"
    heavy = [
        step
        for step in graph.path
        if step.layer.family in (Family.CONVOLUTION, Family.PRETRAINED)
        or isinstance(step.layer, Recurrent)
    ]
    # Only the plain convolution has a fast bfloat16 kernel everywhere.
    plain = all(isinstance(step.layer, Conv2D) and step.layer.dilation_rate == 1 for step in heavy)
    work = sum(step.flops for step in heavy) * graph.document.training.batch_size
    return device.bfloat16 and plain and work >= BFLOAT16_FROM[device.kind]
