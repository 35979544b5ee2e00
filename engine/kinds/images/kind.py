import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import cast

import numpy as np
from PIL import Image

from engine.base.errors import InputError
from engine.base.progress import Progress, silent
from engine.base.storage import replacing
from engine.data import cache
from engine.data.dataset import Dataset
from engine.data.decoding.arrays import as_pixels, image_shape
from engine.data.decoding.columns import Column, file_column, show
from engine.data.decoding.image_files import file_picture
from engine.data.decoding.image_folders import from_table
from engine.data.decoding.image_lists import NARROW, listed, unlisted
from engine.data.decoding.images import SMALLEST_DRAFT, Picture
from engine.data.decoding.strokes import is_strokes
from engine.data.interface import Interface
from engine.data.samples import FREE, Samples
from engine.data.summary import Finding, Pixels, Summary
from engine.kinds.base import Answered, Fed, InTable, Kind, Predictor, Rows, Source
from engine.kinds.images import augment, predict, suggest
from engine.kinds.images.samples import ImageInputs, ImageSet, image_samples, left_out
from engine.kinds.images.source import ImageSource
from engine.layers.base import Shape, count
from engine.layers.calls import Call
from engine.onnx_tools.runner import Feed
from engine.project.data import BUILT_IN_TITLES, PHOTO_SIDE, Data, ImageReading
from engine.project.document import Document
from engine.project.schema import InputSchema, Schema
from engine.project.signature import Input
from engine.project.training import Augmentation

# It has to give the pixels that decode_image gives.
READ_IMAGE = """\
image = Image.open("image.png")
image.draft(None, ({side}, {side}))  # decodes a large JPEG smaller
image = ImageOps.exif_transpose(image)
if image.mode.startswith(("I", "F")):  # more than 8 bits
    values = np.asarray(image, "float32")
    white = 65535 if image.mode != "F" else 1 if values.max() <= 1 else 255
    image = Image.fromarray(np.rint(values * (255 / white)).clip(0, 255).astype("uint8"))
image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
inputs = {{"image": np.asarray(image.convert("RGB"))[None]}}"""


class Images(Kind):
    name, noun, imported_rank = "images", "image", 3
    tasks = ("classification", "regression", "denoising", "anomaly")
    settings = ("data.images", "training.augmentation")
    takes_folders = True

    def is_own(self, path: Path) -> bool:
        return predict.are_pictures(path) or is_strokes(path.name) or str(path) in BUILT_IN_TITLES

    def predict_files(self, model: Predictor, paths: list[Path], alone: bool) -> Iterator[Answered]:
        return predict.predict_files(model, paths, alone)

    def has_fixed_columns(self, layout: InputSchema) -> bool:
        return layout.form == "pixels"

    def open(self, data: Data, progress: Progress) -> Source | InTable | None:
        return ImageSource.open(data, progress)

    def claim(self, rows: Rows, each_is: str) -> InputSchema | None:
        if rows.task.in_time:
            return None
        if rows.data.table.rows == "auto" and (files := _file_column(rows)):
            return InputSchema(kind=self.name, form="files", columns=(files.name,))
        names = tuple(each.name for each in rows.features)
        return (
            InputSchema(kind=self.name, form="pixels", columns=names)
            if each_is == "pixels"
            else None
        )

    def read_rows(self, rows: Rows, schema: Schema, progress: Progress) -> Samples:
        read = _pixels if schema.main.form == "pixels" else _files
        images, identity, findings = read(rows)
        found = ImageSet(images, rows.answers, rows.given[rows.known], identity, groups=rows.groups)
        found.findings = findings
        return image_samples(found, schema, rows.data, progress)

    def takes(self, model: Interface) -> str:
        return "images"

    def generate(self, schema: Schema, data: Data, size: int) -> Samples:
        shape = (size, *schema.main.shape)
        images = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        found = ImageSet(images, np.arange(size) % 2, np.full(size, FREE), shape)
        return image_samples(found, schema, data, silent)

    def of_an_import(self, shape: Shape) -> tuple[Input, Data]:
        colour = "grey" if shape[2] == 1 else "colour"
        images = ImageReading(size=shape[:2], fit="stretch").changed(colour=colour)
        return Input(kind=self.name, shape=shape, pixels=True), Data(images=images)

    def feed(self, columns: list[Column], model: Interface) -> Fed:
        values = np.stack([column.values for column in columns], axis=1, dtype=np.float32)
        images = np.nan_to_num(values).reshape(len(values), *image_shape(len(columns)) or ())
        return Fed({"image": as_pixels(images, "the table")})

    def feed_arrays(self, x: np.ndarray, model: Interface, name: str) -> Feed | None:
        shape = x.shape[1:] if x.ndim > 2 else image_shape(x.shape[1])
        return {"image": as_pixels(x.reshape(len(x), *shape), name)} if shape else None

    def trials(self, sample: Feed) -> Iterator[Feed]:
        planes = [*map(Image.fromarray, sample["image"][0].transpose(2, 0, 1))]
        for size in [(45, 61), (150, 100)]:
            image = np.stack([np.asarray(each.resize(size)) for each in planes], axis=-1)
            yield {"image": np.stack([image] * 3)}

    def describe(self, dataset: Dataset, summary: Summary) -> Summary:
        inputs = cast(ImageInputs, dataset.samples.inputs)
        assert inputs.file
        with replacing(path := inputs.file.with_suffix(".classes.npy")) as scratch:
            np.save(scratch, dataset.classes)
        pixels = Pixels(
            path=str(inputs.file), shape=(len(dataset.samples), *dataset.signature.shape)
        )
        return summary.changed(pixels=pixels, photos=inputs.are_photos(), targets_path=str(path))

    def illustrate(self, samples: Samples, rows: np.ndarray) -> Pixels:
        images = samples.inputs.packed(samples.inputs.fit(rows))[rows]
        images[rows < 0] = 0
        return Pixels.of(images)

    def suggest(self, empty: Document, samples: int) -> Document:
        return suggest.suggested(empty, samples)

    def suits_pretrained(self, summary: Summary) -> bool:
        signature = summary.signature
        photos = summary.photos and not signature.main.drawn and not signature.task.reconstructs
        return photos and signature.samples <= suggest.SMALL_PHOTO_SET

    def transfer(self, empty: Document, samples: int) -> Document:
        return suggest.with_pretrained(empty, samples)

    def without_pretrained(self, document: Document) -> Document:
        return suggest.resized(document, suggest.PRETRAINED_SIDE, None, PHOTO_SIDE)

    def augment(
        self, packed: np.ndarray, settings: Augmentation, rng: np.random.Generator
    ) -> np.ndarray:
        return augment.augment(packed, settings, rng)

    def augmentation_layers(self, document: Document) -> list[Call]:
        return augment.keras_layers(document)

    def port(self, model: Interface) -> tuple[str, str]:
        return "image", "Bytes: height × width × 1 or 3, at any size"

    def snippet(self, model: Interface) -> tuple[list[str], list[str]]:
        side = max(4 * max(model.shape), SMALLEST_DRAFT)
        return ["from PIL import Image, ImageOps"], [READ_IMAGE.format(side=side)]


