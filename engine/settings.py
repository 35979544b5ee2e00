"""The base of everything that has a form in the window."""

from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

MORE = "more"
"""Marks a field, through `Annotated`, as one that forms fold away."""


@dataclass(frozen=True)
class Unset:
    """Says, through `Annotated`, what a form shows for a field that is None."""

    label: str


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def changed(self, **values: Any) -> Self:
        """A copy with these values, validated."""
        return self.model_validate({**dict(self), **values})


_LABELS = {
    "linear": "None",
    "relu": "ReLU",
    "leaky_relu": "LeakyReLU",
    "prelu": "PReLU",
    "elu": "ELU",
    "selu": "SELU",
    "gelu": "GELU",
    "silu": "SiLU",
    "sgd": "SGD",
    "adamw": "AdamW",
    "rmsprop": "RMSprop",
    "adagrad": "AdaGrad",
    "mse": "MSE",
    "mae": "MAE",
    "auc": "AUC",
    "r2": "R²",
    "rmse": "RMSE",
    "efficientnet_b0": "EfficientNet-B0",
    "resnet18": "ResNet-18",
}


def label_of(name: str) -> str:
    """How a field's or a choice's name is spelled for people."""
    return _LABELS.get(name) or name.replace("_", " ").capitalize()
