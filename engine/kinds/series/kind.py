from math import prod
from typing import cast

import numpy as np

from engine.base.progress import Progress
from engine.data.dataset import Dataset
from engine.data.decoding.columns import Column
from engine.data.interface import Interface
from engine.data.samples import FREE, Samples
from engine.data.summary import Summary
from engine.kinds.base import GONE, Fed, Kind, Rows
from engine.kinds.series.samples import SERIES_PORT, SeriesInputs
from engine.kinds.series.suggest import suggested
from engine.kinds.series.windows import window_feed, window_layout, window_samples
from engine.layers import show_shape
from engine.onnx_tools.runner import Feed
from engine.project.data import Data
from engine.project.document import Document
from engine.project.schema import InputSchema, Schema

SERIES_SHOWN = 24


class TimeSeries(Kind):
    name, noun, imported_rank = "series", "sample", 2
    tasks = ("classification", "regression", "forecast", "denoising", "anomaly")

    def claim(self, rows: Rows, each_is: str) -> InputSchema | None:
        if rows.task.in_time:
            return window_layout(rows)
        if each_is != "series":
            return None
        names, channels = tuple(each.name for each in rows.features), rows.channels or 1
        shape = (len(names) // channels, channels)
        return InputSchema(kind=self.name, form="series", columns=names, shape=shape)

    def read_rows(self, rows: Rows, schema: Schema, progress: Progress) -> Samples:
        if schema.main.form == "windows":
            return window_samples(rows, schema)
        values = rows.matrix("a series", blanked=True).reshape(-1, *schema.main.shape)
        return _samples(values, schema, rows.data, rows.given[rows.known]).label(rows.answers)

    def takes(self, model: Interface) -> str:
        return f"series of {show_shape(model.shape)} values"

    def generate(self, schema: Schema, data: Data, size: int) -> Samples:
        values = np.random.default_rng(0).standard_normal((size, *schema.main.shape), np.float32)
        return _samples(values, schema, data, np.full(size, FREE))

    def feed(self, columns: list[Column], model: Interface) -> Fed:
        if model.source_schema.main.form == "windows":
            return window_feed(columns, model)
        values = np.stack([column.numbers for column in columns], axis=1, dtype=np.float32)
        return Fed({"series": values.reshape(-1, *model.shape)})

    def feed_arrays(self, x: np.ndarray, model: Interface, name: str) -> Feed | None:
        fits = x.shape[1:] in (model.shape, (prod(model.shape),))
        return {"series": x.reshape(-1, *model.shape).astype(np.float32)} if fits else None

    def describe(self, dataset: Dataset, summary: Summary) -> Summary:
        values = cast(SeriesInputs, dataset.samples.inputs).values
        rows = np.unique(np.linspace(0, len(values) - 1, SERIES_SHOWN, dtype=int))
        lines = np.nan_to_num(values[rows, :: values.shape[1] // 500 + 1, 0]).tolist()
        return summary.changed(
            series=tuple(zip(dataset.classes[rows].tolist(), lines, strict=True))
        )

    def illustrate(self, samples: Samples, rows: np.ndarray) -> list[str]:
        ends = cast(SeriesInputs, samples.inputs).values[rows, -12:, 0]
        texts = (" ".join(f"{value:.3g}" for value in each) for each in ends)
        return [text if row >= 0 else GONE for row, text in zip(rows, texts, strict=True)]

    def suggest(self, empty: Document, samples: int) -> Document:
        return suggested(empty, samples)

    def port(self, model: Interface) -> tuple[str, str]:
        return "series", f"Floats: {show_shape(model.shape)}, in your own units"

    def snippet(self, model: Interface) -> tuple[list[str], list[str]]:
        layout = model.source_schema.main
        several = layout.form == "windows" and len(layout.columns) > 1
        return [], [
            *([f"# The columns, in this order: {list(layout.columns)!r}"] if several else []),
            f'series = np.zeros({model.shape}, "float32")  # your values, oldest first',
            'inputs = {"series": series[None]}',
        ]


def _samples(values: np.ndarray, schema: Schema, data: Data, given: np.ndarray) -> Samples:
    interface = Interface.of(schema, values.shape[1:], [SERIES_PORT])
    return Samples(SeriesInputs(values, data.scale), interface, given)
