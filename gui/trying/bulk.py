"""A table or folder in, a CSV of predictions out."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.runs.run import Run
from engine.worker import jobs, replies
from gui.state.notice import Notice
from gui.state.workspace import Workspace
from gui.widgets.basics import ask_to_save


def predict_to_csv(
    parent: QWidget, workspace: Workspace, model: Run | Path, source: Path, explain: bool = False
) -> None:
    by, outdated, file = "", "", model.model_file if isinstance(model, Run) else model
    if isinstance(model, Run):
        by, outdated = f" by run {model.id}", workspace.outdated(model)

    def done(result: replies.Predicted) -> None:
        text = f"Wrote {result.total:,} predictions{by} to {output}."
        if result.failed:
            text += f" {result.failed:,} could not be read; the column error says why."
        if result.doubted:
            text += f" {result.doubted:,} are doubtful; the column note says why."
        doubtful = result.failed or result.doubted or outdated
        workspace.tell(Notice(f"{text} {outdated}".strip(), "advice" if doubtful else "good"))

    suggested = source.with_name(f"{source.stem} predictions.csv")
    if output := ask_to_save(parent, "Save the predictions", suggested, "CSV (*.csv)"):
        project = workspace.project.path
        job = jobs.Predict(model=file, inputs=[source], output=output, project=project, most_kept=0)
        workspace.helper.submit(job.changed(explain=explain)).then(done)
