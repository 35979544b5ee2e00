import numpy as np

from engine.runs.run import Run
from engine.tasks.metrics import Scored
from gui.state.workspace import Workspace
from gui.views.base import ResultView
from gui.widgets.basics import column
from gui.widgets.plot import Legend, Plot, Series
from gui.widgets.thumbnails import Thumbnails


class DenoisingView(ResultView):
    title = "Before and after"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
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
        are_images = stages["clean"].dtype == np.uint8
        self.images.setVisible(are_images)
        self.plot.setVisible(not are_images)
        lines = []
        if are_images:
            images = (
                np.stack(list(stages.values()), axis=1)
                .reshape(-1, *stages["clean"].shape[1:])
                .clip(0, 255)
            )
            self.images.show_images(
                images, captions=[(name, "muted") for name in stages] * len(stages["clean"])
            )
        else:
            steps = range(stages["clean"].shape[1])
            lines = [
                Series("noisy", steps, stages["noisy"][0, :, 0], "faint", "thin"),
                Series("denoised", steps, stages["denoised"][0, :, 0], "accent"),
                Series("clean", steps, stages["clean"][0, :, 0], "second", "dashed"),
            ]
            self.plot.draw(lines)
        self.legend.name(lines)
