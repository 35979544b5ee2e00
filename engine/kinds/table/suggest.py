"""A network that suits a table, by rules of thumb on its size."""

from engine.kinds.recipes import autoencoder, recipe
from engine.layers import Dense, Dropout
from engine.project import edits
from engine.project.document import Document


def suggested(empty: Document, samples: int) -> Document:
    if empty.signature.task.reconstructs:
        return autoencoder(empty, samples)
    width, rate, batch = (
        (64, 0.2, 32) if samples < 2000 else (128, 0.1, 64) if samples < 50_000 else (256, 0, 512)
    )
    hidden = [Dense(units=width, activation="silu"), *([Dropout(rate=rate)] if rate else [])]
    training = recipe(
        samples, 400_000, batch, (5, 40), learning_rate=0.003, optimizer="adamw", weight_decay=0.1
    )
    return edits.append(empty.changed(training=training), *hidden, *hidden, Dense())
