"""A table's rows as samples, for each thing that a row can stand for."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.base.progress import Progress
from engine.data import cache, labels
from engine.data.decoding.arrays import as_pixels, image_shape
from engine.data.decoding.columns import Column
from engine.data.decoding.image_files import file_picture, listed
from engine.data.decoding.images import Picture
from engine.data.images import ImageSet, image_samples
from engine.data.interface import SERIES_INPUT, Interface
from engine.data.records import RecordInputs
from engine.data.samples import Samples
from engine.data.series import SeriesInputs
from engine.project.data import Data, Task


@dataclass(frozen=True)
class Rows:
    """Those that have a target, if there is one."""

    columns: list[Column]
    answers: np.ndarray | None
    given: np.ndarray
    task: Task
    data: Data

    def as_records(self) -> Samples:
        if self.task == "denoising":
            raise InputError("Denoising works on images and series, and these rows are records.")
        records = RecordInputs.of(self.columns, self.data)
        interface = Interface(kind="table", task=self.task, shape=(), inputs=tuple(records.inputs))
        return self._labelled(Samples(records, interface, self.answers, self.given))

    def as_series(self, channels: int) -> Samples:
        values = self._matrix("a series").reshape(len(self.given), -1, channels)
        interface = Interface(
            kind="series",
            task=self.task,
            shape=values.shape[1:],
            inputs=(SERIES_INPUT,),
            value_columns=tuple(column.name for column in self.columns),
        )
        inputs = SeriesInputs(values, self.data.scale)
        return self._labelled(Samples(inputs, interface, self.answers, self.given))

    def as_pixels(self, paths: list[Path], progress: Progress) -> Samples:
        shape, names = image_shape(len(self.columns)), tuple(each.name for each in self.columns)
        if shape is None:
            raise InputError(f"{len(names)} columns do not make a square image.")
        values = np.nan_to_num(self._matrix("pixels")).reshape(-1, *shape)
        identity = (
            [*map(cache.stamp, paths)],
            names,
            zlib.crc32(values.tobytes()),  # which rows have a target depends on the settings
            self.data.table,
            self.data.target,
        )
        samples = self._images(as_pixels(values, paths[0].name), identity, progress)
        samples.interface = samples.interface.changed(value_columns=names)
        return samples

    def as_image_files(self, folder: Path, progress: Progress) -> Samples:
        names = self.columns[0].values
        places = listed(folder, names)
        identity = [place and cache.stamp(place) for place in places]
        return self._images([*map(file_picture, places, names)], identity, progress)

    def _images(
        self, images: np.ndarray | list[Picture], identity: object, progress: Progress
    ) -> Samples:
        found = ImageSet(images, self.answers, self.given, identity)
        return image_samples(found, self.data.changed(task=self.task), progress)

    def _matrix(self, what: str) -> np.ndarray:
        if other := next((each for each in self.columns if each.type != "number"), None):
            raise InputError(
                f"A row of {what} must be all numbers, and the column {other.name} is not."
            )
        return np.stack([each.values for each in self.columns], axis=1, dtype=np.float32)

    def _labelled(self, samples: Samples) -> Samples:
        if (answers := self.answers) is not None and self.task != "regression":
            texts = answers if answers.dtype == object else labels.as_texts(answers)
            samples.targets, samples.original_labels = labels.encode(texts)
        return samples
