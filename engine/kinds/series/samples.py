"""Series as samples."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.data.interface import Port
from engine.data.preparation import Preparation
from engine.data.samples import Inputs, in_chunks, pack
from engine.kinds.series.preparation import prepare_series
from engine.onnx_tools.runner import Feed

SERIES_PORT = Port(name="series", input="series", type="series", dtype="float32")


@dataclass
class SeriesInputs(Inputs):
    values: np.ndarray
    """[samples, steps, channels]"""
    scale: bool
    names: tuple[str, ...] = ()
    """Of the channels, where they have any."""

    def raw(self, rows: np.ndarray) -> Iterator[Feed]:
        for chunk in in_chunks(rows, self.values[0].size):
            yield {"series": self.values[chunk].astype(np.float32)}

    def shape(self, rows: np.ndarray) -> tuple[int, ...]:
        return self.values.shape[1:]

    def fit(self, rows: np.ndarray) -> Preparation:
        every = len(rows) * self.values[0].size // 20_000_000 + 1
        names = self.names or tuple(map(str, range(self.values.shape[-1])))
        return prepare_series(self.values[rows[::every]], self.scale, names)

    def packed(self, preparation: Preparation) -> np.ndarray:
        return pack(preparation, self.raw(np.arange(len(self.values))))

    def take(self, rows: np.ndarray) -> "SeriesInputs":
        return SeriesInputs(self.values[rows], self.scale, self.names)

    def fingerprints(self) -> np.ndarray:
        hashes = (hashlib.sha1(each.tobytes()).digest()[:8] for each in self.values)
        return np.frombuffer(b"".join(hashes), np.uint64)
