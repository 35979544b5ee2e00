"""The run that a job is about."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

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

    @cached_property
    def dataset(self) -> "Dataset":
        from engine.results.evaluation import dataset_of  # most exports do without its readers

        return dataset_of(self.run, self.job.data, self.context.progress)

    @cached_property
    def published(self) -> Run:
        if not self.run.model_file.exists():
            dataset = self.dataset
            self.context.progress("Making the ONNX model", 0)
            from engine.training.publish import publish

            publish(self.run, dataset)
        return self.run
