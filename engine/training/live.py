"""The model as it stands during training, for the pad to try."""

import time
from concurrent.futures import Future
from functools import cached_property
from pathlib import Path

import onnx

from engine.base.storage import write_file
from engine.data.dataset import Dataset
from engine.export.answers import answers, ending_of
from engine.export.familiarity import by_confidence
from engine.onnx_tools.builder import chain
from engine.runs.run import Run
from engine.training import converter
from engine.training.filling import filled
from engine.training.network import Network

SHARE_OF_TIME = 0.01
SHORTEST_WAIT = 1.0


class LiveModel:
    """It is converted once. After that a snapshot only fills the weights in."""

    def __init__(self, network: Network, dataset: Dataset, run: Run) -> None:
        self.network, self.dataset, self.folder = network, dataset, run.live_folder
        signature = network.graph.document.signature
        # Behind a frozen base the network takes features, not the image that the pad has.
        possible = signature.task.classifies and len(signature.shape) == 3
        self.due = 0.0 if possible and converter.can_convert() else float("inf")

    def is_due(self) -> bool:
        return time.perf_counter() >= self.due and self._hollow.done()

    def write(self) -> Path:
        hollow, began = self._hollow.result(), time.perf_counter()
        network = filled(hollow, list(self.network.variables().values()))
        preparation = self.dataset.preparation
        ending = answers(self.dataset.task, ending_of(self.network.graph, self.dataset))
        model = chain(
            [preparation.model, network, ending, by_confidence()], ["probabilities", "familiar"]
        )
        onnx.helper.set_model_props(model, self.dataset.interface.metadata())
        self.folder.mkdir(exist_ok=True)
        for name, content in (
            ("preparation", preparation.model),
            ("network", network),
            ("model", model),
        ):
            write_file(self.folder / f"{name}.onnx", content.SerializeToString())
        now = time.perf_counter()
        self.due = now + max(SHORTEST_WAIT, (now - began) / SHARE_OF_TIME)
        return self.folder

    @cached_property
    def _hollow(self) -> Future[onnx.ModelProto]:
        return converter.hollow(self.network.graph.document)
