from functools import cache

import keras

from engine.training.backends.base import Backend


@cache
def backend() -> Backend:
    if keras.backend.backend() == "torch":
        from engine.training.backends.pytorch import PyTorch

        return PyTorch()
    from engine.training.backends.tensor_flow import TensorFlow

    return TensorFlow()
