"""A network that suits images, by rules of thumb on their size and number."""

from engine.kinds.recipes import autoencoder, recipe
from engine.layers import Conv2D, Dense, Dropout, Flatten, GlobalAveragePooling2D, Pretrained
from engine.project import edits
from engine.project.blocks import conv_block
from engine.project.document import Document
from engine.project.templates import template
from engine.project.training import Augmentation

SMALL_PHOTO_SET = 20_000
PRETRAINED_SIDE = 224


def suggested(empty: Document, samples: int) -> Document:
    shape = empty.signature.shape
    if empty.signature.task.reconstructs:
        return _autoencoder(empty, samples)
    if empty.signature.main.drawn and min(shape[:2]) >= 8:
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
    training = recipe(
        samples,
        250_000,
        32 if samples < 10_000 else 128,
        (5, 40),
        learning_rate=0.005,
        augmentation=changes,
    )
    summed = GlobalAveragePooling2D() if shape[-1] == 3 and min(shape[:2]) > 40 else Flatten()
    return edits.append(document.changed(training=training), summed, Dropout(rate=0.3), Dense())


def with_pretrained(empty: Document, samples: int) -> Document:
    training = recipe(samples, 20_000, 32, (10, 100), learning_rate=0.002)
    document = resized(empty, None, PRETRAINED_SIDE, PRETRAINED_SIDE).changed(training=training)
    return edits.append(document, Pretrained(), Dropout(rate=0.3), Dense())


def resized(document: Document, old: int | None, new: int | None, side: int) -> Document:
    """A size that the user has chosen stays."""
    images, signature = document.data.images, document.signature
    if images.size != old:
        return document
    document = edits.set_data(document, images=images.changed(size=new))
    return document.changed(signature=signature.with_main(shape=(side, side, signature.shape[-1])))


def _autoencoder(empty: Document, samples: int) -> Document:
    spread = [Conv2D(filters=16, dilation_rate=rate) for rate in (1, 2, 3, 1)]
    ending = "sigmoid" if empty.data.scale else "linear"
    last = Conv2D(filters=empty.signature.shape[-1]).changed(activation=ending)
    document = autoencoder(empty, samples, [*spread, last])
    if not empty.signature.task.corrupts:
        return document
    return edits.set_training(document, epochs=min(document.training.epochs, 10), batch_size=32)
