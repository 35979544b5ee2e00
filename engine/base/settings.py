"""The base of everything that has a form in the window."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict
from pydantic.fields import FieldInfo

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

    @classmethod
    def described_fields(cls) -> dict[str, FieldInfo]:
        """Those with help. A class's own come before inherited ones, and folded ones last."""
        declared = [name for base in cls.__mro__ for name in inspect.get_annotations(base)]
        names = dict.fromkeys([*getattr(cls, "positional", ()), *declared])
        fields = [(name, cls.model_fields[name]) for name in names if name in cls.model_fields]
        described = [(name, field) for name, field in fields if field.description]
        return dict(sorted(described, key=lambda pair: MORE in pair[1].metadata))


def choices_of(annotation: Any) -> Iterator[str]:
    """The literal values that a field's type allows."""
    if get_origin(annotation) is Literal:
        yield from get_args(annotation)
    else:
        for inner in get_args(annotation)[: 1 if get_origin(annotation) is Annotated else None]:
            yield from choices_of(inner)


_LABELS = {
    "linear": "None",
    "relu": "ReLU",
    "relu6": "ReLU6",
    "leaky_relu": "LeakyReLU",
    "prelu": "PReLU",
    "elu": "ELU",
    "selu": "SELU",
    "gelu": "GELU",
    "silu": "SiLU",
    "hard_silu": "Hard SiLU",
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
