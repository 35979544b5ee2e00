"""Which library Keras runs on. This is settled before either is imported."""

import os
import sys
from importlib.util import find_spec

from engine.base.errors import InputError


def chosen_backend() -> str:
    """TensorFlow, unless PyTorch is installed where TensorFlow is not, or cannot reach a GPU."""
    if name := os.environ.get("CONVAS_BACKEND"):
        if name not in ("tensorflow", "torch") or not find_spec(name):
            raise InputError(
                f"CONVAS_BACKEND is {name}, but must name tensorflow or torch, installed."
            )
        return name
    tensorflow_will_do = sys.platform == "linux" and find_spec("tensorflow")
    return "torch" if not tensorflow_will_do and find_spec("torch") else "tensorflow"
