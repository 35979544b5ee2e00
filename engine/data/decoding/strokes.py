"""Pen strokes, from the pad or from a file, as ink."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from PIL import Image, ImageDraw
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from engine.base.errors import InputError, explain
from engine.base.storage import write_file

SIDE = 96
MARGIN = 12
PEN = 0.13
"""The pen's width as a share of the drawing, near that of MNIST's digits."""
LONGEST_LINE = 2_000_000
MOST_DRAWINGS = 2_000_000
Coordinate = Annotated[float, Field(ge=-1e12, le=1e12)]
Stroke = Sequence[tuple[Coordinate, Coordinate]]


class Drawing(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    label: str | None = None
    writer: str | None = None
    strokes: list[Stroke]


def is_strokes(name: str) -> bool:
    return name.lower().endswith((".jsonl", ".jsonl.gz"))


def read_drawings(path: Path) -> Iterator[Drawing]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    number = 0
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
                if number > MOST_DRAWINGS or len(line) == LONGEST_LINE:
                    raise InputError(f"{path.name} has over 2 million lines, or a line over 2 MB.")
                if line.strip():
                    yield Drawing.model_validate_json(line)
    except ValidationError as error:
        raise InputError(
            f"Line {number} of {path.name} is no drawing ({explain(error)})."
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} is damaged ({error}).") from error


def render(strokes: Sequence[Stroke], pen: float = PEN) -> np.ndarray:
    """White ink on black, [SIDE, SIDE, 1]. The pen scales with the drawing, so size is no matter."""
    image = Image.new("L", (SIDE, SIDE))
    lines = [np.array(stroke, float) for stroke in strokes if len(stroke)]
    if lines:
        points = np.concatenate(lines)
        low, high = points.min(0), points.max(0)
        inner = SIDE - 2 * MARGIN
        scale = inner / ((high - low).max() or 1)
        canvas, radius = ImageDraw.Draw(image), pen * inner / 2
        for line in lines:
            placed = ((line - (low + high) / 2) * scale + SIDE / 2).tolist()
            canvas.line([value for point in placed for value in point], 255, round(2 * radius))
            for point in placed:
                canvas.circle(point, radius - 0.5, 255)
    return np.asarray(image)[:, :, None]


def append_drawing(path: Path, drawing: Drawing) -> None:
    earlier = path.read_bytes().rstrip() + b"\n" if path.exists() else b""
    write_file(path, earlier + drawing.model_dump_json(exclude_none=True).encode() + b"\n")
