"""Predicted against true, the residuals, and a table's rows with the largest errors."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt

from engine.kinds.base import GONE
from engine.runs.run import Run
from engine.tasks.metrics import Scored
from engine.worker import jobs, replies
from gui.state.worker import Handle
from gui.state.workspace import Workspace
from gui.views.base import ResultView
from gui.views.table.row_opener import RowOpener
from gui.widgets.basics import STRETCH, column, holder, label, row
from gui.widgets.plot import Plot, Series
from gui.widgets.table import TableView

MOST_DOTS, MOST_ROWS = 2000, 200
HEADINGS = ("Predicted", "True", "Residual", "Sample")


class ErrorsView(ResultView):
    title = "Errors"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.against, self.residuals = Plot("True", "Predicted"), Plot("Predicted", "Residual")
        self.workspace, self.heading, self.rows = (
            workspace,
            label(role="heading"),
            TableView("Samples"),
        )
        self.rows.fill_width()
        self.opener = RowOpener(workspace, self.rows)
        self.asked: Handle[replies.Illustrated] | None = None
        self.largest = holder(column(row(self.heading, STRETCH, self.opener), self.rows))
        layout = column(row(self.against, self.residuals), self.largest)
        layout.setStretch(0, 5)
        layout.setStretch(1, 4)
        self.setLayout(layout)
        for plot in (self.against, self.residuals):
            plot.scene().sigMouseClicked.connect(partial(self._open_dot, plot))

    def show_run(self, run: Run, scored: Scored) -> None:
        self.every = every = len(scored.true) // MOST_DOTS + 1
        true, predicted = scored.true[::every], scored.predicted[::every]
        ends, span = [true.min(), true.max()], [predicted.min(), predicted.max()]
        self.against.draw(
            [
                Series("perfect", ends, ends, "muted", "dashed"),
                Series("sample", true, predicted, "accent", "dots"),
            ]
        )
        self.residuals.draw(
            [
                Series("perfect", span, [0, 0], "muted", "dashed"),
                Series("sample", predicted, true - predicted, "accent", "dots"),
            ]
        )
        self._list_largest(run, scored)

    def _list_largest(self, run: Run, scored: Scored) -> None:
        residuals = scored.true - scored.predicted
        places = np.argsort(-np.abs(residuals), kind="stable")[:MOST_ROWS].tolist()
        self.opener.offer(run, places)
        self.largest.setVisible(bool(self.opener.places))
        if not self.opener.places:
            return
        self.heading.setText(f"{run.shown_set.capitalize()} samples, the largest errors first")
        numbers = np.stack([scored.predicted, scored.true, residuals], axis=1)[places].tolist()

        def show(texts: list[str]) -> None:
            self.rows.show_table(
                [HEADINGS, *((*a, b) for a, b in zip(numbers, texts, strict=True))]
            )

        show([""] * len(places))
        job = jobs.Illustrate(**self.workspace.about(run), part=run.shown_set, places=places)
        self.asked = self.workspace.helper.submit(job, instead_of=self.asked).then(
            lambda result: show(result.texts), lambda _: show([GONE] * len(places))
        )

    def _open_dot(self, plot: Plot, click: Any) -> None:
        found = plot.nearest(click.scenePos())
        opens = (
            self.opener.places and click.double() and click.button() == Qt.MouseButton.LeftButton
        )
        if opens and found and found[0].style == "dots":
            self.opener.open(found[1] * self.every)
