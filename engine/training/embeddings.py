"""An embedding of a table's columns, from plain Keras layers."""

import keras
import numpy as np
from keras import layers, ops


def column_embedding(
    numbers: int,
    flags: int,
    categories: tuple[int, ...],
    number_size: int,
    category_size: int,
    bins: int,
    name: str | None = None,
) -> keras.Model:
    """A row holds its numbers, their ranks from 0 to 1, its flags, and its categories' indices."""
    first_flag, first_index = 2 * numbers, 2 * numbers + flags
    row = keras.Input((first_index + len(categories),))
    parts = [row[:, :numbers]] if numbers else []
    if numbers and number_size:
        # Piecewise linear encoding (Gorishniy and others, 2022): bins fill up as the rank rises.
        ranks = ops.expand_dims(row[:, numbers:first_flag], 2)
        filled = ops.clip(ranks * bins - (np.arange(bins, dtype="float32") + 0.5), -0.5, 0.5)
        start = keras.initializers.RandomUniform(-(bins**-0.5), bins**-0.5)
        curves = layers.EinsumDense(
            "bni,nio->bno", (numbers, number_size), kernel_initializer=start
        )
        parts.append(layers.Flatten()(curves(filled)))
    if flags:
        parts.append(row[:, first_flag:first_index])
    if categories:  # one table holds the vectors of all columns, and the indices run on
        vectors = layers.Embedding(sum(categories), category_size)
        parts.append(layers.Flatten()(vectors(row[:, first_index:])))
    return keras.Model(row, layers.Concatenate()(parts) if parts[1:] else parts[0], name=name)
