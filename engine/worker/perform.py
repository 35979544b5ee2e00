"""Doing a job. A handler imports Keras only after its input has passed, since that takes seconds."""

from engine.worker import data_jobs, export_jobs, run_jobs, training_jobs  # noqa: F401
from engine.worker.context import Context
from engine.worker.context import handle as perform

__all__ = ["Context", "perform"]
