"""What a model takes and what its answers mean. It travels in the ONNX file's metadata."""

from typing import Literal

from engine.project.data import Kind, TableReading, Task
from engine.settings import Settings


class ModelInput(Settings):
    name: str
    """The column's name."""
    input: str
    """The ONNX input's name: the same, unless that is taken."""
    type: Literal["image", "series", "number", "category", "date"]
    dtype: Literal["uint8", "float32", "float64", "object"]
    example: str = ""
    choices: tuple[str, ...] = ()


class Interface(Settings):
    kind: Kind
    task: Task
    shape: tuple[int, ...]
    inputs: tuple[ModelInput, ...]
    labels: tuple[str, ...] = ()
    positive: int = 1
    """Which of two labels the threshold is about."""
    threshold: float | None = None
    drawn: bool = False
    target: str | None = None
    table_columns: tuple[str, ...] = ()
    """All columns of the table that was trained on, to name those of a file without a header."""
    value_columns: tuple[str, ...] = ()
    """The columns that hold a row's pixels or series, or a forecast's channels."""
    date_column: str | None = None
    reading: TableReading = TableReading()
    """Settles what a small file leaves open, such as 01/02/2024."""
