"""One Keras layer's description as one of ours."""

from typing import Any

from pydantic import ValidationError

from engine.base.errors import InputError, explain
from engine.layers import LAYERS, Activation, Layer
from engine.layers.calls import KERAS_DEFAULTS, keras_default
from engine.layers.fields import Weighted, collapse

_UNSUPPORTED_WHEN_SET = (
    "go_backwards", "stateful", "return_state", "keepdims", "output_padding", "shared_axes",
    "max_value", "threshold", "time_major", "renorm", "rms_scaling", "lora_rank",
    "quantization_config",
)  # fmt: skip
_ONLY_WHILE_TRAINING = (
    "RandomFlip",
    "RandomRotation",
    "RandomZoom",
    "RandomTranslation",
    "RandomContrast",
    "RandomBrightness",
)


def import_layer(description: dict[str, Any], rank: int) -> Layer | None:
    """None for a layer that does nothing to a prediction. `rank` is that of its input sample."""
    kind, config = description["class_name"], dict(description["config"])
    where = f"{kind} ({config.get('name')})"
    if kind in _ONLY_WHILE_TRAINING:
        return None
    if kind == "Bidirectional" and config.get("merge_mode") == "concat":
        inner = import_layer(config["layer"], rank)
        return inner and inner.changed(bidirectional=True)
    if kind == "TimeDistributed" and config["layer"]["class_name"] == "Dense":
        return import_layer(config["layer"], rank)
    unusual = [name for name in _UNSUPPORTED_WHEN_SET if config.get(name)]
    if kind == "ReLU" and config.get("negative_slope"):
        kind = "LeakyReLU"
    if collapse(config.pop("axis", -1)) not in (-1, rank):
        unusual.append("axis")
    if kind == "ELU" and config.get("alpha") != 1:
        unusual.append("alpha")
    if kind in ("ReLU", "Softmax", "ELU", "PReLU"):
        kind, config = "Activation", {"activation": kind.lower()}
    if (
        kind not in LAYERS
        or kind == "Pretrained"
        or description.get("registered_name") not in (None, description["class_name"])
    ):
        raise InputError(f"The model has a layer that Convas lacks: {where}.")
    declared = LAYERS[kind]
    if "alpha" in config:
        config["negative_slope"] = config["alpha"]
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
    if kind == "Dense":
        values["per_position"] = rank > 1
    if kind == "ZeroPadding2D":
        values["padding"] = [collapse(side) for side in values["padding"]]
    try:
        return declared(**values)
    except ValidationError as error:
        raise InputError(f"{where} has a setting that Convas lacks ({explain(error)}).") from error


def _activation(described: Any, where: str) -> str:
    name = str(described).replace("swish", "silu")
    try:
        return Activation.model_validate({"activation": name}).activation
    except ValidationError as error:
        raise InputError(f"{where} has an activation that Convas lacks: {name[:60]}.") from error
