"""A threshold to move along the ROC and precision-recall curves, or to choose by the errors' costs."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QLineEdit, QSlider

from engine.data.decoding.cells import typed_number
from engine.layers.base import count
from engine.project import edits
from engine.project.data import MOST_COST
from engine.runs.run import Run
from engine.tasks import Task
from engine.tasks.base import Costs
from engine.tasks.metrics import Counts, Scored, amount, roc
from engine.tasks.thresholds import cheapest
from engine.worker import jobs, replies
from gui.state.notice import Notice
from gui.state.workspace import Workspace
from gui.views.base import ResultView
from gui.widgets.basics import button, column, label, restyle, row, tooltip
from gui.widgets.plot import Plot, Series

NOTCHES = 200
_ERRORS = {
    "A false alarm costs": "A false positive: a sample that is flagged wrongly. In any unit",
    "A miss costs": "A false negative: a positive sample that is not flagged. In the same unit",
}


class ThresholdView(ResultView):
    title = "Threshold"

    @staticmethod
    def suits(run: Run, task: Task) -> bool:
        return task.has_positive and run.shown_set == "validation"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace, self.slider = workspace, QSlider(Qt.Orientation.Horizontal)
        self.counts, self.words = label(role="title"), label(wrap=True)
        self.roc, self.precision = Plot("False alarm rate", "Recall"), Plot("Recall", "Precision")
        self.cost_plot, self.advice = Plot("Threshold", "Cost per sample"), label(wrap=True)
        self.shown: tuple[Run, Task] | None = None
        self.slider.setRange(0, NOTCHES)
        self.slider.setAccessibleName("Threshold")
        self.slider.valueChanged.connect(lambda notch: self._move(float(self.notches[notch])))
        self.fields, asking = [QLineEdit(), QLineEdit()], row()
        for field, (name, meaning) in zip(self.fields, _ERRORS.items(), strict=True):
            field.setAccessibleName(name)
            field.setToolTip(tooltip(f"{meaning}."))
            field.setFixedWidth(76)
            field.textEdited.connect(self._find_cheapest)
            asking.addWidget(label(name, "field"))
            asking.addWidget(field)
        asking.addWidget(button("Find the cheapest", self._find_cheapest))
        asking.addWidget(self.advice, 1)
        keep = button(
            "Keep in the model", self._keep, tip="Predictions and exports then use this threshold"
        )
        layout = column(
            column(self.counts, self.words, spacing=2),
            row(self.slider, keep, spacing=16),
            asking,
            row(self.roc, self.precision, self.cost_plot),
            spacing=12,
        )
        layout.setStretch(3, 1)
        self.setLayout(layout)

    @property
    def costs(self) -> Costs | None:
        alarm, miss = (typed_number(each.text()) for each in self.fields)
        return (alarm, miss) if all(0 < each <= MOST_COST for each in (alarm, miss)) else None

    def show_run(self, run: Run, scored: Scored) -> None:
        self.run, self.scored, task = run, scored, scored.task
        shares = np.linspace(0, 1, NOTCHES + 1)
        self.notches = (
            shares.round(3) if task.classifies else np.quantile(scored.scores, shares**0.5)
        )
        self.positive = scored.true == scored.positive
        self.thresholds, self.true_positives, self.false_positives = roc(
            self.positive, scored.scores
        )
        # The page refreshes when any job ends, which must not undo a choice that is under way.
        if self.shown != (run, task):
            self.shown, self.threshold = (run, task), task.threshold or 0
            for field, cost in zip(self.fields, task.costs or (None, None), strict=True):
                field.setText(f"{cost:.12g}" if cost else "")
        self._weigh()
        self._move(self.threshold)

    def _weigh(self) -> None:
        self.best = cheapest(self.scored, self.costs) if self.costs else None

    def _find_cheapest(self) -> None:
        self._weigh()
        self._move(self.threshold if self.best is None else self.best)

    def _at(self, threshold: float) -> Scored:
        return replace(self.scored, task=replace(self.scored.task, threshold=threshold))

    def _move(self, threshold: float) -> None:
        self.threshold, moved = threshold, self._at(threshold)
        if not self.slider.isSliderDown() and self.notches[self.slider.value()] != threshold:
            with QSignalBlocker(self.slider):
                self.slider.setValue(int(np.abs(self.notches - threshold).argmin()))
        scores, counts = moved.metrics(), moved.counts()
        self.counts.setText(
            f"It {counts.words}: {count(counts.false_positives, 'false alarm')} "
            f"and {count(counts.false_negatives, 'miss')}"
        )
        self.words.setText(
            f"From {threshold:.3g} up, the answer is {moved.labels[moved.positive]}. "
            f"On {count(len(self.positive), 'validation sample')}: "
            f"precision {scores['precision']:.1%}, recall {scores['recall']:.1%}, "
            f"accuracy {scores['accuracy']:.1%}. AUC is {scores.get('auc', np.nan):.3f}."
        )
        self._advise(counts)
        self._draw(counts, scores)

    def _advise(self, counts: Counts) -> None:
        text, is_wrong = "Give both to find the cheapest threshold.", False
        if (costs := self.costs) and self.best is not None:
            here, least = counts.cost(costs), self._at(self.best).counts().cost(costs)
            text = f"These errors cost {amount(here)}, "
            text += f"against {amount(least)} at {self.best:.3g}." if here > least else "the least."
        elif all(each.text().strip() for each in self.fields):
            text, is_wrong = "Each cost must be a number above 0.", True
        self.advice.setText(text)
        restyle(self.advice, "role", "error" if is_wrong else "" if costs else "note")

    def _draw(self, counts: Counts, scores: dict[str, float]) -> None:
        few = slice(None, None, len(self.thresholds) // 500 + 1)
        caught, alarms = self.true_positives[few], self.false_positives[few]
        negatives, recall = max((~self.positive).sum(), 1), caught / max(counts.positives, 1)
        alarm_rate = counts.false_positives / negatives
        self.roc.draw([
            Series("chance", [0, 1], [0, 1], "faint", "dashed"),
            Series("ROC", np.append(0, alarms / negatives), np.append(0, recall), "accent"),
            Series("threshold", [alarm_rate], [scores["recall"]], "second", "marked"),
        ])  # fmt: skip
        self.precision.draw([
            Series("curve", recall, caught / (caught + alarms), "accent"),
            Series("threshold", [scores["recall"]], [scores["precision"]], "second", "marked"),
        ])  # fmt: skip
        self.precision.setRange(xRange=(0, 1), yRange=(0, 1))
        costs, size = self.costs or (1, 1), len(self.positive)
        means = (costs[0] * alarms + costs[1] * (counts.positives - caught)) / size
        self.cost_plot.draw([
            Series("cost" if self.costs else "at 1 for each", self.thresholds[few], means, "accent"),
            Series("threshold", [self.threshold], [counts.cost(costs) / size], "second", "marked"),
        ])  # fmt: skip
        # A few anomaly scores lie far beyond all others.
        usual = 1 if self.scored.task.classifies else np.quantile(self.thresholds, 0.98)
        self.cost_plot.setXRange(0, max(usual, self.threshold))

    def _keep(self) -> None:
        by_costs = self.threshold == self.best

        def kept(result: replies.ThresholdSet) -> None:
            self.workspace.project.edit(partial(edits.set_data, **result.settings))
            later = ", and so will the project's later runs"
            later = ", and later runs will find their own from these costs" if by_costs else later
            text = f"Run {result.run} now has this threshold{later if result.settings else ''}."
            self.workspace.tell(Notice(f"{text} Export it again to take that along.", "good"))
            self.workspace.runs_changed.emit()

        job = jobs.SetThreshold(
            **self.workspace.about(self.run),
            threshold=None if by_costs else self.threshold,
            costs=self.costs,
        )
        self.workspace.helper.submit(job).then(kept)
