"""Keras calls as data, from which both the model and its source code are made."""

from dataclasses import dataclass, field
from typing import Any

KERAS_DEFAULTS: dict[str, Any] = {
    "activation": "linear",
    "axis": -1,
    "center": True,
    "data_format": "channels_last",
    "depth_multiplier": 1,
    "dilation_rate": 1,
    "dropout": 0.0,
    "epsilon": 0.001,
    "groups": 1,
    "interpolation": "nearest",
    "keepdims": False,
    "kernel_initializer": "glorot_uniform",
    "momentum": 0.99,
    "offset": 0.0,
    "padding": "valid",
    "recurrent_activation": "sigmoid",
    "reset_after": True,
    "return_sequences": False,
    "scale": True,
    "strides": 1,
    "use_bias": True,
}
_EXCEPTIONS: dict[str, dict[str, Any]] = {
    **{kind: {"activation": "tanh"} for kind in ("SimpleRNN", "LSTM", "GRU")},
    **{f"{kind}Pooling{n}D": {"strides": None} for kind in ("Max", "Average") for n in (1, 2)},
}


def keras_default(kind: str, name: str) -> Any:
    """What Keras takes when the argument is left out."""
    return _EXCEPTIONS.get(kind, {}).get(name, KERAS_DEFAULTS.get(name))


def differs_from_keras(kind: str, name: str, value: Any) -> bool:
    return bool(value != keras_default(kind, name))


@dataclass(frozen=True)
class Call:
    """`keras.<name>(*values, **keywords)`. Arguments are plain values or further calls.

    `file:function` names a function in `engine/training` that builds a model from Keras's layers.
    """

    name: str
    values: tuple[Any, ...] = ()
    keywords: dict[str, Any] = field(default_factory=dict)

    @property
    def file(self) -> str:
        """Empty for what Keras itself has."""
        return self.name.rpartition(":")[0]

    @property
    def function(self) -> str:
        return self.name.rpartition(":")[2]
