from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.results.diagnosis import FEWEST_EPOCHS, Reading
from engine.runs.history import Epoch, History
from gui.widgets.basics import column
from gui.widgets.plot import Legend, Plot, Series

MOST_POINTS = 120
Points = tuple[np.ndarray, np.ndarray]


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
        named = (reading and reading.evidence) or ()
        for name, plot in self.plots.items():
            before = validation_curve(earlier, name)
            before = before if len(before[0]) > 1 else training_curve(earlier, name)
            series = [
                Series("last run", *before, "faint", "dashed"),
                Series("train", *training_curve(history, name, named), "accent"),
                Series("validation", *validation_curve(history, name, named), "second", "marked"),
            ]
            plot.draw(series)
            plot.setXRange(0, max(epochs, len(earlier.epochs), 1), padding=0.03)
            plot.setYRange(*_range(series, name), padding=0.1)
        self.legend.name([*series[1:], series[0]] if classifies else self.plots["loss"].series)
        self.plots["loss"].highlight(reading.evidence if reading else None)
        self.plots["loss"].mark(
            [(each.epoch, f"rate {each.learning_rate:.2g}") for each in history.rate_changes[-8:]]
        )


def training_curve(history: History, name: str, named: Sequence[float] = ()) -> Points:
    """Once the curves are read, each epoch's mean, as the reading names it. Before that, finer."""
    done = len(history.epochs) if len(history.epochs) >= FEWEST_EPOCHS else 0
    points = [(each.epoch, getattr(each, name)) for each in history.points if each.epoch > done]
    fine = np.array(points, float).reshape(-1, 2)
    fine = fine[~np.isnan(fine[:, 1])]
    if len(fine) > MOST_POINTS:
        starts = np.arange(0, len(fine), -(-len(fine) // MOST_POINTS))
        fine = np.add.reduceat(fine, starts) / np.diff(starts, append=len(fine))[:, None]
    x, y = _by_epoch(history.epochs[:done], name, named)
    return np.append(x, fine[:, 0]), np.append(y, fine[:, 1])


def validation_curve(history: History, name: str, named: Sequence[float] = ()) -> Points:
    return _by_epoch(history.epochs, f"val_{name}", named)


def _by_epoch(epochs: list[Epoch], field: str, named: Sequence[float]) -> Points:
    """A long run keeps its ends, the `named` epochs, and the extremes of each stretch."""
    values = np.array([getattr(each, field) for each in epochs], float)
    x, y = np.flatnonzero(~np.isnan(values)) + 1, values[~np.isnan(values)]
    if len(x) <= 2 * MOST_POINTS:
        return x, y
    kept = np.isin(x, [x[0], x[-1], *named])
    for stretch in np.array_split(np.arange(len(x)), MOST_POINTS):
        kept[stretch[[y[stretch].argmin(), y[stretch].argmax()]]] = True
    return x[kept], y[kept]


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
