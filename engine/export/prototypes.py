"""How far a photo lies from the training photos, by a pretrained network's features.

Such features spread over far more directions than a few hundred photos can show, so a Gaussian
fits them badly. The cosine distance to the nearest neighbour does well, and that to the nearest
k-means centre does as well. Each centre is the mean of several photos and no photo is in two, so no
sum or difference of centres gives one photo's features away.
"""

from __future__ import annotations

import numpy as np

from engine.base.lazy import cluster, onnx
from engine.export.familiarity import OOD_SCORE
from engine.layers import Pretrained
from engine.onnx_tools.builder import Builder
from engine.onnx_tools.runner import Feed
from engine.onnx_tools.tensor_names import layer_output
from engine.project.graph import Step

VIEW = "view/features"
PHOTOS_EACH = 3
MOST = 256
FOLDS = 10
REJECTED, MOST_REJECTED = 0.02, 0.05
OTHER_SUBJECTS = {"efficientnet_b0": 0.705, "resnet18": 0.34}
"""Nearly all photos of other subjects lie beyond this distance, whatever the own subject is."""
SMALLEST_SIDE = 192
"""That was measured at 224 pixels, and does not hold for much smaller images."""
WORTH = 100
"""As how many of the user's photos it counts."""


def view(base: Step) -> onnx.ModelProto:
    """The pretrained network's features, at unit length."""
    g, features = Builder("view"), layer_output(base.id)
    unit = g.Div(features, g.Max(g.ReduceL2(features, [1]), 1e-12))
    g.output(VIEW, unit, np.float32, ["batch", *base.shape])
    return g.model()


def ood_score(training: Feed, classes: np.ndarray) -> onnx.ModelProto:
    """`training` holds the output of `view`."""
    g, features = Builder("familiar"), training[VIEW]
    given = g.input(VIEW, np.float32, ["batch", features.shape[1]])
    centres = g.cast(g.constant(_centres(features, classes).T.astype(np.float16)))
    nearest = g.ReduceMax(g.MatMul(given, centres), [1])
    g.output(OOD_SCORE, g.Sub(1.0, nearest), np.float32, ["batch", 1])
    return g.model()


def cross_validated(training: Feed, classes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each photo's distance from centres that were made without its group."""
    features = training[VIEW]
    folds, distances = np.unique(groups, return_inverse=True)[1] % FOLDS, [np.zeros(0)]
    for left_out in (folds == fold for fold in np.unique(folds)):
        if not left_out.all():
            centres = _centres(features[~left_out], classes[~left_out])
            distances.append(1 - (features[left_out] @ centres.T).max(1))
    return np.concatenate(distances)


def limits(distances: np.ndarray, base: Step) -> np.ndarray:
    """A few dozen photos place the limit badly, so it is drawn towards where it usually belongs."""
    assert isinstance(base.layer, Pretrained)
    limit, lowest = np.quantile(distances, [1 - REJECTED, 1 - MOST_REJECTED])
    usual = OTHER_SUBJECTS.get(base.layer.model)
    if usual and not base.layer.trainable and min(base.input_shape[:2]) >= SMALLEST_SIDE:
        limit = max(np.average([limit, usual], weights=[len(distances), WORTH]), lowest)
    return np.array([limit])


def possible(training: Feed) -> bool:
    """Whether there are enough different photos for one centre."""
    return len(np.unique(training[VIEW], axis=0)) >= PHOTOS_EACH


def _centres(features: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Found class by class. The photos of a cluster that is too small join the nearest other."""
    features, first = np.unique(features, axis=0, return_index=True)  # copies hide nothing
    classes, each = classes[first], max(2, len(features) / MOST)
    clusters = np.zeros(len(features), int)
    for label in np.unique(classes):
        members = classes == label
        clusters[members] = clusters.max() + 1 + _k_means(features[members], each)
    similarity = features @ _means(features, clusters).T
    clusters = np.unique(clusters, return_inverse=True)[1]
    for _ in range(clusters.max()):
        names, sizes = np.unique(clusters, return_counts=True)
        if sizes.min() >= PHOTOS_EACH:
            break
        smallest = names[sizes.argmin()]
        similarity[:, smallest] = -np.inf
        clusters[clusters == smallest] = similarity[clusters == smallest].argmax(1)
    return _means(features, clusters)


def _k_means(features: np.ndarray, each: float) -> np.ndarray:
    """The cluster of each photo, with that many in a cluster on average."""

    centres = cluster.kmeans_plusplus(features, max(1, int(len(features) / each)), random_state=0)[
        0
    ]
    for _ in range(5):
        clusters: np.ndarray = (features @ centres.T).argmax(1)
        centres = _means(features, clusters)
    return clusters


def _means(features: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """At unit length."""
    sums = (np.unique(clusters)[:, None] == clusters).astype(np.float32) @ features
    return np.asarray(sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12))
