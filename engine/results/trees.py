"""Boosted trees as a baseline for tables: scikit-learn fits them, and plain arrays keep them.

Their size follows from the table's by rule, so that they take seconds and repeat exactly.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from engine.base.lazy import ensemble, pd, threadpoolctl
from engine.base.progress import Progress
from engine.data.dataset import Dataset
from engine.data.decoding.cells import spelling
from engine.data.interface import Interface, Port
from engine.data.samples import in_chunks
from engine.onnx_tools.runner import Feed, concatenate

if TYPE_CHECKING:
    Booster: TypeAlias = (
        ensemble.HistGradientBoostingClassifier | ensemble.HistGradientBoostingRegressor
    )

MOST_CATEGORIES = 255
"""scikit-learn's limit. Rarer ones, like those never seen, count as missing."""
MOST_ROWS, MOST_VALUES = 100_000, 4_000_000
BUDGET, STEPS = 4e9, 8
"""Of work in all, counted in table cells. It is done in so many steps, between which it can stop."""
FEWEST_ROUNDS, USUAL_ROUNDS, MOST_ROUNDS = 20, 100, 500
STOPS_EARLY_FROM = 2000
"""So many rows can spare a tenth to tell when to stop."""
DOING = "Fitting boosted trees"


class Plan(NamedTuple):
    rows: int
    rounds: int

    @classmethod
    def of(cls, rows: int, columns: int, classes: int) -> Plan:
        trees_each_round = classes if classes > 2 else 1
        rows = min(rows, MOST_ROWS, MOST_VALUES // (columns + trees_each_round))
        # A tree also has a fixed cost, and one for the histograms of each column.
        work = trees_each_round * (1_000_000 + (rows + 15_000) * (columns + 5))
        most = MOST_ROUNDS if rows >= STOPS_EARLY_FROM else USUAL_ROUNDS
        return cls(rows, min(most, int(BUDGET / work)))


def fit_trees(dataset: Dataset, progress: Progress) -> Feed:
    """On the training set alone. Where they would take too long, there is only a `note`."""
    interface, training, targets = dataset.interface, dataset.sets.training, dataset.samples.targets
    assert targets is not None
    plan = Plan.of(len(training), len(interface.ports), len(interface.labels))
    if plan.rounds < FEWEST_ROUNDS:
        return _left_out("with so many columns or classes they would take too long")
    progress(DOING, 0)
    rows = np.sort(np.random.default_rng(0).permutation(training)[: plan.rows])
    if dataset.task.classifies:  # stopping early needs two samples of each class
        rows = rows[np.bincount(targets[rows])[targets[rows]] > 1]
    if len(np.unique(targets[rows])) < 2:
        return _left_out("the training set has too few different answers")
    feed = concatenate([*dataset.samples.inputs.raw(rows)])
    categories = {
        f"categories/{place}": _commonest(_spelled(feed, port, interface))
        for place, port in enumerate(interface.ports)
        if port.type == "category"
    }
    features = _features(feed, interface, categories)
    features[:, np.isnan(features).all(0)] = 0  # scikit-learn cannot bin an empty column
    booster = _fitted(features, targets[rows], len(categories), dataset, plan.rounds, progress)
    note = f"The boosted trees learned from {plan.rows:,} of the {len(training):,} training rows."
    noted = {"note": np.array(note)} if plan.rows < len(training) else {}
    return as_arrays(booster, len(interface.labels)) | categories | noted


def tree_sums(trees: Feed, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """For each of those rows, the logit of each class, or the one number."""
    pieces = []
    for chunk in in_chunks(rows, max(len(trees["roots"]), len(dataset.interface.ports))):
        feed = concatenate([*dataset.samples.inputs.raw(chunk)])
        pieces.append(sums_of(trees, _features(feed, dataset.interface, trees)))
    return np.concatenate(pieces)


def as_arrays(booster: Booster, classes: int) -> Feed:
    """All nodes in one list. scikit-learn has no public way to them, so a test holds this to it."""
    trees = [tree for each_round in booster._predictors for tree in each_round]
    nodes, sizes = np.concatenate([t.nodes for t in trees]), [len(t.nodes) for t in trees]
    subsets = [tree.raw_left_cat_bitsets for tree in trees]
    roots, first_subsets = (np.cumsum([0, *each[:-1]]) for each in (sizes, [*map(len, subsets)]))
    bias, outputs = booster._baseline_prediction.ravel(), np.zeros(1, int)
    if classes:
        outputs = booster.classes_[-len(bias) :]  # of two classes, only the second has trees
        own, bias = bias, np.full(classes, -50.0)
        bias[booster.classes_] = 0
        bias[outputs] = own
    subset = nodes["bitset_idx"] + np.repeat(first_subsets, sizes)
    children = np.stack([nodes["right"], nodes["left"]], 1) + np.repeat(roots, sizes)[:, None]
    return {
        "bias": bias,
        "outputs": outputs,
        "roots": roots,
        "column": np.where(nodes["is_leaf"], -1, nodes["feature_idx"]).astype(np.int32),
        "value": np.where(nodes["is_leaf"], nodes["value"], nodes["num_threshold"]),
        "children": children.astype(np.int32),
        "missing_left": nodes["missing_go_to_left"].astype(bool),
        "subset": np.where(nodes["is_categorical"], subset, -1).astype(np.int32),
        "subsets": np.concatenate(subsets),
    }


def sums_of(trees: Feed, features: np.ndarray) -> np.ndarray:
    """Walks every row down every tree, a level at a time."""
    column, roots, outputs = trees["column"], trees["roots"], trees["outputs"]
    nodes = np.tile(roots, len(features))
    walking = np.flatnonzero(column[nodes] >= 0)
    while len(walking):
        at = nodes[walking]
        values, subset = features[walking // len(roots), column[at]], trees["subset"][at]
        missing = np.isnan(values)
        left = np.where(missing, trees["missing_left"][at], values <= trees["value"][at])
        among = np.flatnonzero((subset >= 0) & ~missing)
        word, bit = np.divmod(values[among].astype(int), 32)
        left[among] = trees["subsets"][subset[among], word] >> bit & 1
        nodes[walking] = at = trees["children"][at, left.astype(int)]
        walking = walking[column[at] >= 0]
    sums = np.tile(trees["bias"], (len(features), 1))
    sums[:, outputs] += trees["value"][nodes].reshape(len(features), -1, len(outputs)).sum(1)
    return sums


def _fitted(
    features: np.ndarray,
    targets: np.ndarray,
    categorical: int,
    dataset: Dataset,
    rounds: int,
    progress: Progress,
) -> Booster:
    kind = (
        ensemble.HistGradientBoostingClassifier
        if dataset.task.classifies
        else ensemble.HistGradientBoostingRegressor
    )
    booster = kind(
        learning_rate=float(np.clip(10 / rounds, 0.1, 0.3)),
        min_samples_leaf=int(np.clip(len(features) // 20, 1, 20)),
        l2_regularization=1.0,  # without it, rare classes make the leaves explode
        categorical_features=np.arange(features.shape[1]) < categorical,
        early_stopping=len(features) >= STOPS_EARLY_FROM,
        n_iter_no_change=25,
        warm_start=True,
        random_state=0,
    )
    steps = STEPS if booster.early_stopping or features.size > 50_000 else 1
    # OpenMP's threads all but stall when they share the cores with a run.
    with threadpoolctl.threadpool_limits(1, "openmp"):
        for step in range(1, steps + 1):
            booster.set_params(max_iter=rounds * step // steps).fit(features, targets)
            if booster.n_iter_ < booster.max_iter:
                break
            progress(DOING, step / steps)
    return booster


def _features(feed: Feed, interface: Interface, categories: Feed) -> np.ndarray:
    """Categories come first, where scikit-learn would move them."""
    codes, numbers = [], []
    for place, port in enumerate(interface.ports):
        if port.type == "category":
            known = pd.Index(categories[f"categories/{place}"].tolist(), object)
            found = known.get_indexer(_spelled(feed, port, interface))
            codes.append(np.where(found < 0, np.nan, found))
        else:
            values = np.where(np.isfinite(feed[port.input]), feed[port.input], np.nan)
            # The network too is told a date's place in the year, the week and the day.
            periods = (365.2425, 7, 1) if port.type == "date" else ()
            numbers += [values, *(values % period for period in periods)]
    return np.stack([*codes, *numbers], axis=1, dtype=float)


def _spelled(feed: Feed, port: Port, interface: Interface) -> pd.Series:
    texts = pd.Series(feed[port.input], dtype=object)
    return texts if interface.source_schema.format_of(port.name).verbatim else texts.map(spelling)


def _commonest(texts: pd.Series) -> np.ndarray:
    return np.array(texts.value_counts().index[:MOST_CATEGORIES], str)


def _left_out(reason: str) -> Feed:
    return {"note": np.array(f"There are no boosted trees among the baselines: {reason}.")}
