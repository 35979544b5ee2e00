"""“Unlike my training data”: how far a sample lies from every class, inside the network.

Each of a few layers' outputs is modelled as one Gaussian per class, with a shared covariance in
its main directions and an even spread in the rest. A sample's strangeness is its distance from the
nearest class, averaged over those layers. The limit is set on validation data.
"""

from math import prod

import numpy as np
import onnx

from engine.layers import Family
from engine.onnx_graph import Builder
from engine.onnx_runner import Feed
from engine.project.document import INPUT
from engine.project.graph import Graph
from engine.tensor_names import FEATURES, layer_output

DIRECTIONS = 48
WIDEST = 1024
REJECTED = 0.005
"""The share of validation samples that the limit calls unfamiliar."""
STRANGENESS = "familiar/strangeness"


def views(graph: Graph) -> onnx.ModelProto:
    """The layers that are looked at, each pooled to at most about WIDEST values."""
    last = graph.tail[0].inputs[0]
    while (step := graph.steps.get(last)) and (
        step.layer.family is Family.REGULARISE or step.layer.kind == "Flatten"
    ):
        last = step.inputs[0]
    pooled = [step.id for step in graph.path if step.layer.family is Family.POOLING]
    g = Builder("view")
    for number, node_id in enumerate(dict.fromkeys([*pooled[:2], last])):
        shape = graph.shapes[node_id]
        value = FEATURES if node_id == INPUT else layer_output(node_id)
        if len(shape) > 1 and prod(shape) > WIDEST:
            cells = max(1, int((WIDEST / shape[-1]) ** (1 / (len(shape) - 1))))
            window = [-(-size // cells) for size in shape[:-1]]
            channels_first = g.Transpose(value, perm=[0, len(shape), *range(1, len(shape))])
            value = g.AveragePool(channels_first, kernel_shape=window, strides=window, ceil_mode=1)
        g.output(f"view/{number}", g.Flatten(value), np.float32, ["batch", f"width_{number}"])
    return g.model()


def strangeness(training: Feed, classes: np.ndarray) -> onnx.ModelProto:
    """`training` holds the outputs of `views`."""
    g = Builder("familiar")
    distances = []
    for name, values in training.items():
        view = g.input(name, np.float32, ["batch", values.shape[1]])
        distances.append(_distance(g, view, values, classes))
    g.output(STRANGENESS, g.Mean(*distances), np.float32, ["batch"])
    return g.model()


def verdict(held_out: np.ndarray) -> onnx.ModelProto:
    """Few samples say little about the far tail, so the limit is then given some room."""
    limit = np.quantile(held_out, 1 - REJECTED, method="higher") * (1 + 10 / len(held_out))
    g = Builder("verdict")
    familiar = g.LessOrEqual(g.input(STRANGENESS, np.float32, ["batch"]), float(limit))
    g.output("familiar", familiar, bool, ["batch"])
    return g.model()


def by_confidence() -> onnx.ModelProto:
    """For a model that is still learning, or whose training data is not at hand."""
    g = Builder("verdict")
    best = g.ReduceMax(g.input("probabilities", np.float32, ["batch", "classes"]), [1], keepdims=0)
    g.output("familiar", g.Greater(best, 0.5), bool, ["batch"])
    return g.model()


def _distance(g: Builder, view: str, values: np.ndarray, classes: np.ndarray) -> str:
    """Squared, and divided by what it typically is."""
    mean = values.mean(0)
    centred = values - mean
    directions = _main_directions(
        centred, max(1, min(DIRECTIONS, len(values) // 8, values.shape[1]))
    )
    inside = centred @ directions
    present, member_of = np.unique(classes, return_inverse=True)
    centres = np.stack([inside[classes == each].mean(0) for each in present])
    floor = 1e-3 * float(np.square(centred).sum(1).mean()) + 1e-12
    spreads, axes = np.linalg.eigh(
        np.atleast_2d(np.cov((inside - centres[member_of]).T, bias=True))
    )
    whiten = (axes / np.sqrt((np.maximum(spreads, 0) + floor / len(axes)) * len(axes))).astype(
        np.float32
    )
    outside = float(np.square(centred - inside @ directions.T).sum(1).mean()) + floor

    shifted = g.Sub(view, mean)
    projected = g.MatMul(shifted, directions)
    gaps = g.Sub(g.Unsqueeze(g.MatMul(projected, whiten), [1]), centres @ whiten)
    nearest = g.ReduceMin(g.ReduceSumSquare(gaps, [2], keepdims=0), [1], keepdims=0)
    rest = g.Sub(*(g.ReduceSumSquare(each, [1], keepdims=0) for each in (shifted, projected)))
    return g.Mean(nearest, g.Div(rest, outside))


def _main_directions(centred: np.ndarray, number: int) -> np.ndarray:
    from sklearn.utils.extmath import randomized_svd  # takes a second to import

    return np.asarray(randomized_svd(centred, number, n_iter=2, random_state=0)[2].T, np.float32)
