"""The run that a job is about."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from engine.base.errors import InputError
from engine.data.checksum import checksum
from engine.data.dataset import Dataset
from engine.project.data import Data
from engine.results.baselines import awaits_trees
from engine.results.differences import outdated
from engine.results.evaluation import add_trees
from engine.runs.run import Run
from engine.runs.runs import Runs
from engine.runs.samples import changed, dataset_of, is_whole
from engine.worker import jobs
from engine.worker.context import Context
from engine.worker.with_keras import publish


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
    def dataset(self) -> Dataset:
        """Those of its samples that the data still has."""

        return dataset_of(self.run, self.now, self.context.progress)

    @cached_property
    def whole_dataset(self) -> Dataset:
        if not is_whole(self.run, self.dataset):
            raise changed(self.run)
        return self.dataset

    @cached_property
    def published(self) -> Run:
        """A model that is missing or damaged is made from the weights."""
        if not self.run.has_whole_model():
            dataset = self.whole_dataset
            self.context.progress("Making the ONNX model", 0)
            publish.publish(self.run, dataset)
        return self.run

    @cached_property
    def with_trees(self) -> Run:
        """Published, and with boosted trees if it still has the samples to fit them on."""
        run = self.published
        with suppress(InputError):
            if awaits_trees(run):
                add_trees(run, self.whole_dataset, self.context.progress)
        return run
