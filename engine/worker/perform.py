"""Doing a job. Only its own handlers are imported, and they import Keras only after their input
has passed, so that quick commands stay quick and bad input is refused at once."""

from importlib import import_module

from engine.worker.context import Context, handle
from engine.worker.jobs import Job, Result


def perform(job: Job, context: Context) -> Result:
    import_module(f"engine.worker.{job.handlers}")
    return handle(job, context)
