"""What every job's handler is given, and where it registers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, singledispatch

from engine.base.progress import Progress
from engine.runs.events import Controls, Event, reporter
from engine.worker.jobs import Job
from engine.worker.replies import Result


@dataclass
class Context:
    emit: Callable[[Event], None]
    controls: Controls

    @cached_property
    def progress(self) -> Progress:
        return reporter(self.emit, self.controls)


@singledispatch
def handle(job: Job, context: Context) -> Result:
    raise NotImplementedError(type(job).__name__)
