"""“Unlike my training data”: how far a sample lies from every class, inside the network.

A view of a sample is modelled as one Gaussian per class, with a shared covariance in its main
directions and an even spread in the rest. Views of layout say where a few layers are active. The
view of texture says how active each channel is, wherever that may be, and the view of pairs says
which early channels are active together. Each kind catches what the others miss, so each has a
limit of its own, set on validation data.
"""

from math import prod

import numpy as np
import onnx

from engine.layers import Family, Flatten, Shape
from engine.onnx_graph import Builder
from engine.onnx_runner import Feed
from engine.project.document import INPUT
from engine.project.graph import Graph
from engine.tensor_names import FEATURES, layer_output

DIRECTIONS = 64
WIDEST = 1024
PAIRED = 24
REJECTED = (0.005, 0.0025, 0.0025)
"""The share of validation samples that the limits of layout, texture and pairs call unfamiliar."""
STRANGENESS = "familiar/strangeness"
TEXTURE, PAIRS = "view/texture", "view/pairs"


def views(graph: Graph) -> onnx.ModelProto:
    """Of the first two pools, and of what the last layer is given."""
    last = graph.tail[0].inputs[0]
    while (step := graph.steps.get(last)) and (
        step.layer.family is Family.REGULARISE or isinstance(step.layer, Flatten)
    ):
        last = step.inputs[0]
    pools = [step.id for step in graph.path if step.layer.family is Family.POOLING]
    is_table = len(graph.shapes[INPUT]) == 1
    g, textures = Builder("view"), list[str]()
    for number, node_id in enumerate(dict.fromkeys([INPUT] * is_table + [*pools[:2], last])):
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
    return g.model()


def strangeness(training: Feed, classes: np.ndarray) -> onnx.ModelProto:
    """`training` holds the outputs of `views`. Gives a column for each kind of view."""
    g, distances = Builder("familiar"), {}
    for name, values in training.items():
        distances[name] = _distance(
            g, g.input(name, np.float32, ["batch", values.shape[1]]), values, classes
        )
    others = [distances.pop(name) for name in (TEXTURE, PAIRS) if name in distances]
    columns = g.Concat(g.Mean(*distances.values()), *others, axis=1)
    g.output(STRANGENESS, columns, np.float32, ["batch", 1 + len(others)])
    return g.model()


def verdict(held_out: np.ndarray) -> onnx.ModelProto:
    """Few samples say little about the far tail, so the limits are then given some room."""
    kinds = zip(held_out.T, REJECTED, strict=False)
    far = [np.quantile(distances, 1 - share, method="higher") for distances, share in kinds]
    limits = np.array(far) * (1 + 12 / len(held_out))
    g = Builder("verdict")
    beyond = g.Sub(
        g.input(STRANGENESS, np.float32, ["batch", len(limits)]), limits.astype(np.float32)
    )
    g.output("familiar", g.LessOrEqual(g.ReduceMax(beyond, [1], keepdims=0), 0.0), bool, ["batch"])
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


def _distance(g: Builder, view: str, values: np.ndarray, classes: np.ndarray) -> str:
    """Squared, and divided by what it typically is."""
    from sklearn.utils.extmath import randomized_svd  # takes a second to import

    mean = values.mean(0)
    centred = values - mean
    number = max(1, min(DIRECTIONS, len(values) // 8, values.shape[1]))
    directions = np.asarray(
        randomized_svd(centred, number, n_iter=2, random_state=0)[2].T, np.float32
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

    shifted = g.Sub(view, mean)
    projected = g.MatMul(shifted, directions)
    gaps = g.Sub(g.Unsqueeze(g.MatMul(projected, whiten), [1]), centres @ whiten)
    nearest = g.ReduceMin(g.ReduceSumSquare(gaps, [2], keepdims=0), [1])
    rest = g.Sub(*(g.ReduceSumSquare(each, [1]) for each in (shifted, projected)))
    return g.Mean(nearest, g.Div(rest, outside))
