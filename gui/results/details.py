"""Views for one task each: regression's errors, a denoiser's work, anomaly scores, columns."""

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.results.metrics import Scored
from engine.runs.run import Run
from engine.worker import jobs
from gui.state.workspace import Workspace
from gui.widgets.bars import Bars
from gui.widgets.basics import STRETCH, column, label, row, scrolled
from gui.widgets.plot import Legend, Plot, Series
from gui.widgets.thumbnails import Thumbnails

MOST_DOTS = 2000


class ErrorsView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.against, self.residuals = Plot("True", "Predicted"), Plot("Predicted", "Residual")
        self.setLayout(row(self.against, self.residuals))

    def show_run(self, run: Run, scored: Scored) -> None:
        every = len(scored.true) // MOST_DOTS + 1
        true, predicted = scored.true[::every], scored.answers["prediction"][::every]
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


class DenoisingView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.images, self.plot, self.legend = (
            Thumbnails("Before and after", 96, group=3),
            Plot("Step", "Value"),
            Legend(),
        )
        self.setLayout(column(self.legend, self.images, self.plot))

    def show_run(self, run: Run, scored: Scored) -> None:
        stages = {
            "noisy": scored.answers["noisy"],
            "denoised": scored.answers["prediction"],
            "clean": scored.answers["clean"],
        }
        are_images = scored.interface.kind == "images"
        self.images.setVisible(are_images)
        self.plot.setVisible(not are_images)
        lines = []
        if are_images:
            images = (
                np.stack(list(stages.values()), axis=1)
                .reshape(-1, *scored.interface.shape)
                .clip(0, 255)
            )
            self.images.show_images(
                images, captions=[(name, "muted") for name in stages] * len(stages["clean"])
            )
        else:
            steps = range(scored.interface.shape[0])
            lines = [
                Series("noisy", steps, stages["noisy"][0, :, 0], "faint", "thin"),
                Series("denoised", steps, stages["denoised"][0, :, 0], "accent"),
                Series("clean", steps, stages["clean"][0, :, 0], "second", "dashed"),
            ]
            self.plot.draw(lines)
        self.legend.name(lines)


class AnomalyView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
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
        self.plot.mark([(float(np.log10(scored.interface.threshold or 1e-12)), "threshold")])
        self.legend.name(bars)


class ImportanceView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.bars = workspace, Bars("Column importance", 26)
        note = label(
            "How much the validation loss rises when a column's values are shuffled.", "note"
        )
        self.setLayout(column(scrolled(column(note, self.bars, STRETCH))))

    def show_run(self, run: Run, scored: Scored) -> None:
        self.run, rises = run, {}
        if run.importance.exists:
            rises = run.importance.read().rises
        else:
            self.workspace.helper.submit(
                jobs.PermutationImportance(**self.workspace.about(run))
            ).then(lambda _: self.show_run(run, scored) if self.run == run else None)
        largest = max([*rises.values(), 1e-12])
        self.bars.show_bars(
            [
                (name, max(rise, 0) / largest, f"{rise:.3g}")
                for name, rise in list(rises.items())[:100]
            ]
        )
