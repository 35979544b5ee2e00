"""What a network must fit. It is stored, so that shapes are known without reading data."""

from typing import Annotated, Self

from pydantic import Field

from engine.base.settings import Settings
from engine.layers import Columns
from engine.project.data import Size
from engine.project.schema import INPUT
from engine.tasks import TASKS, Task, TaskName
from engine.tasks.base import DIGITS

NAME = r"^[a-z][a-z0-9_]{0,63}$"


class Input(Settings):
    kind: str
    shape: tuple[Size, ...] = Field(min_length=1, max_length=3)
    pixels: bool = False
    """Its values are bytes, which scaling brings to between 0 and 1."""
    drawn: bool = False
    """It is a drawing, so the pad suits it."""
    columns: Columns | None = None
    """Of a table, as an embedding takes them."""


class HasInputs(Settings):
    inputs: dict[Annotated[str, Field(pattern=NAME)], Input] = Field(
        {INPUT: Input(kind="images", shape=(28, 28, 1), pixels=True)}, min_length=1
    )

    @property
    def main(self) -> Input:
        """The first input: the one that is tried on the pad, and that an autoencoder rebuilds."""
        return next(iter(self.inputs.values()))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.main.shape

    def with_main(self, **values: object) -> Self:
        name = next(iter(self.inputs))
        return self.changed(inputs=self.inputs | {name: self.main.changed(**values)})


class Signature(HasInputs):
    task_name: TaskName = "classification"
    classes: tuple[str, ...] = DIGITS
    samples: int = Field(0, ge=0)

    @property
    def task(self) -> Task:
        return TASKS[self.task_name](self.classes)

    @property
    def outputs(self) -> list[tuple[int, ...]]:
        """The shapes that a network may end in, the usual one first."""
        return self.task.outputs(self.shape)
