"""A network and settings that suit the data, by rules of thumb on its kind and size."""

from math import prod

from engine.base.downloads import is_fetched
from engine.data.summary import Summary
from engine.layers import (
    LAYERS,
    Conv1D,
    Conv2D,
    Dense,
    Dropout,
    Flatten,
    GlobalAveragePooling2D,
    Layer,
    Pretrained,
    Reshape,
    Shape,
)
from engine.layers.pretrained import BACKBONES
from engine.project import edits
from engine.project.blocks import conv_block
from engine.project.data import PHOTO_SIDE
from engine.project.document import INPUT, Document
from engine.project.templates import template
from engine.project.training import Augmentation, Training

SMALL_PHOTO_SET = 20_000
PRETRAINED_SIDE = 224


def suits_pretrained(summary: Summary) -> bool:
    signature = summary.signature
    photos = signature.kind == "images" and summary.photos and not signature.drawn
    return photos and not signature.reconstructs and signature.samples <= SMALL_PHOTO_SET


def has_pretrained_weights() -> bool:
    return is_fetched(BACKBONES[Pretrained().model].download, Pretrained().model)


def suggest(document: Document, summary: Summary, pretrained: bool = False) -> Document:
    """Replaces the layers and the training settings, and keeps the data."""
    signature, samples = summary.signature, summary.parts[0]
    empty = document.changed(nodes=(), output=INPUT, signature=signature, training=Training())
    if any(isinstance(node.layer, Pretrained) for node in document.nodes):
        empty = _resized(empty, PRETRAINED_SIDE, None, PHOTO_SIDE)  # that size came with it
    if pretrained and suits_pretrained(summary):
        suggested = _transfer(empty, samples)
    elif signature.reconstructs:
        suggested = _autoencoder(empty, samples)
    else:
        suggested = {"images": _images, "table": _table, "series": _series}[signature.kind](
            empty, samples
        )
    counts = summary.class_counts
    if signature.task == "classification" and max(counts) > 10 * min(counts):
        suggested = edits.set_training(
            suggested, class_weights="mild", metrics=("precision", "recall")
        )
    return suggested


def _training(
    samples: int, seen: int, batch_size: int, epochs: tuple[int, int], **more: object
) -> Training:
    """About `seen` samples in all, within a range of epochs."""
    fitted = min(max(round(seen / samples), epochs[0]), epochs[1])
    return Training.model_validate(
        {"epochs": fitted, "batch_size": batch_size, "schedule": "one_cycle"} | more
    )


def _table(empty: Document, samples: int) -> Document:
    width, rate, batch = (
        (64, 0.2, 32) if samples < 2000 else (128, 0.1, 64) if samples < 50_000 else (256, 0, 512)
    )
    hidden = [Dense(units=width, activation="silu"), *([Dropout(rate=rate)] if rate else [])]
    training = _training(
        samples, 400_000, batch, (5, 40), learning_rate=0.003, optimizer="adamw", weight_decay=0.1
    )
    return edits.append(empty.changed(training=training), *hidden, *hidden, Dense())


def _series(empty: Document, samples: int) -> Document:
    if empty.signature.task == "forecast":
        training = _training(
            samples,
            100_000,
            32 if samples < 50_000 else 256,
            (5, 40),
            learning_rate=0.003,
            patience=8,
            metrics=("mae",),
        )
        return edits.append(empty.changed(training=training), LAYERS["GRU"](), Dense())
    layers: list[Layer] = []
    steps = empty.signature.shape[0]
    for filters in (32, 64, 64):
        layers += [
            Conv1D(filters=filters, kernel_size=7, activation="linear", use_bias=False),
            LAYERS["BatchNormalization"](),
            LAYERS["Activation"](),
        ]
        if steps >= 32 and len(layers) < 9:
            size = max(2, round((steps / 40) ** 0.5))
            layers, steps = (
                [*layers, LAYERS["MaxPooling1D"].model_validate({"pool_size": size})],
                steps // size,
            )
    training = _training(
        samples, 100_000, 16 if samples < 1000 else 64, (10, 200), learning_rate=0.003
    )
    return edits.append(
        empty.changed(training=training), *layers, LAYERS["GlobalAveragePooling1D"](), Dense()
    )


def _images(empty: Document, samples: int) -> Document:
    shape = empty.signature.shape
    if empty.signature.drawn and min(shape[:2]) >= 8:
        digits = template("digits")
        epochs = min(max(round(200_000 / samples), 4), 20 if samples > 1000 else 60)
        training = digits.training.changed(epochs=epochs, batch_size=64 if samples > 1000 else 16)
        return empty.changed(nodes=digits.nodes, output=digits.output, training=training)
    document, side, filters = empty, min(shape[:2]), 16 if min(shape[:2]) > 40 else 32
    while side > 5:
        document = edits.insert(document, document.last_wire(), conv_block(shape, filters))
        side, filters = side // 2, min(2 * filters, 128)
    # Colour photos look as true in a mirror. Grey images are often scans, which do not.
    changes = (
        Augmentation(flip=True, rotate=10, shift=0.1, zoom=0.15)
        if shape[-1] == 3
        else Augmentation(shift=0.04)
    )
    training = _training(
        samples,
        250_000,
        32 if samples < 10_000 else 128,
        (5, 40),
        learning_rate=0.005,
        augmentation=changes,
    )
    summed = GlobalAveragePooling2D() if shape[-1] == 3 and min(shape[:2]) > 40 else Flatten()
    return edits.append(document.changed(training=training), summed, Dropout(rate=0.3), Dense())


def _transfer(empty: Document, samples: int) -> Document:
    training = _training(samples, 20_000, 32, (10, 100), learning_rate=0.002)
    document = _resized(empty, None, PRETRAINED_SIDE, PRETRAINED_SIDE).changed(training=training)
    return edits.append(document, Pretrained(), Dropout(rate=0.3), Dense())


def _resized(document: Document, old: int | None, new: int | None, side: int) -> Document:
    """A size that the user has chosen stays."""
    images, signature = document.data.images, document.signature
    if images.size != old:
        return document
    document = edits.set_data(document, images=images.changed(size=new))
    return document.changed(signature=signature.changed(shape=(side, side, signature.shape[-1])))


def _autoencoder(empty: Document, samples: int) -> Document:
    signature = empty.signature
    shape, document = (
        signature.shape,
        empty.changed(
            training=_training(
                samples, 200_000, 32 if samples < 5000 else 128, (5, 60), learning_rate=0.003
            )
        ),
    )
    if signature.task == "anomaly":
        return edits.append(document, *_bottleneck(shape))
    if signature.kind == "series":
        wide = [Conv1D(kernel_size=7, dilation_rate=rate) for rate in (1, 2, 4)]
        return edits.append(
            document, *wide, Conv1D(filters=shape[-1], kernel_size=1, activation="linear")
        )
    spread = [Conv2D(filters=16, dilation_rate=rate) for rate in (1, 2, 3, 1)]
    last = Conv2D(filters=shape[-1], activation="sigmoid" if empty.data.scale else "linear")
    return edits.append(
        edits.set_training(document, epochs=min(document.training.epochs, 10), batch_size=32),
        *spread,
        last,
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
