"""An ONNX model that takes raw values."""

import json
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.data.interface import Interface
from engine.inference.foreign import adapt
from engine.onnx_tools.runner import Feed, checked_session, concatenate, in_batches, run, session
from engine.project import migration
from engine.tasks.base import Prediction
from resources import RESOURCES

BUILT_IN = RESOURCES / "models" / "digits" / "model.onnx"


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
            self.interface = Interface.model_validate(migration.interface(json.loads(described)))
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{name} is damaged, or from a newer Convas.") from error
        self.task = self.interface.task
        self.classes = self.task.labels if self.task.classifies else ()

    def run(self, feed: Feed) -> Feed:
        batches = in_batches(feed, self.interface.batch_size)
        return concatenate([run(self.runner, batch) for batch in batches])

    def measure(self, feed: Feed) -> np.ndarray:
        """The task's quantities, a column for each."""
        return self.task.measure(self.run(feed))

    def failure(self, reason: str) -> Prediction:
        keys = [*self.task.headings(), *(["probabilities"] if self.classes else [])]
        return dict.fromkeys(keys) | {"error": reason}

    def predict(self, feed: Feed) -> list[Prediction]:
        return self.task.predictions(self.run(feed))

    def detail_headings(self) -> list[str]:
        """Of a file's last columns, which spell out what a prediction holds nested."""
        return [f"probability_{label}" for label in self.classes]

    def details(self, prediction: Prediction) -> list[object]:
        return [*map((prediction.get("probabilities") or {}).get, self.classes)]
