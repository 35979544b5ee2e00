from engine.runs.run import Run
from engine.tasks.metrics import Scored
from gui.state.workspace import Workspace
from gui.views.base import ResultView
from gui.widgets.basics import row
from gui.widgets.plot import Plot, Series

MOST_DOTS = 2000


class ErrorsView(ResultView):
    title = "Errors"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.against, self.residuals = Plot("True", "Predicted"), Plot("Predicted", "Residual")
        self.setLayout(row(self.against, self.residuals))

    def show_run(self, run: Run, scored: Scored) -> None:
        every = len(scored.true) // MOST_DOTS + 1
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
