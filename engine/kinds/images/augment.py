"""Random changes to samples, in bulk. Training and the preview both use these."""

from functools import cache

import numpy as np
import onnxruntime

from engine.layers.calls import Call
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.runner import session
from engine.project.document import Document
from engine.project.training import Augmentation


def augment(images: np.ndarray, settings: Augmentation, rng: np.random.Generator) -> np.ndarray:
    """Takes and gives bytes in [samples, height, width, channels]."""

    def spread(reach: float) -> np.ndarray:
        return rng.uniform(-reach, reach, len(images))

    height, width = images.shape[1:3]
    angle, zoom = np.radians(spread(settings.rotate)), 1 + spread(settings.zoom)
    mirror = np.where(settings.flip & (spread(1) < 0), -1, 1)
    cos, sin, slant = np.cos(angle) / zoom, np.sin(angle) / zoom, spread(settings.shear)
    # Where each pixel is read from, on axes that run from -1 to 1.
    across = [
        cos * mirror,
        (slant * cos - sin) * mirror * height / width,
        spread(2 * settings.shift),
    ]
    down = [sin * width / height, cos + slant * sin, spread(2 * settings.shift)]
    feed = {
        "images": images,
        "maps": np.array([across, down], np.float32).transpose(2, 1, 0),
        "gain": 1 + spread(settings.contrast).astype(np.float32).reshape(-1, 1, 1, 1),
        "lift": 255 * spread(settings.brightness).astype(np.float32).reshape(-1, 1, 1, 1),
    }
    return np.asarray(_warp(images.shape[1:]).run(None, feed)[0])


@cache
def _warp(shape: tuple[int, ...]) -> onnxruntime.InferenceSession:
    height, width, _ = shape
    x, y = np.meshgrid(*((2 * np.arange(size) + 1) / size - 1 for size in (width, height)))
    places = np.stack([x, y, np.ones_like(x)], axis=-1, dtype=np.float32).reshape(-1, 3)
    g = Builder("augment")
    images = g.cast(g.Transpose(g.input("images", np.uint8, ["batch", *shape]), perm=[0, 3, 1, 2]))
    grid = g.Reshape(
        g.MatMul(places, g.input("maps", np.float32, ["batch", 3, 2])), [-1, height, width, 2]
    )
    warped = g.GridSample(images, grid, padding_mode="border")
    gain, lift = (g.input(name, np.float32, ["batch", 1, 1, 1]) for name in ("gain", "lift"))
    offset = g.Add(g.Mul(g.ReduceMean(warped, [1, 2, 3]), g.Sub(1.0, gain)), g.Add(lift, 0.5))
    pixels = g.cast(g.Clip(g.Add(g.Mul(warped, gain), offset), 0.0, 255.0), np.uint8)
    g.output("augmented", g.Transpose(pixels, perm=[0, 2, 3, 1]), np.uint8, ["batch", *shape])
    return session(g.model())


def keras_layers(document: Document) -> list[Call]:
    """Keras's layers change only the input, so they do not suit a network that rebuilds it."""
    signature, wanted = document.signature, document.training.augmentation
    if signature.task.reconstructs:
        return []
    edges = {"fill_mode": "nearest"}
    pixels = {"value_range": (0, 1 if document.data.scale else 255)}
    calls = [
        (wanted.flip, Call("layers.RandomFlip", ("horizontal",))),
        (wanted.rotate, Call("layers.RandomRotation", (round(wanted.rotate / 360, 4),), edges)),
        (wanted.shift, Call("layers.RandomTranslation", (wanted.shift, wanted.shift), edges)),
        (wanted.zoom, Call("layers.RandomZoom", (wanted.zoom,), edges)),
        (wanted.shear, Call("layers.RandomShear", (wanted.shear,), edges)),
        (wanted.brightness, Call("layers.RandomBrightness", (wanted.brightness,), pixels)),
        (wanted.contrast, Call("layers.RandomContrast", (wanted.contrast,), pixels)),
    ]
    return [call for amount, call in calls if amount]
