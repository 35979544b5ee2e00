"""From a series in the user's units to one with no missing values, at a standard scale."""

import numpy as np

from engine.data.preparation import Preparation
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.tensor_names import FEATURES, PACKED


def prepare_series(training: np.ndarray, scale: bool, names: tuple[str, ...]) -> Preparation:
    shape = training.shape[1:]
    channels = np.ma.masked_invalid(training.reshape(-1, shape[-1]).astype(float))
    typical = channels.mean(0).filled(0).astype(np.float32)
    deviation = channels.std(0).filled(0).astype(np.float32)
    mean = typical if scale else np.zeros_like(typical)
    deviation = np.where(scale & (deviation > 0), deviation, np.float32(1))
    g = Builder("prepare")
    series = g.input("series", np.float32, ["batch", *shape])
    filled = g.Where(g.Or(g.IsNaN(series), g.IsInf(series)), typical, series)
    scaled = g.Div(g.Sub(filled, mean), deviation)
    for name in (PACKED, FEATURES):
        g.output(name, scaled, np.float32, ["batch", *shape])
    means, deviations = tuple(mean.tolist()), tuple(deviation.tolist())
    features = tuple(zip(names, means, deviations, strict=True))
    return Preparation(g.model(), shape, mean=means, deviation=deviations, features=features)
