"""The only code that imports Keras or a backend. Importing this package sets both up."""

import gc
import os
import sys

from engine.base.storage import cache_folder
from engine.system.backend_choice import chosen_backend
from engine.system.processes import stderr_to_log

os.environ["KERAS_BACKEND"] = chosen_backend()
if os.environ["KERAS_BACKEND"] == "torch":
    # Keras would load TensorFlow too, and the two clash over CUDA's libraries.
    sys.modules["tensorflow"] = None  # type: ignore[assignment]
# A user's own keras.json could change the channel order or the float type.
os.environ["KERAS_HOME"] = str(cache_folder("keras"))
# TensorFlow leaves oneDNN off on many processors where it is much the faster.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
# Metal lacks a few operations, which then run on the CPU instead of failing.
os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")

# What Keras loads lives for ever, so the collector is spared from searching it, now and later.
gc.disable()
# TensorFlow greets on stderr before it reads its log level. That belongs in the log.
with stderr_to_log():
    import keras  # noqa: F401
gc.freeze()
gc.enable()
