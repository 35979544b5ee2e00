from typing import Annotated, Literal, Self

from pydantic import Field

from engine.base.settings import MORE, Unset
from engine.layers.base import Family, Remedy, Shape, ShapeError, count, joined, show_shape
from engine.layers.fields import ActivationName, Weighted
from engine.layers.reshape import Flatten

HIDDEN_UNITS = 128


class Units(Weighted):
    """Fully connected units. Those of the last layer can be settled by the data."""

    positional = ("units",)

    units: Annotated[int | None, Unset("Auto")] = Field(
        None,
        ge=1,
        le=1_000_000,
        description=f"Outputs. Auto suits the data in the last layer, and is {HIDDEN_UNITS} elsewhere",
    )
    activation: Literal["auto"] | ActivationName = Field(
        "auto", description="Auto suits the task in the last layer, and is ReLU elsewhere"
    )

    def settled(self, units: int = HIDDEN_UNITS, activation: str = "relu") -> Self:
        """With these values in place of Auto."""
        chosen = activation if self.activation == "auto" else self.activation
        return self.model_copy(update={"units": self.units or units, "activation": chosen})

    def summary(self) -> str:
        return joined(count(self.units or HIDDEN_UNITS, "unit"), self.activation_label())


class Dense(Units):
    """Connects every input to every unit. As the last layer it takes its size from the data."""

    family = Family.DENSE
    title = "Dense"
    own_fields = (*Weighted.own_fields, "per_position")

    per_position: Annotated[bool, MORE] = Field(
        False, description="Work on each step or pixel alone, instead of needing a flat input"
    )

    def output_shape(self, inputs: list[Shape]) -> Shape:
        if len(inputs[0]) > 1 and not self.per_position:
            remedy = Remedy("Insert Flatten", insert=Flatten())
            raise ShapeError(f"needs a flat input but gets {show_shape(inputs[0])}", remedy)
        return (*inputs[0][:-1], self.units or HIDDEN_UNITS)

    def kernel_weights(self, shape: Shape, output: Shape) -> int:
        return shape[-1] * output[-1]
