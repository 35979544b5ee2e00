"""A run's curves."""

from pydantic import BaseModel

from engine.base.settings import Settings


class Point(Settings):
    """Training since the point before, which may be less than an epoch."""

    epoch: float
    loss: float
    accuracy: float | None = None


class Epoch(Settings):
    loss: float
    accuracy: float | None = None
    val_loss: float | None = None
    val_accuracy: float | None = None
    metrics: dict[str, float] = {}
    """The further scores that were chosen, on the validation set."""
    learning_rate: float
    seconds: float


class RateChange(Settings):
    epoch: float
    learning_rate: float


class History(BaseModel):
    points: list[Point] = []
    epochs: list[Epoch] = []
    rate_changes: list[RateChange] = []

    def add_point(self, point: Point) -> None:
        """Long runs are thinned out, so that their curves stay quick to store and draw."""
        if len(self.points) >= 2000:
            self.points = self.points[:1] + self.points[2::2]
        self.points.append(point)
