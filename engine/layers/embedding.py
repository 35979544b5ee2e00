from typing import Annotated, Self

from pydantic import Field, PrivateAttr

from engine.base.settings import MORE, Settings
from engine.layers.base import Family, Layer, Shape, ShapeError, count, joined
from engine.layers.calls import Call


class Columns(Settings):
    """A table's row as an embedding takes it: the numbers, their ranks, flags, then indices."""

    numbers: int = Field(0, ge=0)
    flags: int = Field(0, ge=0)
    """Values that go in as they are: that a number is missing, and a date's place in its cycles."""
    categories: tuple[Annotated[int, Field(ge=1)], ...] = ()
    """How many vectors each has. The first is for all values that are rare or unknown."""

    @property
    def width(self) -> int:
        return 2 * self.numbers + self.flags + len(self.categories)


class ColumnEmbedding(Layer):
    """Learns a few values for each category of a table, and a few curves for each number.

    It comes first, and takes the columns as they are instead of one-hot.
    """

    family = Family.DENSE
    title = "Column embedding"

    number_size: int = Field(
        8, ge=0, le=256, description="Curves for each number, beside the number itself"
    )
    category_size: int = Field(8, ge=1, le=256, description="Values for each category")
    bins: Annotated[int, MORE] = Field(
        32, ge=1, le=256, description="Straight pieces in each curve. Fewer are smoother"
    )
    _columns: Columns | None = PrivateAttr(None)

    def on(self, columns: Columns) -> Self:
        fitted = self.model_copy()
        fitted._columns = columns
        return fitted

    @property
    def columns(self) -> Columns:
        if self._columns is None:
            raise ShapeError("must come straight after a table whose target is to be predicted")
        return self._columns

    def output_shape(self, inputs: list[Shape]) -> Shape:
        columns = self.columns
        numbers = columns.numbers * (1 + self.number_size)
        return (numbers + columns.flags + len(columns.categories) * self.category_size,)

    def parameters(self, shape: Shape, output: Shape) -> int:
        return self.flops(shape, output) // 2 + sum(self.columns.categories) * self.category_size

    def flops(self, shape: Shape, output: Shape) -> int:
        return 2 * self.columns.numbers * self.bins * self.number_size

    def summary(self) -> str:
        columns = self._columns or Columns(numbers=1, categories=(1,))
        return joined(
            f"{count(self.number_size, 'curve')} a number" if columns.numbers else "",
            f"{self.category_size} a category" if columns.categories else "",
        )

    def calls(self) -> list[Call]:
        return [Call("embeddings:column_embedding", (), dict(self.columns) | dict(self))]
