from typing import Annotated, ClassVar, Literal

from pydantic import Field

from engine.base.settings import MORE
from engine.layers.base import Family, Shape, count, joined
from engine.layers.calls import Call
from engine.layers.fields import Weighted, require_rank


class Recurrent(Weighted):
    family = Family.DENSE
    positional = ("units",)
    own_fields = (*Weighted.own_fields, "bidirectional")
    gates: ClassVar[int]
    biases_per_gate: ClassVar[int] = 1

    units: int = Field(32, ge=1, le=8192, description="The size of the layer's memory")
    return_sequences: bool = Field(
        False, description="Give an output for every step, as a further recurrent layer needs"
    )
    bidirectional: bool = Field(False, description="Also read the series backwards")
    activation: Annotated[Literal["tanh", "relu", "sigmoid", "linear"], MORE] = Field(
        "tanh", description="The bend applied to the memory at each step"
    )
    dropout: Annotated[float, MORE] = Field(
        0.0, ge=0, lt=1, description="Share of inputs silenced while training"
    )

    def output_shape(self, inputs: list[Shape]) -> Shape:
        require_rank(inputs[0], 2)
        width = self.units * (1 + self.bidirectional)
        return (inputs[0][0], width) if self.return_sequences else (width,)

    def kernel_weights(self, shape: Shape, output: Shape) -> int:
        return self.gates * output[-1] * (shape[-1] + self.units)

    def parameters(self, shape: Shape, output: Shape) -> int:
        biases = self.use_bias * self.gates * self.biases_per_gate * output[-1]
        return self.kernel_weights(shape, output) + biases

    def flops(self, shape: Shape, output: Shape) -> int:
        return 2 * self.kernel_weights(shape, output) * shape[0]

    def summary(self) -> str:
        return joined(
            count(self.units, "unit"),
            "both ways" if self.bidirectional else "",
            "every step" if self.return_sequences else "",
        )

    def calls(self) -> list[Call]:
        calls = super().calls()
        return [Call("layers.Bidirectional", tuple(calls))] if self.bidirectional else calls


class LSTM(Recurrent):
    """Reads a series step by step, with gates that choose what to remember for long."""

    title = "LSTM"
    gates = 4


class GRU(Recurrent):
    """Reads a series step by step, like LSTM with fewer weights."""

    title = "GRU"
    gates = 3
    biases_per_gate = 2


class SimpleRNN(Recurrent):
    """Reads a series step by step, feeding its output back in. It soon forgets."""

    title = "SimpleRNN"
    gates = 1
