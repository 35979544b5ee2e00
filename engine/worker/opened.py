"""The run that a job is about."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from engine.data.checksum import checksum
from engine.project.data import Data
from engine.results.differences import outdated
from engine.results.model_files import has_whole_model
from engine.results.runs import Run, Runs
from engine.worker import jobs
from engine.worker.context import Context

if TYPE_CHECKING:
    from engine.data.dataset import Dataset


@dataclass
class Opened:
    """A job's run, whose data is read only if it is needed."""

    job: jobs.RunJob
    context: Context

    @cached_property
    def run(self) -> Run:
        return Runs.of(self.job.project).with_model(self.job.run)

    @property
    def now(self) -> Data | None:
        return self.job.document.data if self.job.document else None

    @cached_property
    def outdated(self) -> str:
        now = self.job.document
        return outdated(self.run, now, checksum(now.data)) if now else ""

    @cached_property
    def dataset(self) -> "Dataset":
        """Those of its samples that the data still has."""
        from engine.results.run_data import dataset_of  # most exports do without its readers

        return dataset_of(self.run, self.now, self.context.progress)

    @cached_property
    def whole_dataset(self) -> "Dataset":
        from engine.results.run_data import changed, is_whole

        if not is_whole(self.run, self.dataset):
            raise changed(self.run)
        return self.dataset

    @cached_property
    def published(self) -> Run:
        """A model that is missing or damaged is made from the weights."""
        if not has_whole_model(self.run):
            dataset = self.whole_dataset
            self.context.progress("Making the ONNX model", 0)
            from engine.training.publish import publish

            publish(self.run, dataset)
        return self.run
