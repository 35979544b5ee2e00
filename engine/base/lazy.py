"""The libraries that are slow to import. Each is loaded when something of it is first used.

So the window and quick commands can import any of the engine, and pay only for what they call.
"""

import sys
from typing import TYPE_CHECKING, Any

__all__ = [
    "Lazy",
    "arff",
    "arrow",
    "arrow_files",
    "chardet",
    "cluster",
    "distributed",
    "ensemble",
    "extmath",
    "h5py",
    "linear_model",
    "model_selection",
    "onnx",
    "optuna",
    "pd",
    "quantization",
    "requests",
    "threadpoolctl",
]  # fmt: skip


class Lazy:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        __import__(self._module)  # unlike import_module, it shows in `python -X importtime`
        return getattr(sys.modules[self._module], name)


if TYPE_CHECKING:
    import arff
    import arro3.core as arrow
    import arro3.io as arrow_files
    import chardet
    import distributed
    import h5py
    import onnx
    import optuna
    import pandas as pd
    import requests
    import threadpoolctl
    from onnxruntime import quantization
    from sklearn import cluster, ensemble, linear_model, model_selection
    from sklearn.utils import extmath
else:
    distributed, onnx, optuna = Lazy("distributed"), Lazy("onnx"), Lazy("optuna")
    pd, requests, quantization = Lazy("pandas"), Lazy("requests"), Lazy("onnxruntime.quantization")
    arff, arrow, arrow_files = Lazy("arff"), Lazy("arro3.core"), Lazy("arro3.io")
    chardet, h5py = Lazy("chardet"), Lazy("h5py")
    cluster, extmath = Lazy("sklearn.cluster"), Lazy("sklearn.utils.extmath")
    linear_model, model_selection = Lazy("sklearn.linear_model"), Lazy("sklearn.model_selection")
    ensemble, threadpoolctl = Lazy("sklearn.ensemble"), Lazy("threadpoolctl")
