"""A network that suits a table, by its size and the types of its columns."""

import numpy as np

from engine.kinds.recipes import autoencoder, recipe
from engine.layers import ColumnEmbedding, Columns, Dense, Dropout, Ensemble, EnsembleHead
from engine.project import edits
from engine.project.document import Document

SMALL = 3000
EMBEDDED_VALUES = 400
"""Wide tables get fewer values for each column, or the first layer would take all the time."""


def suggested(empty: Document, samples: int) -> Document:
    """Noisy tables do best early on, and early stopping keeps that epoch. Clean ones train on."""
    signature, is_small = empty.signature, samples < SMALL
    if signature.task.reconstructs:
        return autoencoder(empty, samples)
    members, depth, width = (8, 2, 128) if is_small else (4, 3, 160)
    batch = 2 ** int(np.clip(np.log2(samples) / 2 + 0.5, 5, 9))
    training = recipe(samples, 900_000, batch, (3, 100), learning_rate=0.01, optimizer="adamw")
    training = training.changed(
        weight_decay=0.2 if is_small else 0.05,
        average_weights=True,
        patience=max(training.epochs // 3, 3),
        # Calibration undoes it afterwards, which takes enough validation samples.
        label_smoothing=0.1 if len(signature.classes) > 2 and samples >= 1000 else 0,
    )
    hidden = [Dense(units=width, activation="relu"), Dropout(rate=0.1)] * depth
    layers = [_embedding(signature.main.columns or Columns()), Ensemble(members=members), *hidden]
    return edits.append(empty.changed(training=training), *layers, EnsembleHead())


def _embedding(columns: Columns) -> ColumnEmbedding:
    size = min(8, EMBEDDED_VALUES // max(columns.numbers + len(columns.categories), 1))
    return ColumnEmbedding(number_size=size, category_size=max(size, 2))
