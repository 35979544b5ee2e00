"""Several networks that share their hidden layers, as in TabM (Gorishniy and others, 2025)."""

from pydantic import Field

from engine.layers.base import Family, Layer, Remedy, Shape, ShapeError, count, show_shape
from engine.layers.calls import Call
from engine.layers.dense import HIDDEN_UNITS, Units
from engine.layers.reshape import Flatten


class Ensemble(Layer):
    """Makes several members of one network, each of which weighs the inputs in its own way.

    They share the Dense layers that follow, up to an Ensemble head.
    """

    family = Family.DENSE
    title = "Ensemble"
    members: int = Field(4, ge=1, le=64, description="More answer more steadily, and take longer")

    def output_shape(self, inputs: list[Shape]) -> Shape:
        if len(inputs[0]) > 1:
            remedy = Remedy("Insert Flatten", insert=Flatten())
            raise ShapeError(f"needs a flat input but gets {show_shape(inputs[0])}", remedy)
        return (self.members, *inputs[0])

    def parameters(self, shape: Shape, output: Shape) -> int:
        return self.members * shape[0]

    def summary(self) -> str:
        return count(self.members, "member")

    def calls_on(self, shape: Shape) -> list[Call]:
        start = {"kernel_initializer": Call("initializers.RandomNormal", (), {"stddev": 1.0})}
        return [Call("layers.EinsumDense", ("bi,mi->bmi", (self.members, *shape)), start)]


class EnsembleHead(Units):
    """Gives each member a Dense layer of its own, and averages their answers.

    As the last layer it takes its size from the data, and each member learns from its own loss.
    """

    family = Family.DENSE
    title = "Ensemble head"

    def output_shape(self, inputs: list[Shape]) -> Shape:
        if len(inputs[0]) != 2:
            remedy = Remedy("Insert Ensemble", insert=Ensemble()) if len(inputs[0]) < 2 else None
            raise ShapeError(
                f"needs an ensemble's members but gets {show_shape(inputs[0])}", remedy
            )
        return (self.units or HIDDEN_UNITS,)

    def kernel_weights(self, shape: Shape, output: Shape) -> int:
        return shape[0] * shape[1] * output[0]

    def parameters(self, shape: Shape, output: Shape) -> int:
        each = self.use_bias + (self.activation == "prelu")
        return self.kernel_weights(shape, output) + each * shape[0] * output[0]

    def calls_on(self, shape: Shape) -> list[Call]:
        keywords = {name: value for name, value in self.keywords().items() if name != "use_bias"}
        keywords |= {"bias_axes": "mo"} if self.use_bias else {}
        heads = Call("layers.EinsumDense", ("bmi,mio->bmo", (shape[0], self.units)), keywords)
        return [heads, *self.calls()[1:], Call("layers.GlobalAveragePooling1D")]
