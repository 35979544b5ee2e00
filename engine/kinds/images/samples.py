"""Images as samples: decoded and prepared once, on all cores, into the cache."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from math import prod
from pathlib import Path

import numpy as np

from engine.base.errors import InputError, UnlabelledError
from engine.base.progress import Progress
from engine.base.storage import replacing, write_file
from engine.data import cache, labels
from engine.data.decoding.image_files import ABSENT
from engine.data.decoding.images import SMALLEST_DRAFT, Picture
from engine.data.interface import Interface, Port
from engine.data.keys import ContentKeys
from engine.data.preparation import Preparation
from engine.data.samples import Inputs, Samples, in_chunks
from engine.data.summary import Finding
from engine.kinds.images.preparation import prepare_images
from engine.layers.base import count
from engine.layers.fields import per_axis
from engine.onnx_tools.runner import Feed, run
from engine.onnx_tools.tensor_names import PACKED
from engine.project.data import DRAWING_SIDE, PHOTO_SIDE, Data
from engine.project.schema import Schema
from engine.tasks import TASKS

IMAGE_PORT = Port(name="image", input="image", type="image", dtype="uint8")
NO_LABELS = (
    "The images have no classes. Sort them into a folder for each class, or put a CSV of their "
    "names and labels in their folder, and unpack it if it is a zip."
)


@dataclass
class ImageSet:
    """What a source of images finds, before any is prepared."""

    images: np.ndarray | Sequence[Picture]
    labels: np.ndarray | None
    """Text, or numbers where the task may be regression."""
    given: np.ndarray
    identity: object
    """Changes when an image does."""
    names: tuple[str, ...] = ()
    """Class names for the labels 0, 1, 2, …"""
    groups: np.ndarray | None = None
    drawn: bool | None = None
    findings: list[Finding] = field(default_factory=list)

    def pictures(self) -> Sequence[Picture]:
        if isinstance(self.images, np.ndarray):
            return [Picture("", partial(_as_is, image)) for image in self.images]
        return self.images


def left_out(number: int, why: str, example: str = "") -> list[Finding]:
    such = f", such as {example}" if example else ""
    message = f"Left out {count(number, 'image')} {why}{such}."
    return [Finding(kind="no_target", message=message)] if number else []


def _as_is(image: np.ndarray, side: int) -> np.ndarray:
    return image


@dataclass
class ImageInputs(Inputs):
    images: np.ndarray | Sequence[Picture]
    kept: np.ndarray
    preparation: Preparation
    file: Path | None
    hashes: np.ndarray
    places: np.ndarray | None = None
    """Of its images in the file, if it has only some of them."""

    def raw(self, rows: np.ndarray) -> Iterator[Feed]:
        for _, pixels in _decoded(self.images, self.kept[rows], max(self.preparation.shape)):
            if isinstance(pixels, str):
                raise InputError(f"An image could be read before, but no longer: {pixels}.")
            yield {"image": pixels}

    def in_memory(self) -> "ImageInputs":
        """The prepared pixels alone, with no need of any file."""
        pixels = np.array(self.packed(self.preparation))
        return ImageInputs(pixels, np.arange(len(pixels)), self.preparation, None, self.hashes)

    def are_photos(self) -> bool:
        first = next(self.raw(np.zeros(1, int)))["image"]
        return not isinstance(self.images, np.ndarray) and max(first.shape[1:3]) > 96

    def shape(self, rows: np.ndarray) -> tuple[int, ...]:
        return self.preparation.shape

    def fit(self, rows: np.ndarray) -> Preparation:
        return self.preparation

    def packed(self, preparation: Preparation) -> np.ndarray:
        if self.file is None:
            return np.asarray(self.images)
        every = np.memmap(self.file, np.uint8, "r").reshape(-1, *preparation.shape)
        return every if self.places is None else np.asarray(every[self.places])

    def take(self, rows: np.ndarray) -> "ImageInputs":
        places = rows if self.places is None else self.places[rows]
        return replace(self, kept=self.kept[rows], hashes=self.hashes[rows], places=places)

    def fingerprints(self) -> np.ndarray:
        return self.hashes


def image_samples(found: ImageSet, schema: Schema, data: Data, progress: Progress) -> Samples:
    task = TASKS[schema.task_name]
    if found.labels is None and not task.reconstructs:
        raise UnlabelledError(NO_LABELS)
    if not schema.main.fit:  # for a table, it is known only now which images there are
        shape, fit = look(found, data)
        schema = schema.with_main(shape=schema.main.shape or shape, fit=fit)
    shape, fit = schema.main.shape, schema.main.fit
    preparation = prepare_images(shape, fit, data.scale)
    file = cache.entry(found.identity, prepare_images(shape, fit, True).model.SerializeToString())
    if not all(file.with_suffix(suffix).exists() for suffix in (".pixels", ".hashes.npy", ".json")):
        _fill_cache(found.images, preparation, file, progress)
    cache.trim(keep=file)
    unreadable = json.loads(file.with_suffix(".json").read_text())
    kept = np.setdiff1d(np.arange(len(found.images)), [*map(int, unreadable)])
    reasons = list(unreadable.values())
    if not len(kept):
        raise InputError(f"No image can be read. The first is {reasons[0]}.")
    interface = Interface.of(schema, shape, [IMAGE_PORT], pixels=True, drawn=fit == "ink")
    fingerprints, keys = np.load(file.with_suffix(".hashes.npy"))
    inputs = ImageInputs(found.images, kept, preparation, file, fingerprints)
    samples = Samples(
        inputs, interface, found.given[kept], known_by=ContentKeys(keys, fingerprints)
    )
    samples.groups = None if found.groups is None else found.groups[kept]
    if found.labels is not None:
        values, as_text = found.labels[kept], task.target_type == "category" and not found.names
        samples.label(labels.as_texts(values) if as_text else values, found.names)
    samples.findings += [*found.findings, *_skipped(reasons)]
    return samples


def _skipped(reasons: list[str]) -> Iterator[Finding]:
    absent = f" ({ABSENT})"
    missing = [each.removesuffix(absent) for each in reasons if each.endswith(absent)]
    damaged = [each for each in reasons if not each.endswith(absent)]
    for files, noun in ((missing, "missing photo"), (damaged, "unreadable file")):
        if files:
            listed = "; ".join(files[:20]) + ("; …" if len(files) > 20 else "")
            message = f"Skipped {count(len(files), noun)}: {listed}."
            yield Finding(kind="unreadable", message=message)


def look(found: ImageSet, data: Data) -> tuple[tuple[int, ...], str]:
    """Settles every Auto, from a few images spread over the set."""
    spread = np.arange(len(found.images))[:: len(found.images) // 16 + 1]
    batches = (pixels for _, pixels in _decoded(found.images, spread, PHOTO_SIDE))
    few = [image for batch in batches if not isinstance(batch, str) for image in batch]
    sizes = {image.shape[:2] for image in few}
    small = (
        len(sizes) == 1
        and max(*sizes) <= 96
        and (isinstance(found.images, np.ndarray) or not found.drawn)
    )
    fit = data.images.fit
    if fit == "auto":
        drawn = _is_handwriting(few, found.labels) if found.drawn is None else found.drawn
        fit = "ink" if drawn else "stretch" if small else "crop"
    usual = sizes.pop() if small else DRAWING_SIDE if fit == "ink" else PHOTO_SIDE
    coloured = fit != "ink" and any(
        np.ptp(image[..., :3], axis=2).any() for image in few if image.shape[2] > 2
    )
    channels = {"grey": 1, "colour": 3, "auto": 3 if coloured else 1}[data.images.colour]
    return (*per_axis(data.images.size or usual, 2), channels), fit


def _is_handwriting(images: list[np.ndarray], values: np.ndarray | None) -> bool:
    """Classes named by one character, and a little ink on plain paper."""
    if values is None or not images or any(len(text) > 1 for text in set(labels.as_texts(values))):
        return False
    greys = [image[..., :3].mean(2) for image in images]
    marked = [np.abs(grey - np.median(grey)) > 0.2 * np.ptp(grey) for grey in greys]
    rims = [np.concatenate([each[0], each[-1], each[:, 0], each[:, -1]]).mean() for each in marked]
    return bool(np.median([each.mean() for each in marked]) < 0.25 and np.mean(rims) < 0.02)


def _decoded(
    images: np.ndarray | Sequence[Picture], rows: np.ndarray, side: int
) -> Iterator[tuple[int, np.ndarray | str]]:
    """Batches of pixels, or why an image is unreadable, each with its first row."""
    if isinstance(images, np.ndarray):
        yield from ((int(chunk[0]), images[chunk]) for chunk in in_chunks(rows, images[0].size))
        return
    for row in rows.tolist():
        try:
            yield row, images[row].decode(side)[None]
        except InputError as error:
            yield row, f"{images[row].name} ({error})"


def _fill_cache(
    images: np.ndarray | Sequence[Picture], preparation: Preparation, file: Path, progress: Progress
) -> None:
    needed = len(images) * prod(preparation.shape)
    if needed > shutil.disk_usage(file.parent).free:
        raise InputError(
            f"At this size the images need {needed / 1e9:.0f} GB, more than the disk has free."
        )
    runner = preparation.packer(threads=1)
    unreadable: dict[int, str] = {}

    def prepare(rows: np.ndarray) -> tuple[bytes, bytes]:
        packed, hashes = [], []
        for row, pixels in _decoded(images, rows, max(preparation.shape)):
            if isinstance(pixels, str):
                unreadable[row] = pixels
                continue
            packed.append(run(runner, {"image": pixels})[PACKED].tobytes())
            for image in pixels:
                fingerprint = hashlib.sha1(image.tobytes()).digest()[:8]
                # A large photo's pixels depend on the size that it is decoded for.
                file_key = images[row].key if isinstance(images, Sequence) else None
                is_large = min(image.shape[:2]) >= SMALLEST_DRAFT
                hashes += [fingerprint, file_key() if file_key and is_large else fingerprint]
        return b"".join(packed), b"".join(hashes)

    size = 512 if isinstance(images, np.ndarray) else 8
    chunks = np.array_split(np.arange(len(images)), range(size, len(images), size))
    hashes = bytearray()
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        with replacing(file, keeps_other=True) as scratch, scratch.open("wb") as output:
            for done, (packed, more) in enumerate(pool.map(prepare, chunks), 1):
                output.write(packed)
                hashes += more
                progress("Preparing images", done / len(chunks))
    finally:
        pool.shutdown(cancel_futures=True)
    with replacing(file.with_suffix(".hashes.npy")) as scratch:
        np.save(scratch, np.frombuffer(hashes, np.uint64).reshape(-1, 2).T.copy())
    write_file(file.with_suffix(".json"), json.dumps(dict(sorted(unreadable.items()))))
