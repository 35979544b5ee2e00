"""Predictions for image files, folders, strokes and tables that list images."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.data.decoding import image_files
from engine.data.decoding.image_folders import from_table
from engine.data.decoding.image_lists import image_column
from engine.data.decoding.images import Picture, is_image
from engine.data.decoding.strokes import is_strokes, read_drawings
from engine.data.decoding.tables import read_in_pieces
from engine.kinds.base import Answered, Predictor
from engine.kinds.images import writing
from engine.project.schema import TableReading
from engine.tasks.base import Prediction

PICTURES_AT_ONCE = 64
SMALL = 200_000


def are_pictures(path: Path) -> bool:
    return is_image(path.name) or image_files.is_collection(path)


def predict_files(model: Predictor, paths: list[Path], alone: bool) -> Iterator[Answered]:
    for pictures, group in groupby(paths, are_pictures):
        if pictures:
            yield from _predict_pictures(
                model, (p for path in group for p in _pictures(path, alone))
            )
            continue
        for path in group:
            yield from (_predict_drawings if is_strokes(path.name) else _predict_listed)(
                model, path
            )


def _predict_listed(model: Predictor, path: Path) -> Iterator[Answered]:
    schema = model.interface.source_schema
    [table] = read_in_pieces(path, TableReading(), schema.columns, 2**31, True)
    files = image_column(path, table.frame, expected=schema.main.form == "files")
    if files is None:
        raise InputError(
            f"This model takes images or strokes, and {path.name} names no images that are near it."
        )
    files.require_certain()
    read = [from_table(path, place) if place else "" for place in files.places]
    answers = _predict_pictures(model, map(image_files.file_picture, files.places, files.names))
    heading = "file_read" if "file" in table.frame else "file"
    for answer, row, name, file in zip(answers, table.texts(), files.names, read, strict=True):
        yield Answered(row | {heading: file}, {"id": name, "file": file} | answer.prediction)


def _predict_drawings(model: Predictor, path: Path) -> Iterator[Answered]:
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


def _predict_pictures(model: Predictor, pictures: Iterator[Picture]) -> Iterator[Answered]:
    cores = os.cpu_count() or 1
    # Decoding a tiny image is mostly Python, so threads that do it at once only slow each other.
    turns = threading.Lock() if model.interface.main.drawn else nullcontext()
    batches = iter(lambda: list(islice(pictures, PICTURES_AT_ONCE)), [])
    with ThreadPoolExecutor(cores) as pool:
        while several := list(islice(batches, 16 * cores)):
            for answers in pool.map(partial(_predict_batch, model, turns), several):
                yield from answers


def _predict_batch(
    model: Predictor, turns: AbstractContextManager[object], pictures: list[Picture]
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
