"""Several runs: their curves, their classes, what differs between them, and whether it matters."""

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.results.comparison import have_the_same_rows, verdict
from engine.results.differences import difference_table
from engine.results.stored import stored_answers
from engine.runs.run import Run
from gui.results.overview import short_score
from gui.state.notice import Notice
from gui.state.training import TrainingState
from gui.theme import SERIES_COLOURS
from gui.widgets.basics import STRETCH, column, label, row, scrolled
from gui.widgets.callout import Callout
from gui.widgets.curves import validation_curve
from gui.widgets.plot import Legend, Plot, Series
from gui.widgets.table import TableView
from gui.widgets.tiles import Tile, Tiles


class Comparison(QWidget):
    def __init__(self, training: TrainingState) -> None:
        super().__init__()
        self.plots = {
            "loss": Plot("Epoch", "Validation loss", 170),
            "accuracy": Plot("Epoch", "Validation accuracy", 170),
        }
        self.classes, self.legend, self.verdict = Plot("Class", "F1", 170), Legend(), Callout()
        self.table, self.scores = TableView("Differences", fitted=True), Tiles()
        top = row(label("Comparison", "title"), STRETCH, self.legend)
        content = column(
            top,
            self.verdict,
            self.scores,
            self.table,
            self.classes,
            row(*self.plots.values()),
            margin=16,
        )
        content.setStretch(5, 1)
        content.setStretch(4, 1)
        self.setLayout(column(scrolled(content)))

    def show_runs(self, runs: list[Run]) -> None:
        runs = runs[: len(SERIES_COLOURS)][::-1]
        names, histories = (
            [run.record().name or f"Run {run.id}" for run in runs],
            [run.history() for run in runs],
        )
        for metric, plot in self.plots.items():
            lines = [
                Series(name, *validation_curve(each, metric), colour, "marked")
                for name, each, colour in zip(names, histories, SERIES_COLOURS, strict=False)
            ]
            plot.draw(lines)
            plot.setXRange(0, max(1, *(len(each.epochs) for each in histories)))
            plot.setVisible(any(len(line.x) for line in lines))
        self.legend.name(self.plots["loss"].series)
        self._compare_answers(runs, names)
        self.scores.show_tiles([*map(_tile, runs, names)])
        self.table.show_table(difference_table(runs, names))

    def _compare_answers(self, runs: list[Run], names: list[str]) -> None:
        scored = [
            stored_answers(run, "validation") for run in runs if run.answers("validation").exists
        ]
        whole = len(scored) == len(runs)
        same_rows = have_the_same_rows(runs[0], runs[-1])
        self.verdict.say(
            Notice(verdict(scored[0], scored[-1], (names[0], names[-1]), same_rows))
            if whole
            else None
        )
        alike = whole and all(
            each.classifies and each.labels == scored[0].labels for each in scored
        )
        self.classes.setVisible(alike)
        if alike:
            width, places = 0.8 / len(runs), np.arange(len(scored[0].labels))
            bars = []
            for index, (name, each) in enumerate(zip(names, scored, strict=True)):
                x, f1 = places + width * (index + 0.5) - 0.4, each.per_class()["f1"]
                bars.append(Series(name, x, f1, SERIES_COLOURS[index], "bars", width * 0.9))
            self.classes.draw(bars)
            self.classes.name_ticks(scored[0].labels)


def _tile(run: Run, name: str) -> Tile:
    record = run.record()
    spent = f"{record.parameters:,} parameters, {record.seconds:.0f} s"
    return name[:40], short_score(record.scores) or record.status, spent
