"""What a model must beat: a trivial answer and, for tables, a linear model."""

import warnings

import numpy as np

from engine import onnx_runner
from engine.data.dataset import Dataset
from engine.onnx_runner import Feed, Session
from engine.results.runs import Run
from engine.results.stored import BASELINE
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


def keep_trivial_answer(run: Run, dataset: Dataset) -> None:
    """What it is made from, so that it can be scored when the training data is gone."""
    task, targets, rows = dataset.interface.task, dataset.samples.targets, dataset.parts.training
    if task == "classification":
        typical = dataset.class_counts(rows) / len(rows)
    elif task == "anomaly":
        typical = _features(_preparation(run), dataset, rows[:: len(rows) // 2000 + 1]).mean(0)
    else:
        typical = np.zeros(()) if targets is None else targets[rows].mean()
    run.write_arrays("trivial", {"typical": typical})


def baseline_answers(run: Run, dataset: Dataset, rows: np.ndarray, given: Feed) -> Feed:
    """By `baseline/NAME/OUTPUT`. `given` holds the noisy samples that a denoiser was given."""
    task, answers = dataset.interface.task, {}
    typical = run.read_arrays("trivial")["typical"] if run.has("trivial.npz") else None
    if task == "denoising":
        answers["unchanged/prediction"] = given["noisy"]
    elif typical is not None and task == "classification":
        answers["majority/probabilities"] = np.tile(typical.astype(np.float32), (len(rows), 1))
    elif typical is not None and task == "anomaly":
        errors = np.square(_features(_preparation(run), dataset, rows) - typical)
        answers["mean/score"] = errors.reshape(len(rows), -1).mean(1)
    elif typical is not None:
        answers["mean/prediction"] = np.full(len(rows), typical)
    if task == "forecast":
        last = np.concatenate(
            [feed["series"][:, -1, 0] for feed in dataset.samples.inputs.raw(rows)]
        )
        fill = np.nanmean(last) if typical is None else typical
        answers["last value/prediction"] = np.where(np.isnan(last), fill, last)
    if run.has("linear.npz"):
        linear = run.read_arrays("linear")
        sums = _features(_preparation(run), dataset, rows) @ linear["weights"] + linear["bias"]
        odds = np.exp(sums - sums.max(1, keepdims=True))
        if task == "classification":
            answers["linear/probabilities"] = odds / odds.sum(1, keepdims=True)
        else:
            answers["linear/prediction"] = sums
    return {f"{BASELINE}{name}": values for name, values in answers.items()}


def _preparation(run: Run) -> Session:
    name = f"preparation.onnx of run {run.id}"
    return onnx_runner.checked_session((run.folder / "preparation.onnx").read_bytes(), name)


def _features(prepare: Session, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    feeds = dataset.samples.inputs.raw(rows)
    return np.concatenate([onnx_runner.run(prepare, feed)[FEATURES] for feed in feeds])
