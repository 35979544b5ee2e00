"""What the kinds' suggested networks share."""

from collections.abc import Sequence
from math import prod

from engine.layers import Dense, Flatten, Layer, Reshape
from engine.layers.base import Shape
from engine.project import edits
from engine.project.document import Document
from engine.project.training import Training


def recipe(
    samples: int, seen: int, batch_size: int, epochs: tuple[int, int], **more: object
) -> Training:
    """About `seen` samples in all, within a range of epochs."""
    fitted = min(max(round(seen / samples), epochs[0]), epochs[1])
    return Training.model_validate(
        {"epochs": fitted, "batch_size": batch_size, "schedule": "one_cycle"} | more
    )


def autoencoder(empty: Document, samples: int, denoiser: Sequence[Layer] = ()) -> Document:
    """Around a bottleneck, unless there is noise to remove."""
    batch = 32 if samples < 5000 else 128
    document = empty.changed(training=recipe(samples, 200_000, batch, (5, 60), learning_rate=0.003))
    signature = empty.signature
    return edits.append(
        document, *denoiser if signature.task.corrupts else _bottleneck(signature.shape)
    )


def _bottleneck(shape: Shape) -> list[Layer]:
    values = prod(shape)
    wide, narrow = min(256, max(32, 2 * values)), min(32, max(1, values // 3))
    layers: list[Layer] = [
        Dense(units=wide),
        Dense(units=narrow, activation="tanh"),
        Dense(units=wide),
        Dense(),
    ]
    return layers if len(shape) == 1 else [Flatten(), *layers, Reshape(target_shape=shape)]
