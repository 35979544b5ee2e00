"""Doing a job."""

from typing import cast

from engine.worker import data_jobs, export_jobs, prediction_jobs, run_jobs, training_jobs
from engine.worker.context import Context, handle
from engine.worker.jobs import Job, R

HANDLERS = (data_jobs, export_jobs, prediction_jobs, run_jobs, training_jobs)
"""Each registers a function for the type of each job that it does."""


def perform(job: Job[R], context: Context) -> R:
    return cast(R, handle(job, context))
