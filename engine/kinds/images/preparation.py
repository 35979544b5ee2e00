"""From an image of any size, with one to four channels, to what the network sees."""

import numpy as np

from engine.data.preparation import Preparation
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.tensor_names import FEATURES, PACKED

LUMA = [0.299, 0.587, 0.114]
FRAME = 1.4
"""MNIST fits each digit into 20 of its 28 pixels."""


def prepare_images(shape: tuple[int, ...], fit: str, scale: bool) -> Preparation:
    g = Builder("prepare")
    image = g.input("image", np.uint8, ["batch", "height", "width", "channels"])
    size, channels = list(shape[:2]), shape[2]
    if fit == "ink":
        pixels = g.Expand(_centred_ink(g, _grey(g, image), size), [1, 1, 1, channels])
    else:
        resized = _resized(g, image, size, fit)
        pixels = _grey(g, resized) if channels == 1 else _colour(g, resized)
    packed = pixels if fit != "ink" and channels == 3 else g.cast(g.Round(pixels), np.uint8)
    factor = 1 / 255 if scale else 1.0
    g.output(PACKED, packed, np.uint8, ["batch", *shape])
    g.output(FEATURES, g.Mul(g.cast(packed), factor), np.float32, ["batch", *shape])
    return Preparation(g.model(), shape, factor, deviation=(1 / factor,))


def _grey(g: Builder, image: str) -> str:
    by_channels = [[0.0] * 4, [1.0, 0, 0, 0], [1.0, 0, 0, 0], [*LUMA, 0], [*LUMA, 0]]
    channels = g.Shape(image, start=3)
    weights = g.Slice(g.Gather(by_channels, channels), [0], channels, [1])
    return g.MatMul(g.cast(image), g.Transpose(weights))


def _colour(g: Builder, image: str) -> str:
    is_colour = g.cast(g.Greater(g.Shape(image, start=3), 2), np.int64)
    return g.Gather(image, g.Mul(is_colour, [0, 1, 2]), axis=3)


def _resized(g: Builder, image: str, size: list[int], fit: str) -> str:
    def rounded(sides: str) -> str:
        return g.cast(g.Max(g.Round(sides), 1.0), np.int64)

    own = g.Shape(image, start=1, end=3)
    ratios = g.Div(g.cast(own), np.array(size, np.float32))
    inner = g.constant(size)
    if fit in ("crop", "sharp_crop"):
        kept = rounded(g.Mul(g.ReduceMin(ratios), np.array(size, np.float32)))
        start = g.Div(g.Sub(own, kept), 2)
        image = g.Slice(image, start, g.Add(start, kept), [1, 2])
    elif fit == "pad":
        inner = rounded(g.Div(g.cast(own), g.ReduceMax(ratios)))
    full = g.Concat(g.Shape(image, end=1), inner, g.Shape(image, start=3), axis=0)
    # Cubic is the nearest that ONNX has to Pillow's Lanczos.
    mode = "cubic" if fit == "sharp_crop" else "linear"
    image = g.Resize(image, "", "", full, mode=mode, antialias=1, exclude_outside=1)
    if fit == "pad":
        spare = g.Sub(size, inner)
        before = g.Div(spare, 2)
        image = g.Pad(image, g.Concat([0], before, [0, 0], g.Sub(spare, before), [0], axis=0))
    return image


def _centred_ink(g: Builder, grey: str, size: list[int]) -> str:
    """MNIST's normalisation: light ink on black, fitted to a frame around its centre of mass."""
    image = g.Squeeze(grey, [3])
    ink = _ink(g, image)
    inked = g.cast(g.Greater(ink, 0.25))
    centres, spans = [], []
    for across in (1, 2):  # summing across the rows leaves x; across the columns, y
        mass = g.ReduceSum(ink, [across], keepdims=0)
        places = g.Sub(g.CumSum(g.Add(g.Mul(mass, 0.0), 1.0), 1), 0.5)
        total = g.Max(g.ReduceSum(mass, [1]), 1e-6)
        centres.append(g.Div(g.ReduceSum(g.Mul(mass, places), [1]), total))
        touched = g.ReduceMax(inked, [across], keepdims=0)
        begun, unfinished = g.CumSum(touched, 1), g.CumSum(touched, 1, reverse=1)
        spans.append(g.ReduceSum(g.Min(begun, unfinished, 1.0), [1]))
    longer = g.Max(*spans, 1.0)
    half = g.Mul(longer, [FRAME / 2 * side / min(size) for side in size[::-1]])
    centre = g.Concat(*centres, axis=1)
    # RoiAlign repeats the edge for a pixel beyond it, so the edge has to be black.
    padded = g.Pad(g.Unsqueeze(ink, [1]), [0, 0, 1, 1, 0, 0, 1, 1])
    frames = g.Add(g.Concat(g.Sub(centre, half), g.Add(centre, half), axis=1), 1.0)
    each = g.Range(0, g.Squeeze(g.Shape(image, end=1)), 1)
    framed = g.RoiAlign(padded, frames, each, output_height=size[0], output_width=size[1])
    # A thin pen fades when it is shrunk, so the brightest pixel is made white again.
    bright = g.Div(framed, g.Max(g.ReduceMax(framed, [2, 3]), 1e-3))
    return g.Reshape(g.Mul(bright, 255.0), [-1, *size, 1])


def _ink(g: Builder, image: str) -> str:
    """0 for paper and 1 for the strongest ink, whichever of the two is lighter."""
    edges = [g.ReduceMean(g.Gather(image, [0, -1], axis=axis), [1, 2]) for axis in (1, 2)]
    paper = g.Mean(*edges)
    above, below = (
        g.Sub(g.ReduceMax(image, [1, 2]), paper),
        g.Sub(paper, g.ReduceMin(image, [1, 2])),
    )
    reach = g.Where(g.Greater(below, above), g.Neg(g.Max(below, 16.0)), g.Max(above, 16.0))
    # Grain and shadows on photographed paper would pull the centre of mass aside.
    return g.Clip(g.Div(g.Sub(g.Div(g.Sub(image, paper), reach), 0.15), 0.85), 0.0, 1.0)
