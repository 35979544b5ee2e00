"""The out-of-distribution score: the Mahalanobis distance to the nearest class, inside the network.

A view of a sample is modelled as one Gaussian per class, with a shared covariance in its main
directions and an even spread in the rest. Views of layout say where a few layers are active. Views
of texture ignore the place: they say how active each channel is, which early channels are active
together, and which tones lie side by side in an image. Each kind catches what the other misses, so
each has a limit of its own, set on validation data.
"""

from __future__ import annotations

from math import prod

import numpy as np

from engine.base.lazy import extmath, onnx
from engine.layers import Family, Flatten, Shape
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.runner import Feed
from engine.onnx_tools.tensor_names import FEATURES, PACKED, layer_output
from engine.project.graph import Graph
from engine.project.schema import INPUT

DIRECTIONS = 64
WIDEST = 1024
PAIRED = 24
TONES, STEPS = 4, (2, 4, 7)
REJECTED = 0.0075
"""The share of validation samples that each limit calls unfamiliar."""
OOD_SCORE = "familiar/strangeness"
TEXTURE, PAIRS, NEIGHBOURS = "view/texture", "view/pairs", "view/neighbours"


def views(graph: Graph) -> onnx.ModelProto:
    """Of the input, of the first two pools, and of what the last layer is given."""
    last = graph.tail[0].inputs[0]
    while (step := graph.steps.get(last)) and (
        step.layer.family is Family.REGULARISE or isinstance(step.layer, Flatten)
    ):
        last = step.inputs[0]
    pools = [step.id for step in graph.path if step.layer.family is Family.POOLING]
    is_table = len(graph.shapes[INPUT]) == 1
    g, textures = Builder("view"), list[str]()
    for number, node_id in enumerate(
        dict.fromkeys(([INPUT] if is_table else []) + [*pools[:2], last])
    ):
        shape, value = (
            graph.shapes[node_id],
            FEATURES if node_id == INPUT else layer_output(node_id),
        )
        if len(shape) > 1:
            if not textures:
                g.output(PAIRS, _pairs(g, value, shape), np.float32, ["batch", "pairs"])
            places = list(range(1, len(shape)))
            sizes = (
                g.ReduceMean(g.Abs(value), places),
                g.Sqrt(g.ReduceMean(g.Mul(value, value), places)),
            )
            textures += [g.Sqrt(g.Flatten(each)) for each in sizes]
            value = _layout(g, value, shape)
        g.output(f"view/{number}", value, np.float32, ["batch", f"width_{number}"])
    if textures:
        g.output(TEXTURE, g.Concat(*textures, axis=1), np.float32, ["batch", "textures"])
    if graph.document.signature.main.pixels and min(graph.shapes[INPUT][:2]) > STEPS[0] + 1:
        g.output(NEIGHBOURS, _co_occurrence(g, graph.shapes[INPUT]), np.float32, ["batch", "tones"])
    return g.model()


def ood_score(training: Feed, classes: np.ndarray) -> onnx.ModelProto:
    """`training` holds the outputs of `views`. Gives a column for each kind of view."""
    g, distances = Builder("familiar"), {}
    for name, values in training.items():
        distances[name] = _distance(
            g, g.input(name, np.float32, ["batch", values.shape[1]]), values, classes
        )
    textures = [distances.pop(name) for name in (TEXTURE, PAIRS, NEIGHBOURS) if name in distances]
    columns = [g.Mean(*distances.values())]
    if textures:
        # Each has a long tail of its own, which would rule a plain mean. This is the geometric one.
        columns.append(g.Exp(g.Mean(*(g.Log(g.Max(each, 1e-3)) for each in textures))))
    g.output(OOD_SCORE, g.Concat(*columns, axis=1), np.float32, ["batch", len(columns)])
    return g.model()


def limits(held_out: np.ndarray) -> np.ndarray:
    """Few samples say little about the far tail, so the limits are then given some room."""
    beyond = max(1, int(REJECTED * (len(held_out) + 1)))  # the rank of conformal prediction
    far = np.sort(held_out, axis=0)[-beyond]
    return np.asarray(far * (1 + 12 / len(held_out)))


def verdict(farthest: np.ndarray) -> onnx.ModelProto:
    g = Builder("verdict")
    distances = g.input(OOD_SCORE, np.float32, ["batch", len(farthest)])
    within = g.cast(g.LessOrEqual(distances, farthest.astype(np.float32)))  # NaN is not
    g.output("familiar", g.cast(g.ReduceMin(within, [1], keepdims=0), bool), bool, ["batch"])
    return g.model()


