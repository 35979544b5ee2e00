"""Looking into a network at work: its feature maps, its sums, and what drove its answer."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.inference.model import Model
from engine.layers.convolution import Conv2D
from engine.layers.fields import per_axis
from engine.layers.pooling import AveragePooling2D, MaxPooling2D
from engine.onnx_tools.runner import Feed, run, session
from engine.onnx_tools.tensor_names import FEATURES, LAST_LAYER
from engine.project.graph import Step
from engine.project.schema import INPUT

PATCHES = 12


class OpenModel:
    """A model's folder: the whole model, its preparation and, for a run, its bare network."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.model = Model(folder / "model.onnx", threads=1)
        self.network = None
        try:
            self.preparation = session((folder / "preparation.onnx").read_bytes(), threads=1)
            if (folder / "network.onnx").exists():
                self.network = session((folder / "network.onnx").read_bytes(), threads=1)
        except Exception as error:  # onnxruntime's errors share no base class
            raise InputError(f"The model in {folder} is damaged.") from error

    def maps(self, image: np.ndarray) -> Feed:
        """What leaves each layer, by its id. What the network sees is under INPUT."""
        features = run(self.preparation, {"image": image[None]})[FEATURES]
        layers = run(self.network, {FEATURES: features}) if self.network else {}
        return {INPUT: features[0]} | {
            name.removeprefix("network/"): v[0] for name, v in layers.items()
        }

    def heat(self, features: np.ndarray) -> np.ndarray:
        """Occlusion, from 0 to 1: how much the answer weakens when each place is covered."""
        assert self.network is not None
        rows, columns = (_patches(size) for size in features.shape[:2])
        covers = np.array([np.outer(row, column) for row in rows for column in columns])
        covered = np.where(covers[..., None], np.median(features, axis=(0, 1)), features).astype(
            np.float32
        )
        batches = np.array_split(np.concatenate([features[None], covered]), PATCHES)
        outputs = np.concatenate(
            [self.network.run([LAST_LAYER], {FEATURES: each})[0] for each in batches]
        )
        outputs = outputs.reshape(len(outputs), -1).astype(float)
        if outputs.shape[1] > 1:  # the odds of the best answer, which do not level off near 100%
            logs = np.log(np.maximum(outputs, 1e-30)) if outputs.min() >= 0 else outputs
            best = int(outputs[0].argmax())
            support = logs[:, best] - np.delete(logs, best, axis=1).max(1)
            loss = np.maximum(support[0] - support[1:], 0)
        else:
            loss = np.abs(outputs[1:, 0] - outputs[0, 0])
        heat = np.tensordot(loss, covers, 1) / covers.sum(0)
        return np.asarray(heat / (heat.max() or 1))


@dataclass(frozen=True)
class Arithmetic:
    """How one value of a convolution's or a pool's output comes about."""

    rows: np.ndarray
    columns: np.ndarray
    """Where the window lies on the input. Padding lies outside it."""
    values: np.ndarray
    """[rows, columns, channels], with NaN for padding."""
    kernel: np.ndarray | None
    bias: float
    total: float
    """Before any activation."""


def can_explain(step: Step) -> bool:
    return isinstance(step.layer, Conv2D | MaxPooling2D | AveragePooling2D)


def explain(
    step: Step, given: np.ndarray, weights: Feed, place: tuple[int, int, int]
) -> Arithmetic:
    """`place` is a row, a column and a channel of the output."""
    layer = step.layer
    assert isinstance(layer, Conv2D | MaxPooling2D | AveragePooling2D)
    size, spacing = (
        (layer.kernel_size, layer.dilation_rate)
        if isinstance(layer, Conv2D)
        else (layer.pool_size, 1)
    )
    axes = []
    for axis, (length, gap, stride) in enumerate(
        zip(*(per_axis(each, 2) for each in (size, spacing, layer.strides or size)), strict=True)
    ):
        overhang = (step.shape[axis] - 1) * stride + (length - 1) * gap + 1 - given.shape[axis]
        axes.append(place[axis] * stride - max(overhang, 0) // 2 + gap * np.arange(length))
    inside = np.outer(
        *((each >= 0) & (each < size) for each, size in zip(axes, given.shape, strict=False))
    )
    values = np.where(
        inside[..., None], given.take(axes[0], 0, mode="clip").take(axes[1], 1, mode="clip"), np.nan
    )
    if not isinstance(layer, Conv2D):
        values = values[..., place[2], None]
        total = np.nanmax(values) if isinstance(layer, MaxPooling2D) else np.nanmean(values)
        return Arithmetic(axes[0], axes[1], values, None, 0.0, float(total))
    kernel = weights[f"{step.id}/0"][..., place[2]]
    bias = float(weights[f"{step.id}/1"][place[2]]) if layer.use_bias else 0.0
    return Arithmetic(
        axes[0], axes[1], values, kernel, bias, float(np.nansum(values * kernel)) + bias
    )


def _patches(size: int) -> list[np.ndarray]:
    centres, places = np.linspace(0, size - 1, PATCHES), np.arange(size)
    return [np.abs(places - centre) <= max(size / 10, 0.5) for centre in centres]
