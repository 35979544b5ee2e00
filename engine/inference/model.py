"""An ONNX model that takes raw values."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from engine.base.errors import InputError
from engine.data.interface import Interface
from engine.inference.foreign import adapt
from engine.onnx_tools.runner import Feed, checked_session, concatenate, in_batches, run, session
from resources import RESOURCES

BUILT_IN = RESOURCES / "models" / "digits" / "model.onnx"
Prediction = dict[str, Any]


class Answered(NamedTuple):
    given: dict[str, str]
    """The file's name, or the row's own cells."""
    prediction: Prediction
    """One that failed has `error`, and a doubtful one `note`."""


class Model:
    def __init__(self, source: Path | bytes, threads: int = 0) -> None:
        """A file that is not from Convas is taken for a digit classifier."""
        name = source.name if isinstance(source, Path) else "The model"
        if isinstance(source, Path) and not source.is_file():
            raise InputError(f"There is no model at {source}.")
        # As bytes, so that a file cannot make onnxruntime read other files.
        self.content = content = source.read_bytes() if isinstance(source, Path) else source
        self.runner = checked_session(content, name, threads)
        if "convas" not in self.runner.get_modelmeta().custom_metadata_map:
            self.content = adapt(content, self.runner, name).SerializeToString()
            self.runner = session(self.content, threads)
        try:
            described = self.runner.get_modelmeta().custom_metadata_map["convas"]
            self.interface = Interface.model_validate_json(described)
        except ValidationError as error:
            raise InputError(f"{name} is damaged, or from a newer Convas.") from error

    def run(self, feed: Feed) -> Feed:
        batches = in_batches(feed, self.interface.batch_size)
        return concatenate([run(self.runner, batch) for batch in batches])

    @cached_property
    def headings(self) -> dict[str, str]:
        """The keys that every prediction has, and their columns' names in a file."""
        task, target = self.interface.task, self.interface.target
        if task == "classification":
            return {name: name for name in ("label", "confidence", "familiar")}
        if task == "anomaly":
            return {"value": "score", "anomalous": "anomalous"}
        if task == "denoising" or not target:
            return {"value": "prediction"}
        return {"value": f"{'next' if task == 'forecast' else 'predicted'}_{target}"}

    def failure(self, reason: str) -> Prediction:
        return dict.fromkeys(self.headings) | {"error": reason}

    def predict(self, feed: Feed) -> list[Prediction]:
        return self.predictions(self.run(feed))

    def predictions(self, answers: Feed) -> list[Prediction]:
        if "probabilities" in answers:
            best = self.interface.best_labels(answers["probabilities"])
            confidence = answers["probabilities"][np.arange(len(best)), best]
            rows = zip(
                best.tolist(), confidence.tolist(), answers["familiar"].tolist(), strict=True
            )
            labels = self.interface.labels
            return [{"label": labels[i], "confidence": c, "familiar": f} for i, c, f in rows]
        if "score" in answers:
            pairs = zip(answers["score"].tolist(), answers["anomalous"].tolist(), strict=True)
            return [{"value": score, "anomalous": anomalous} for score, anomalous in pairs]
        return [{"value": value} for value in answers["prediction"].tolist()]