def by_confidence() -> onnx.ModelProto:
    """For a model that is still learning, or whose training data is not at hand."""
    g = Builder("verdict")
    best = g.ReduceMax(g.input("probabilities", np.float32, ["batch", "classes"]), [1], keepdims=0)
    g.output("familiar", g.Greater(best, 0.5), bool, ["batch"])
    return g.model()


def _layout(g: Builder, value: str, shape: Shape) -> str:
    """Pooled to about WIDEST values, and freed of its overall strength."""
    if prod(shape) > WIDEST:
        cells = max(1, int((WIDEST / shape[-1]) ** (1 / (len(shape) - 1))))
        window = [-(-size // cells) for size in shape[:-1]]
        channels_first = g.Transpose(value, perm=[0, len(shape), *range(1, len(shape))])
        value = g.AveragePool(channels_first, kernel_shape=window, strides=window, ceil_mode=1)
    softened = g.Flatten(g.Mul(g.Sign(value), g.Sqrt(g.Abs(value))))
    return g.Div(softened, g.Max(g.ReduceL2(softened, [1]), 1e-12))


def _pairs(g: Builder, value: str, shape: Shape) -> str:
    channels = g.Slice(g.Reshape(value, [-1, prod(shape[:-1]), shape[-1]]), [0], [PAIRED], [2])
    strengths = g.Sqrt(g.Abs(channels))
    return g.Sqrt(g.Flatten(g.MatMul(g.Transpose(strengths, perm=[0, 2, 1]), strengths)))


def _co_occurrence(g: Builder, shape: Shape) -> str:
    """Haralick's grey-level co-occurrence matrices, with soft bins.

    A network need not learn how ink differs from cloth, if it only ever sees ink.
    """
    grey = g.Mul(g.ReduceMean(g.cast(PACKED), [3], keepdims=0), (TONES - 1) / 255)
    # Softened, or a digit in pure black and white would count as another material.
    grey = g.AveragePool(g.Unsqueeze(grey, [1]), kernel_shape=[2, 2])
    sides = [side - 1 for side in shape[:2]]
    tones = g.Sub(g.Reshape(grey, [-1, *sides, 1]), np.arange(TONES, dtype=np.float32))
    bins, matrices = g.Relu(g.Sub(1.0, g.Abs(tones))), []
    for step in (step for step in STEPS if step < min(sides)):
        shares = []
        for axis, (along, across) in enumerate([sides, sides[::-1]], 1):
            kept = along - step
            first, second = (
                g.Reshape(g.Slice(bins, [at], [at + kept], [axis]), [-1, kept * across, TONES])
                for at in (step, 0)
            )
            counts = g.MatMul(g.Transpose(first, perm=[0, 2, 1]), second)
            shares.append(g.Div(counts, float(kept * across)))
        matrices.append(g.Flatten(g.Sum(*shares)))
    return g.Sqrt(g.Concat(*matrices, axis=1))


def _distance(g: Builder, view: str, values: np.ndarray, classes: np.ndarray) -> str:
    """Squared, and divided by what it typically is."""

    size = max(float(np.abs(values).max()), 1.0)  # the squares of huge values would overflow
    mean = (values / size).mean(0)
    centred = values / size - mean
    number = max(1, min(DIRECTIONS, len(values) // 8, values.shape[1]))
    directions = np.asarray(
        extmath.randomized_svd(centred, number, n_iter=2, random_state=0)[2].T, np.float32
    )
    inside = centred @ directions
    present, member_of = np.unique(classes, return_inverse=True)
    centres = np.stack([inside[classes == each].mean(0) for each in present])
    floor = 3e-3 * float(np.square(centred).sum(1).mean()) + 1e-12
    spreads, axes = np.linalg.eigh(
        np.atleast_2d(np.cov((inside - centres[member_of]).T, bias=True))
    )
    whiten = (axes / np.sqrt(np.maximum(spreads, 0) * number + floor)).astype(np.float32)
    outside = float(np.square(centred - inside @ directions.T).sum(1).mean()) + floor

    shifted = g.Sub(g.Div(view, size), mean)
    projected = g.MatMul(shifted, directions)
    gaps = g.Sub(g.Unsqueeze(g.MatMul(projected, whiten), [1]), centres @ whiten)
    nearest = g.ReduceMin(g.ReduceSumSquare(gaps, [2], keepdims=0), [1])
    rest = g.Sub(*(g.ReduceSumSquare(each, [1]) for each in (shifted, projected)))
    return g.Mean(nearest, g.Div(rest, outside))
