"""A network that suits series, by rules of thumb on their length and number."""

from engine.kinds.recipes import autoencoder, recipe
from engine.layers import LAYERS, Dense, Layer
from engine.layers.convolution import Conv1D
from engine.project import edits
from engine.project.document import Document


def suggested(empty: Document, samples: int) -> Document:
    if empty.signature.task.reconstructs:
        wide = [Conv1D(kernel_size=7, dilation_rate=rate) for rate in (1, 2, 4)]
        last = Conv1D(filters=empty.signature.shape[-1], kernel_size=1, activation="linear")
        return autoencoder(empty, samples, [*wide, last])
    if empty.signature.task.in_time:
        training = recipe(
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
    training = recipe(
        samples, 100_000, 16 if samples < 1000 else 64, (10, 200), learning_rate=0.003
    )
    return edits.append(
        empty.changed(training=training), *layers, LAYERS["GlobalAveragePooling1D"](), Dense()
    )
