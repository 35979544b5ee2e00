"""ROC and precision-recall curves, with a threshold to move along them."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider

from engine.project import edits
from engine.runs.run import Run
from engine.tasks import Task
from engine.tasks.metrics import Scored, roc
from engine.worker import jobs, replies
from gui.state.notice import Notice
from gui.state.workspace import Workspace
from gui.views.base import ResultView
from gui.widgets.basics import button, column, label, row
from gui.widgets.plot import Plot, Series

NOTCHES = 200


class ThresholdView(ResultView):
    title = "Threshold"

    @staticmethod
    def suits(run: Run, task: Task) -> bool:
        return task.has_positive and run.shown_set == "validation"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace, self.slider, self.words = (
            workspace,
            QSlider(Qt.Orientation.Horizontal),
            label(wrap=True),
        )
        self.roc, self.precision = Plot("False alarm rate", "Recall"), Plot("Recall", "Precision")
        self.slider.setRange(0, NOTCHES)
        self.slider.setAccessibleName("Threshold")
        self.slider.valueChanged.connect(lambda notch: self._move(float(self.notches[notch])))
        keep = button(
            "Keep in the model", self._keep, tip="Predictions and exports then use this threshold"
        )
        layout = column(
            self.words,
            row(self.slider, keep, spacing=16),
            row(self.roc, self.precision),
            spacing=12,
        )
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def show_run(self, run: Run, scored: Scored) -> None:
        self.run, self.scored = run, scored
        shares = np.linspace(0, 1, NOTCHES + 1)
        self.notches = (
            np.quantile(scored.scores, shares**0.5)
            if not scored.task.classifies
            else shares.round(3)
        )
        self.positive = scored.true == scored.positive
        _, self.true_positives, self.false_positives = roc(self.positive, scored.scores)
        self.slider.setValue(int(np.abs(self.notches - (scored.task.threshold or 0)).argmin()))
        self._move(scored.task.threshold or 0)

    def _move(self, threshold: float) -> None:
        self.threshold = threshold
        moved = replace(self.scored, task=replace(self.scored.task, threshold=threshold))
        scores, few = moved.metrics(), slice(None, None, len(self.true_positives) // 500 + 1)
        positives, negatives = max(self.positive.sum(), 1), max((~self.positive).sum(), 1)
        false_alarms = (moved.predicted[~self.positive] == moved.positive).sum() / negatives
        recall = self.true_positives[few] / positives
        false_positives = np.append(0, self.false_positives[few] / negatives)
        self.roc.draw([
            Series("chance", [0, 1], [0, 1], "faint", "dashed"),
            Series("ROC", false_positives, np.append(0, recall), "accent"),
            Series("threshold", [false_alarms], [scores["recall"]], "second", "marked"),
        ])  # fmt: skip
        precision = self.true_positives / (self.true_positives + self.false_positives)
        self.precision.draw([
            Series("curve", recall, precision[few], "accent"),
            Series("threshold", [scores["recall"]], [scores["precision"]], "second", "marked"),
        ])  # fmt: skip
        self.precision.setRange(xRange=(0, 1), yRange=(0, 1))
        self.words.setText(
            f"From {threshold:.3g} up, the answer is {moved.labels[moved.positive]}: "
            f"precision {scores['precision']:.1%}, recall {scores['recall']:.1%}, "
            f"accuracy {scores['accuracy']:.1%}. AUC is {scores.get('auc', np.nan):.3f}."
        )

    def _keep(self) -> None:
        def kept(result: replies.ThresholdSet) -> None:
            self.workspace.project.edit(partial(edits.set_data, **result.settings))
            later = ", and so will the project's later runs" if result.settings else ""
            text = f"Run {result.run} now has this threshold{later}. Export it again to take that along."
            self.workspace.tell(Notice(text, "good"))
            self.workspace.runs_changed.emit()

        job = jobs.SetThreshold(**self.workspace.about(self.run), threshold=self.threshold)
        self.workspace.helper.submit(job).then(kept)
