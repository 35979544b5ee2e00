"""A network that suits a table, by its size and the types of its columns."""

from engine.kinds.recipes import autoencoder, recipe
from engine.layers import ColumnEmbedding, Dense, Dropout, Ensemble, EnsembleHead
from engine.project import edits
from engine.project.document import Document


def suggested(empty: Document, samples: int) -> Document:
    if empty.signature.task.reconstructs:
        return autoencoder(empty, samples)
    batch = 32 if samples < 1500 else 64 if samples < 6000 else 128 if samples < 20_000 else 256
    hidden = [Dense(units=128, activation="silu"), Dropout(rate=0.1)]
    training = recipe(
        samples,
        800_000,
        batch,
        (10, 100),
        learning_rate=0.008,
        optimizer="adamw",
        weight_decay=0.05,
        patience=100,
    )
    layers = [ColumnEmbedding(), Ensemble(), *hidden * 3, EnsembleHead()]
    return edits.append(empty.changed(training=training), *layers)
