"""What a model must beat: a trivial answer and, for tables, a linear model."""

import warnings

import numpy as np

from engine import onnx_runner
from engine.data.dataset import Dataset
from engine.onnx_runner import Feed, Session
from engine.results.metrics import Scored
from engine.results.runs import Run
from engine.tensor_names import FEATURES

MOST_VALUES = 5_000_000


def fit_linear(dataset: Dataset) -> dict[str, np.ndarray] | None:
    task, targets = dataset.interface.task, dataset.samples.targets
    if dataset.interface.kind != "table" or task == "anomaly" or targets is None:
        return None
    from sklearn.linear_model import LogisticRegression, Ridge  # takes a second to import

    rows = dataset.parts.training
    rows = rows[:: len(rows) * dataset.interface.shape[0] // MOST_VALUES + 1]
    features = _features(onnx_runner.session(dataset.preparation.model), dataset, rows).astype(
        float
    )
    if task == "regression":
        model = Ridge().fit(features, targets[rows])
        return {"weights": model.coef_[:, None], "bias": np.array([model.intercept_])}
    if len(np.unique(targets[rows])) < 2:
        return None
    with warnings.catch_warnings(action="ignore"):
        model = LogisticRegression(max_iter=200).fit(features, targets[rows])
    weights = np.zeros((features.shape[1], len(dataset.interface.labels)))
    bias = np.full(weights.shape[1], -50.0)
    bias[model.classes_] = 0
    fitted = model.classes_[-len(model.coef_) :]  # of two classes, only the second has weights
    weights[:, fitted], bias[fitted] = model.coef_.T, model.intercept_
    return {"weights": weights, "bias": bias}


def baselines(
    run: Run, dataset: Dataset, rows: np.ndarray, scored: Scored, given: Feed
) -> dict[str, dict[str, float]]:
    """`given` holds the series or images that the model was given, where a baseline needs them."""
    task, targets = dataset.interface.task, dataset.samples.targets
    answers: dict[str, Feed] = {}
    if task == "classification":
        counts = dataset.class_counts(dataset.parts.training)
        answers["majority"] = {"probabilities": np.tile(counts / counts.sum(), (len(rows), 1))}
    elif task == "denoising":
        answers["unchanged"] = {"prediction": given["noisy"]}
    elif task == "anomaly":
        answers["mean"] = {"score": _distance_from_mean(_preparation(run), dataset, rows)}
    elif targets is not None:
        answers["mean"] = {"prediction": np.full(len(rows), targets[dataset.parts.training].mean())}
    if task == "forecast":
        last = np.concatenate(
            [feed["series"][:, -1, 0] for feed in dataset.samples.inputs.raw(rows)]
        )
        answers["last value"] = {
            "prediction": np.where(np.isnan(last), answers["mean"]["prediction"], last)
        }
    if run.has("linear.npz"):
        linear = run.read_arrays("linear")
        sums = _features(_preparation(run), dataset, rows) @ linear["weights"] + linear["bias"]
        odds = np.exp(sums - sums.max(1, keepdims=True))
        chances = {"probabilities": odds / odds.sum(1, keepdims=True)}
        answers["linear"] = chances if task == "classification" else {"prediction": sums}
    plain = scored.interface.changed(threshold=None)
    scores = {name: Scored(plain, each, scored.targets).metrics() for name, each in answers.items()}
    if task == "anomaly":  # it has no threshold, so only what needs none
        scores["mean"] = {
            key: scores["mean"][key] for key in ("loss", "auc") if key in scores["mean"]
        }
    return scores


def _preparation(run: Run) -> Session:
    name = f"preparation.onnx of run {run.id}"
    return onnx_runner.checked_session((run.folder / "preparation.onnx").read_bytes(), name)


def _distance_from_mean(prepare: Session, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    training = dataset.parts.training
    mean = _features(prepare, dataset, training[:: len(training) // 2000 + 1]).mean(0)
    return np.square(_features(prepare, dataset, rows) - mean).reshape(len(rows), -1).mean(1)


def _features(prepare: Session, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    feeds = dataset.samples.inputs.raw(rows)
    return np.concatenate([onnx_runner.run(prepare, feed)[FEATURES] for feed in feeds])
