import numpy as np

from engine.runs.run import Run
from engine.tasks.metrics import Scored
from gui.state.workspace import Workspace
from gui.views.base import ResultView
from gui.widgets.basics import column
from gui.widgets.plot import Legend, Plot, Series


class AnomalyView(ResultView):
    title = "Scores"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.plot, self.legend = Plot("Score, as a power of ten", "Share of samples"), Legend()
        self.setLayout(column(self.legend, self.plot))

    def show_run(self, run: Run, scored: Scored) -> None:
        scores = np.log10(np.maximum(scored.scores, 1e-12))
        edges = np.histogram_bin_edges(scores, 40)
        groups = (
            {name: scores[scored.true == i] for i, name in enumerate(scored.labels)}
            if scored.classifies
            else {"all": scores}
        )
        width = (edges[1] - edges[0]) / len(groups)
        bars = [
            Series(
                name,
                edges[:-1] + width * (index + 0.5),
                np.histogram(values, edges)[0] / max(len(values), 1),
                ("accent", "second")[index],
                "bars",
                width * 0.9,
            )
            for index, (name, values) in enumerate(groups.items())
        ]
        self.plot.draw(bars)
        self.plot.mark([(float(np.log10(scored.task.threshold or 1e-12)), "threshold")])
        self.legend.name(bars)
