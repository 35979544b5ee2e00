"""A table or folder in, a CSV of predictions out."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.worker import jobs
from gui.state.notice import Notice
from gui.state.workspace import Workspace
from gui.widgets.basics import ask_to_save


def predict_to_csv(parent: QWidget, workspace: Workspace, model: Path, source: Path) -> None:
    def done(result: jobs.Predicted) -> None:
        text = f"Wrote {result.total:,} predictions to {output}."
        if result.failed:
            text += f" {result.failed:,} could not be read; the column error says why."
        if result.doubted:
            text += f" {result.doubted:,} are doubtful; the column note says why."
        workspace.tell(Notice(text, "advice" if result.failed or result.doubted else "good"))

    suggested = source.with_name(f"{source.stem} predictions.csv")
    if output := ask_to_save(parent, "Save the predictions", suggested, "CSV (*.csv)"):
        workspace.ask(jobs.Predict(model=model, inputs=[source], output=output, most_kept=0), done)
