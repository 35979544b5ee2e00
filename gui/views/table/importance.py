from engine.runs.run import Run
from engine.tasks import Task
from engine.tasks.metrics import Scored
from engine.worker import jobs
from gui.state.workspace import Workspace
from gui.views.base import ResultView
from gui.widgets.bars import Bars
from gui.widgets.basics import STRETCH, column, label, scrolled


class ImportanceView(ResultView):
    title = "Columns"

    @staticmethod
    def suits(run: Run, task: Task) -> bool:
        return run.shown_set == "validation"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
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
            job = jobs.PermutationImportance(**self.workspace.about(run))
            self.workspace.helper.submit(job).then(
                lambda _: self.show_run(run, scored) if self.run == run else None
            )
        largest = max([*rises.values(), 1e-12])
        self.bars.show_bars(
            [
                (name, max(rise, 0) / largest, f"{rise:.3g}")
                for name, rise in list(rises.items())[:100]
            ]
        )