def _file_column(rows: Rows) -> Column | None:
    """A wide table is only a list of images if they are there."""
    unused = {name for name, choice in rows.data.columns.items() if choice.used is False}
    others = (each for each in rows.columns.values() if each is not rows.target)
    files = file_column(each for each in others if each.name not in unused)
    if files and len(rows.columns) > NARROW:
        return files if any(listed(rows.paths[0], files.values)) else None
    return files


def _files(rows: Rows) -> tuple[np.ndarray | list[Picture], object, list[Finding]]:
    """The images, what changes when they do, and which others the table passes over."""
    files = rows.features[0] if rows.features else _file_column(rows)
    if files is None:
        raise InputError(f"{rows.paths[0].name} names no images.")
    every = listed(rows.paths[0], files.values)
    names, places = files.values[rows.known], [*compress(every, rows.known)]
    stamps = [cache.stamp(p) if p and p.exists() else n for p, n in zip(places, names, strict=True)]
    others = [each.name for each in unlisted(every)]
    findings = left_out(len(others), f"with no row in {rows.paths[0].name}", *others[:1])
    findings += [*_folders_read(rows.paths[0], places), *_two_labels(rows, names)]
    return [*map(file_picture, places, names)], stamps, findings


def _folders_read(table: Path, places: list[Path | None]) -> Iterator[Finding]:
    folders = sorted({each.parent for each in places if each})
    names = [
        f"{each.name if each == table.parent else from_table(table, each)}/" for each in folders[:5]
    ]
    if names:
        shown = ", ".join(names) + (", …" if folders[5:] else "")
        message = f"The photos that {table.name} names are read from {shown}"
        yield Finding(kind="photo_folders", message=message)


def _two_labels(rows: Rows, names: np.ndarray) -> Iterator[Finding]:
    if not rows.target:
        return
    answers: dict[str, dict[str, None]] = defaultdict(dict)
    for name, value in zip(names, rows.target.values[rows.known], strict=True):
        answers[name][show(rows.target, value)] = None
    if torn := [name for name, own in answers.items() if len(own) > 1]:
        message = (
            f"{rows.paths[0].name} gives {count(len(torn), 'photo')} more than one label, such as "
            f"{torn[0]}: {' and '.join([*answers[torn[0]]][:5])}. Each row counts as a sample, "
            "and a model gives one answer, so keep one row for each photo."
        )
        yield Finding(kind="two_labels", message=message)


def _pixels(rows: Rows) -> tuple[np.ndarray | list[Picture], object, list[Finding]]:
    if (shape := image_shape(len(rows.features))) is None:
        raise InputError(f"{len(rows.features)} columns do not make a square image.")
    values = np.nan_to_num(rows.matrix("pixels", blanked=False)).reshape(-1, *shape)
    # Which rows have a target depends on the settings, so the files alone do not settle them.
    identity = [*map(cache.stamp, rows.paths)], shape, zlib.crc32(values.tobytes())
    return as_pixels(values, rows.paths[0].name), identity, []
