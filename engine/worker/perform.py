"""Doing a job."""

from typing import cast

from engine.worker import (  # noqa: F401 (each registers its handlers)
    data_jobs,
    export_jobs,
    prediction_jobs,
    run_jobs,
    training_jobs,
)
from engine.worker.context import Context, handle
from engine.worker.jobs import Job, R


def perform(job: Job[R], context: Context) -> R:
    return cast(R, handle(job, context))
