"""Series as samples."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.data.preparation import Preparation
from engine.data.preparation.series import prepare_series
from engine.data.samples import in_chunks, pack
from engine.onnx_tools.runner import Feed


@dataclass
class SeriesInputs:
    values: np.ndarray
    """[samples, steps, channels]"""
    scale: bool

    def raw(self, rows: np.ndarray) -> Iterator[Feed]:
        for chunk in in_chunks(rows, self.values[0].size):
            yield {"series": self.values[chunk].astype(np.float32)}

    def shape(self, rows: np.ndarray) -> tuple[int, ...]:
        return self.values.shape[1:]

    def fit(self, rows: np.ndarray) -> Preparation:

        every = len(rows) * self.values[0].size // 20_000_000 + 1
        return prepare_series(self.values[rows[::every]], self.scale)

    def packed(self, preparation: Preparation) -> np.ndarray:
        return pack(preparation, self.raw(np.arange(len(self.values))))

    def take(self, rows: np.ndarray) -> "SeriesInputs":
        return SeriesInputs(self.values[rows], self.scale)

    def fingerprints(self) -> np.ndarray:
        hashes = (hashlib.sha1(each.tobytes()).digest()[:8] for each in self.values)
        return np.frombuffer(b"".join(hashes), np.uint64)
