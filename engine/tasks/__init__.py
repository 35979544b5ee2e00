"""One class for each kind of answer. Nothing outside asks which task it has."""

from typing import TYPE_CHECKING, Literal

from engine.tasks.anomaly import Anomaly
from engine.tasks.base import Task
from engine.tasks.classification import Classification
from engine.tasks.denoising import Denoising
from engine.tasks.forecast import Forecast
from engine.tasks.regression import Regression

__all__ = ["TASKS", "Task", "TaskName"]

TASKS: dict[str, type[Task]] = {
    each.name: each for each in (Classification, Regression, Forecast, Denoising, Anomaly)
}
if TYPE_CHECKING:
    TaskName = str
else:
    TaskName = Literal[tuple(TASKS)]
