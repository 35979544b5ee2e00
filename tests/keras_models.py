"""Small Keras models, laid out as people's are."""

import keras
import numpy as np
from keras import layers


def randomised(model):
    """So that no two arrays of one shape can be swapped unnoticed."""
    rng = np.random.default_rng(0)
    for each in model.weights:
        if len(each.shape) == 1:
            each.assign(rng.uniform(0.2, 1.2, each.shape))
    return model


def mobile_base():
    image = keras.Input((16, 16, 3))
    x = layers.Conv2D(4, 3, strides=2, use_bias=False)(
        layers.ZeroPadding2D(((0, 1), (0, 1)))(image)
    )
    x = layers.ReLU(6)(layers.Rescaling(4)(layers.BatchNormalization(name="norm")(x)))
    y = layers.BatchNormalization()(layers.DepthwiseConv2D(3, padding="same")(x))
    return keras.Model(image, layers.Add()([x, y]))


def teachable_machine(folder, labels="0 rock\n1 paper plane\n2 scissors\n"):
    """A base inside a Sequential and a head beside it, never compiled, with a labels file."""
    keras.utils.set_random_seed(0)
    base = keras.Sequential([keras.Input((16, 16, 3)), mobile_base(), layers.Flatten()])
    head = keras.Sequential(
        [
            keras.Input((256,)),
            layers.Dense(8, "tanh", name="dense_Dense1"),
            layers.Dense(3, "softmax", use_bias=False, name="dense_Dense2"),
        ]
    )
    model = randomised(keras.Sequential([keras.Input((16, 16, 3)), base, head]))
    model.save(folder / "keras_model.h5")
    (folder / "labels.txt").write_text(labels, "utf-8")
    return model


def pictures(size=6, shape=(16, 16, 3)):
    return np.random.default_rng(0).integers(0, 256, (size, *shape), np.uint8)
