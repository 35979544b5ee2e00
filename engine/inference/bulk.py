"""Predictions for images, strokes and tables, a piece at a time so that memory stays flat."""

import csv
import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.base.progress import Progress
from engine.base.spreadsheet import as_cell
from engine.base.storage import replacing
from engine.data.decoding import image_files
from engine.data.decoding.images import Picture, is_image
from engine.data.decoding.strokes import is_strokes, read_drawings
from engine.inference import tables, writing
from engine.inference.model import Answered, Model
from engine.kinds import kind_of
from engine.tasks.base import Prediction

PICTURES_AT_ONCE = 64
SMALL = 200_000


def predict(model: Model, inputs: list[Path], progress: Progress) -> Iterator[Answered]:
    if missing := next((path for path in inputs if not path.exists()), None):
        raise InputError(f"There is nothing at {missing}.")
    done = 0
    for form, paths in groupby(inputs, _form):
        if form == "rows":
            answers: Iterable[Answered] = (
                each for path in paths for each in _predict_table(model, path)
            )
        elif not kind_of(model.interface).takes_pictures:
            raise InputError(f"This model takes a table, and {next(paths).name} is none.")
        elif form == "strokes":
            answers = (each for path in paths for each in _predict_drawings(model, path))
        else:
            pictures = (each for path in paths for each in _pictures(path, len(inputs) == 1))
            answers = _predict_pictures(model, pictures)
        for done, answered in enumerate(answers, done + 1):  # noqa: B020
            progress(f"Predicted {done:,}", 0)
            yield answered


def write_csv(answers: Iterable[Answered], model: Model, path: Path) -> Iterator[Answered]:
    """Passes the answers on as it writes them. The file appears only when all are written."""
    added = model.task.headings() | {"error": "error"}
    if kind_of(model.interface).has_columns or model.task.in_time:
        added["note"] = "note"
    # With the mark of UTF-8, which Excel needs to show accents.
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8-sig") as file:
        writer, given = csv.writer(file), None
        for answered in answers:
            if given is None:
                given = answered.given
                own = [f"predicted_{name}" if name in given else name for name in added.values()]
                writer.writerow(map(as_cell, [*given, *own]))
            if answered.given.keys() != given.keys():
                raise InputError(
                    "The inputs have different columns. Give each an output of its own."
                )
            values = [*map(answered.given.get, given), *map(answered.prediction.get, added)]
            writer.writerow(map(as_cell, values))
            yield answered


def _form(path: Path) -> str:
    if is_image(path.name) or image_files.is_collection(path):
        return "pictures"
    return "strokes" if is_strokes(path.name) else "rows"


def _predict_table(model: Model, path: Path) -> Iterator[Answered]:

    if path.suffix.lower() == ".npz":
        return tables.predict_arrays(model, path)
    if (
        not kind_of(model.interface).takes_pictures
        or model.interface.source_schema.main.form == "pixels"
    ):
        return tables.predict_table(model, path)
    rows, pictures = tables.listed_images(path, model.interface)
    answers = _predict_pictures(model, iter(pictures))
    return (each._replace(given=row) for each, row in zip(answers, rows, strict=True))


def _predict_drawings(model: Model, path: Path) -> Iterator[Answered]:
    for number, drawing in enumerate(read_drawings(path), 1):
        yield Answered(
            {"file": f"{path.name}:{number}"}, writing.joined(writing.read(model, drawing.strokes))
        )


def _pictures(path: Path, alone: bool) -> Iterator[Picture]:
    """Among several inputs, a name includes its folder, since two may hold the same names."""
    if is_image(path.name) and not path.is_dir():
        yield image_files.file_picture(path, str(path))
    else:
        found = False
        for _, picture, _ in image_files.find(path):
            found = True
            yield picture if alone else replace(picture, name=str(path / picture.name))
        if not found:
            raise InputError(f"There are no images in {path.name}.")


def _predict_pictures(model: Model, pictures: Iterator[Picture]) -> Iterator[Answered]:
    cores = os.cpu_count() or 1
    # Decoding a tiny image is mostly Python, so threads that do it at once only slow each other.
    turns = threading.Lock() if model.interface.main.drawn else nullcontext()
    batches = iter(lambda: list(islice(pictures, PICTURES_AT_ONCE)), [])
    with ThreadPoolExecutor(cores) as pool:
        while several := list(islice(batches, 16 * cores)):
            for answers in pool.map(partial(_predict_batch, model, turns), several):
                yield from answers


def _predict_batch(
    model: Model, turns: AbstractContextManager[object], pictures: list[Picture]
) -> list[Answered]:
    """Small images of one size go through together, and a large one as soon as it is decoded."""
    predictions: dict[int, Prediction] = {}
    small: dict[tuple[int, ...], dict[int, np.ndarray]] = defaultdict(dict)
    with turns:
        for index, picture in enumerate(pictures):
            try:
                pixels = picture.decode(max(model.interface.shape))
            except InputError as error:
                predictions[index] = model.failure(f"{picture.name} cannot be read: {error}.")
                continue
            if pixels.size > SMALL:
                predictions[index] = model.predict({"image": pixels[None]})[0]
            else:
                small[pixels.shape][index] = pixels
    for alike in small.values():
        predictions |= zip(
            alike, model.predict({"image": np.stack([*alike.values()])}), strict=True
        )
    return [Answered({"file": each.name}, predictions[i]) for i, each in enumerate(pictures)]
