"""How a network is to be trained."""

from typing import Annotated, Literal

from pydantic import Field

from engine.base.settings import MORE, Settings, Unset
from engine.tasks.base import Loss

PLATEAU_PATIENCE, PLATEAU_FACTOR = 3, 0.5
AVERAGED_SHARE = 0.2
"""A moving average of the weights reaches back over about this share of the steps so far."""
Metric = Literal["auc", "precision", "recall", "f1", "mae"]


class Augmentation(Settings):
    """Random changes to training images, so that the network sees each one anew."""

    flip: bool = Field(False, description="Mirror half of the images left to right")
    rotate: float = Field(0.0, ge=0, le=180, description="Largest turn, in degrees")
    shift: float = Field(0.0, ge=0, le=0.5, description="Largest move, as a share of the side")
    zoom: float = Field(0.0, ge=0, le=0.5, description="Largest change in size, as a share")
    shear: Annotated[float, MORE] = Field(0.0, ge=0, le=1, description="Largest slant, as a slope")
    brightness: Annotated[float, MORE] = Field(
        0.0, ge=0, le=1, description="Largest change in brightness, as a share of white"
    )
    contrast: Annotated[float, MORE] = Field(
        0.0, ge=0, le=1, description="Largest change in contrast, as a share"
    )

    @property
    def active(self) -> bool:
        return any(value for _, value in self)


class Training(Settings):
    epochs: int = Field(10, ge=1, le=100_000, description="Passes through the training data")
    learning_rate: float = Field(
        0.001, gt=0, le=1e6, description="How far the weights move in each step"
    )
    batch_size: Annotated[int, MORE] = Field(
        32, ge=1, le=65_536, description="Samples looked at in each step"
    )
    optimizer: Annotated[Literal["adam", "adamw", "sgd", "rmsprop", "adagrad"], MORE] = Field(
        "adam", description="The rule that turns gradients into steps"
    )
    momentum: Annotated[float, MORE] = Field(
        0.9, ge=0, lt=1, description="Share of the last step that SGD carries on with"
    )
    weight_decay: Annotated[float, MORE] = Field(
        0.004, ge=0, le=1, description="How strongly AdamW shrinks the weights"
    )
    schedule: Annotated[Literal["constant", "step", "cosine", "one_cycle", "plateau"], MORE] = (
        Field("constant", description="How the learning rate changes over the run")
    )
    loss: Annotated[Literal["auto"] | Loss, MORE] = Field(
        "auto", description="What training makes smaller. Auto follows from the task"
    )
    label_smoothing: Annotated[float, MORE] = Field(
        0.0, ge=0, lt=1, description="Softens the labels, to curb overconfidence"
    )
    average_weights: Annotated[bool, MORE] = Field(
        False, description="Validate and keep a moving average of the weights, which is steadier"
    )
    class_weights: Annotated[Literal["equal", "mild", "balanced"], MORE] = Field(
        "equal", description="Makes rare classes count more. Mild goes part of the way"
    )
    patience: Annotated[int | None, MORE, Unset("Off")] = Field(
        None,
        ge=1,
        le=100_000,
        title="Early stop",
        description="Stop after this many epochs without a better validation loss, and keep the best",
    )
    metrics: Annotated[tuple[Metric, ...], MORE] = Field(
        (), description="Further scores on the validation set, for the table of epochs"
    )
    seed: Annotated[int, MORE] = Field(
        0, ge=0, lt=2**31, description="Decides the first weights and the order of samples"
    )
    start_from: Annotated[str | None, MORE, Unset("Random weights")] = Field(
        None, description="A run whose weights are the start, in layers that still match"
    )
    augmentation: Augmentation = Augmentation()

    def irrelevant(self) -> set[str]:
        """The fields that have no effect beside the other choices."""
        needs = {"momentum": "sgd", "weight_decay": "adamw"}
        return {name for name, optimizer in needs.items() if self.optimizer != optimizer}
