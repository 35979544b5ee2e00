"""Which columns a model relies on, and what each does to its answer."""

from itertools import cycle

import numpy as np

from engine.runs.records import Dependence, Importance
from engine.runs.run import Run
from engine.tasks import Task
from engine.tasks.metrics import Scored
from engine.worker import jobs, replies
from gui.state.worker import Handle
from gui.state.workspace import Workspace
from gui.theme import SERIES_COLOURS
from gui.views.base import ResultView
from gui.views.table.bars import SignedBars
from gui.widgets.basics import STRETCH, column, label, row, scrolled
from gui.widgets.plot import Legend, Plot, Series

MOST_BARS = 100
_IMPORTANCE = "How much the validation loss rises when a column is shuffled, with its 95% interval."
_EFFECT = "The mean answer if every row had that value. All columns share one scale."


class ImportanceView(ResultView):
    title = "Columns"

    @staticmethod
    def suits(run: Run, task: Task) -> bool:
        return run.shown_set == "validation"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace, self.bars = workspace, SignedBars("Column importance", 26)
        self.asked: Handle[replies.Published] | None = None
        self.effects: dict[str, Dependence] = {}
        self.plot, self.legend = Plot("Value", "Mean answer"), Legend()
        self.legend.setWordWrap(True)
        self.note, self.about_effect = label(role="note", wrap=True), label(role="note", wrap=True)
        self.area = scrolled(column(self.bars, STRETCH))
        left = column(label("Permutation importance", "heading"), self.note, self.area)
        right = column(
            label("Partial dependence", "heading"), self.about_effect, self.plot, self.legend
        )
        right.setStretch(2, 1)
        layout = row(left, right, spacing=24)
        layout.setStretch(0, 4)
        layout.setStretch(1, 5)
        self.setLayout(layout)
        self.bars.picked.connect(self._show_effect)

    def show_run(self, run: Run, scored: Scored) -> None:
        self.run, found = run, run.importance.get() or Importance(rises={})
        self._show(found)
        if found.effects is not None:
            return

        def show(result: replies.Published | replies.Failed) -> None:
            if self.run == run and isinstance(result, replies.Failed):
                self.about_effect.setText(result.message)
            elif self.run == run:
                self._show(run.importance.read())

        self.about_effect.setText("Measuring each column…")
        job = jobs.PermutationImportance(**self.workspace.about(run))
        self.asked = self.workspace.helper.submit(job, instead_of=self.asked).then(show, show)

    def _show(self, found: Importance) -> None:
        self.effects, rises = found.effects or {}, [*found.rises.items()][:MOST_BARS]
        more = f" These are the first {MOST_BARS} of {len(found.rises):,}."
        self.note.setText(_IMPORTANCE + (more if len(found.rises) > MOST_BARS else ""))
        self.bars.show_bars(
            [(name, rise, f"{rise:.3g}") for name, rise in rises],
            [found.margins.get(name, 0) for name, _ in rises],
        )
        if means := [y for e in self.effects.values() for ys in e.curves.values() for y in ys]:
            self.plot.setYRange(min(means), max(means))
        self._draw([])
        self.bars.pick(0)

    def _show_effect(self, index: int) -> None:
        name, pitch = self.bars.bars[index][0], self.bars.pitch
        self.area.ensureVisible(0, index * pitch + pitch // 2, 0, pitch)
        if not (effect := self.effects.get(name)):
            self.about_effect.setText("There is no curve for this column.")
            self._draw([])
            return
        self.about_effect.setText(_EFFECT)
        names = [each or "(missing)" for each in effect.values if isinstance(each, str)]
        x = np.arange(len(names)) if names else np.array(effect.values)
        curves = zip(sorted(effect.curves.items()), cycle(SERIES_COLOURS))
        series = [
            Series(quantity, x, y, colour, "marked" if effect.ordered else "dots", 12, names)
            for (quantity, y), colour in curves
        ]
        only = series[0].name
        self.plot.name_axes(name, "Mean answer" if series[1:] else f"Mean {only}")
        self.plot.name_ticks(names, len(names) // 4 + 1 if effect.ordered else 1)
        self.plot.setXRange(x[0], x[-1], padding=0.07 if effect.ordered else 0.5 / len(x))
        self._draw(series)

    def _draw(self, series: list[Series]) -> None:
        self.plot.draw(series)
        self.legend.name(series if series[1:] else [])
