"""One Keras layer's description as one of ours."""

from typing import Any

import numpy as np
from pydantic import ValidationError

from engine.base.errors import InputError, explain
from engine.importing.nesting import Description
from engine.layers import LAYERS, Activation, Layer
from engine.layers.calls import KERAS_DEFAULTS, keras_default
from engine.layers.fields import Weighted, collapse

_UNSUPPORTED_WHEN_SET = (
    "go_backwards", "stateful", "return_state", "output_padding", "invert",
    "max_value", "threshold", "time_major", "renorm", "rms_scaling", "lora_rank",
    "quantization_config",
)  # fmt: skip
ONLY_WHILE_TRAINING = (
    "RandomFlip",
    "RandomRotation",
    "RandomZoom",
    "RandomTranslation",
    "RandomContrast",
    "RandomBrightness",
)


def import_layer(
    description: Description, arrays: list[np.ndarray], rank: int
) -> tuple[Layer | None, list[np.ndarray]]:
    """The layer and its weights. `rank` is that of its input sample.

    There is no layer for one that does nothing to a prediction.
    """
    if description["class_name"] == "Normalization" and arrays:
        # Adapted statistics become settings, so that exported code has them too.
        config = description["config"] | {"mean": arrays[0], "variance": arrays[1]}
        description, arrays = description | {"config": config}, []
    return _layer(_as_rescaling(description) or description, rank), arrays


def _layer(description: Description, rank: int) -> Layer | None:
    kind, config = description["class_name"], dict(description["config"])
    where = f"{kind} ({config.get('name')})"
    if kind in ONLY_WHILE_TRAINING:
        return None
    if kind == "Bidirectional" and config.get("merge_mode") == "concat":
        inner = _layer(config["layer"], rank)
        return inner and inner.changed(bidirectional=True)
    if kind == "TimeDistributed" and config["layer"]["class_name"] == "Dense":
        return _layer(config["layer"], rank)
    kind, config = _in_our_terms(kind, config, rank)
    unusual = [name for name in _UNSUPPORTED_WHEN_SET if config.get(name)]
    if collapse(config.pop("axis", -1)) not in (-1, rank):
        unusual.append("axis")
    if description["class_name"] == "ELU" and config.pop("alpha") != 1:
        unusual.append("alpha")
    if (
        kind not in LAYERS
        or kind == "Pretrained"
        or description.get("registered_name") not in (None, description["class_name"])
    ):
        raise InputError(f"The model has a layer that Convas lacks: {where}.")
    declared = LAYERS[kind]
    if "activation" in config:
        config["activation"] = _activation(config["activation"], where)
    fixed = KERAS_DEFAULTS.keys() - declared.model_fields.keys() - {"kernel_initializer"}
    unusual += [
        n
        for n in fixed
        if config.get(n) is not None and collapse(config[n]) != keras_default(kind, n)
    ]
    if unusual:
        raise InputError(f"{where} uses the setting {unusual[0]}, which Convas lacks.")
    values = {name: config[name] for name in declared.model_fields if name in config}
    values.pop("kernel_initializer", None)
    if issubclass(declared, Weighted):
        penalty = (config.get(f"{declared.kernels[0]}_regularizer") or {}).get("config", {})
        values |= {name: penalty[name] for name in ("l1", "l2") if name in penalty}
    try:
        return declared(**values)
    except ValidationError as error:
        raise InputError(f"{where} has a setting that Convas lacks ({explain(error)}).") from error


def _in_our_terms(kind: str, config: dict[str, Any], rank: int) -> tuple[str, dict[str, Any]]:
    """For the layers that Keras and Convas name or set differently."""
    match kind:
        case "ReLU" if config.get("negative_slope"):
            return "LeakyReLU", config
        case "ReLU" if config.get("max_value") == 6:
            return "Activation", config | {"activation": "relu6", "max_value": None}
        case "ReLU" | "Softmax" | "ELU":
            return "Activation", config | {"activation": kind.lower()}
        case "LeakyReLU" if "alpha" in config:
            return kind, config | {"negative_slope": config["alpha"]}
        case "Dense":
            return kind, config | {"per_position": rank > 1}
        case "ZeroPadding2D":
            even = [collapse(margins) for margins in config["padding"]]
            is_even = all(isinstance(each, int) for each in even)
            return kind, config | {"padding": even if is_even else _flat(config["padding"])}
        case "Rescaling" if np.ndim(config["scale"]) or np.ndim(config["offset"]):
            scale, offset = np.array(config["scale"]), np.array(config["offset"])
            if (scale > 0).all():  # one for each channel, as in EfficientNet
                statistics = {"mean": _flat(-offset / scale), "variance": _flat(1 / scale**2)}
                return "Normalization", statistics
        case "Normalization":
            statistics = {name: _flat(config[name]) for name in ("mean", "variance")}
            return kind, config | statistics | {"axis": config.get("axis") or -1}
    return kind, config


def _flat(values: Any) -> list[Any]:
    return list(np.ravel(values).tolist())


def _as_rescaling(description: Description) -> Description | None:
    """Arithmetic with one number, such as `x / 127.5 - 1`, which `preprocess_input` leaves."""
    match description:
        case {  # Keras 2
            "class_name": "TFOpLambda",
            "config": {"function": operation},
            "inbound_nodes": [[str(), _, _, {"y": int() | float() as number}]],
        }:
            pass
        case {
            "class_name": operation,
            "inbound_nodes": [{"args": [dict(), int() | float() as number]}],
        }:
            pass
        case _:
            return None
    match operation:
        case "math.truediv" | "TrueDivide" | "Divide" if number:
            config = {"scale": 1 / number, "offset": 0}
        case "math.multiply" | "Multiply":
            config = {"scale": number, "offset": 0}
        case "math.subtract" | "Subtract":
            config = {"scale": 1, "offset": -number}
        case "__operators__.add" | "math.add" | "Add":
            config = {"scale": 1, "offset": number}
        case _:
            return None
    return {"class_name": "Rescaling", "config": config}


def _activation(described: Any, where: str) -> str:
    name = str(described).replace("swish", "silu")
    try:
        return Activation.model_validate({"activation": name}).activation
    except ValidationError as error:
        raise InputError(f"{where} has an activation that Convas lacks: {name[:60]}.") from error
