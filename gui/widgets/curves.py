import numpy as np
from PySide6.QtWidgets import QWidget

from engine.results.diagnosis import Reading
from engine.results.history import History
from gui.widgets.basics import column
from gui.widgets.plot import Legend, Plot, Series

MOST_POINTS = 120


class Curves(QWidget):
    """Loss and accuracy of a run, over those of the run before."""

    def __init__(self) -> None:
        super().__init__()
        self.plots = {
            "loss": Plot("Epoch", "Loss", 120),
            "accuracy": Plot("Epoch", "Accuracy", 120),
        }
        self.legend = Legend()
        self.setLayout(column(*self.plots.values(), spacing=2))

    def show_history(
        self,
        history: History,
        earlier: History,
        epochs: int,
        classifies: bool,
        reading: Reading | None,
    ) -> None:
        self.plots["accuracy"].setVisible(classifies)
        for name, plot in self.plots.items():
            before = validation_curve(earlier, name)
            before = before if len(before[0]) > 1 else training_curve(earlier, name)
            series = [
                Series("last run", *before, "faint", "dashed"),
                Series("train", *training_curve(history, name), "accent"),
                Series("validation", *validation_curve(history, name), "second", "marked"),
            ]
            plot.draw(series)
            plot.setXRange(0, max(epochs, len(earlier.epochs), 1), padding=0.03)
            plot.setYRange(*_range(series, name), padding=0.1)
        self.legend.name([*series[1:], series[0]] if classifies else self.plots["loss"].series)
        self.plots["loss"].highlight(reading.evidence if reading else None)
        self.plots["loss"].mark(
            [(each.epoch, f"rate {each.learning_rate:.2g}") for each in history.rate_changes[-8:]]
        )


def training_curve(history: History, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Averaged down to what a small plot can show."""
    points = np.array(
        [(each.epoch, getattr(each, name)) for each in history.points], float
    ).reshape(-1, 2)
    points = points[~np.isnan(points[:, 1])]
    if len(points) > MOST_POINTS:
        starts = np.arange(0, len(points), -(-len(points) // MOST_POINTS))
        points = np.add.reduceat(points, starts) / np.diff(starts, append=len(points))[:, None]
    return points[:, 0], points[:, 1]


def validation_curve(history: History, name: str) -> tuple[np.ndarray, np.ndarray]:
    every = len(history.epochs) // 300 + 1
    values = np.array([getattr(each, f"val_{name}") for each in history.epochs[::every]], float)
    known = ~np.isnan(values)
    return np.flatnonzero(known) * every + 1, values[known]


def _range(series: list[Series], name: str) -> tuple[float, float]:
    """The wild first moments may leave the plot, so that the rest does not shrink to a line."""
    x, y = (
        np.concatenate([np.asarray(getattr(each, axis), float) for each in series]) for axis in "xy"
    )
    if len(y) < 2:
        return 0, max(1, *y, 1)
    settled = y[x >= min(1, x.max() / 4)]
    settled = settled if len(settled) > 4 else y
    spread = max(np.ptp(settled), 0.01 * abs(settled.max()), 1e-9)
    if name == "accuracy":
        return max(y.min(), settled.min() - spread / 2), min(1, y.max())
    return y.min(), min(y.max(), settled.max() + spread / 2)
