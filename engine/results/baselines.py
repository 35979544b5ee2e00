"""What a model must beat: a trivial answer and, for tables, a linear model."""

import warnings

import numpy as np

from engine.base.lazy import linear_model
from engine.data.dataset import Dataset
from engine.onnx_tools import runner as onnx_runner
from engine.onnx_tools.runner import Feed, Session
from engine.onnx_tools.tensor_names import FEATURES
from engine.results.stored import BASELINE
from engine.runs.run import Run

MOST_VALUES = 5_000_000


def fit_linear(dataset: Dataset) -> dict[str, np.ndarray] | None:
    task, targets = dataset.interface.task, dataset.samples.targets
    if dataset.interface.kind != "table" or task == "anomaly" or targets is None:
        return None

    rows = dataset.parts.training
    rows = rows[:: len(rows) * dataset.interface.shape[0] // MOST_VALUES + 1]
    features = _features(onnx_runner.session(dataset.preparation.model), dataset, rows).astype(
        float
    )
    if task == "regression":
        model = linear_model.Ridge().fit(features, targets[rows])
        return {"weights": model.coef_[:, None], "bias": np.array([model.intercept_])}
    if len(np.unique(targets[rows])) < 2:
        return None
    with warnings.catch_warnings(action="ignore"):
        model = linear_model.LogisticRegression(max_iter=200).fit(features, targets[rows])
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
    run.trivial.write({"typical": typical})


def baseline_answers(run: Run, dataset: Dataset, rows: np.ndarray, given: Feed) -> Feed:
    """By `baseline/NAME/OUTPUT`. `given` holds the noisy samples that a denoiser was given."""
    task, answers = dataset.interface.task, {}
    typical = run.trivial.read()["typical"] if run.trivial.exists else None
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
    if run.linear.exists:
        linear = run.linear.read()
        sums = _features(_preparation(run), dataset, rows) @ linear["weights"] + linear["bias"]
        odds = np.exp(sums - sums.max(1, keepdims=True))
        if task == "classification":
            answers["linear/probabilities"] = odds / odds.sum(1, keepdims=True)
        else:
            answers["linear/prediction"] = sums
    return {f"{BASELINE}{name}": values for name, values in answers.items()}


def _preparation(run: Run) -> Session:
    name = f"preparation.onnx of run {run.id}"
    return onnx_runner.checked_session(run.preparation_file.read_bytes(), name)


def _features(prepare: Session, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    feeds = dataset.samples.inputs.raw(rows)
    return np.concatenate([onnx_runner.run(prepare, feed)[FEATURES] for feed in feeds])
