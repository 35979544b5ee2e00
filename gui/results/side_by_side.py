"""Runs scored on one labelled file or folder."""

from PySide6.QtWidgets import QWidget

from engine.results.tables import evaluation_table, notes_on
from engine.results.verdict import Verdict
from engine.worker import replies
from gui.build.training_panel import as_notice
from gui.results.overview import score_tile
from gui.state.training import TrainingState
from gui.widgets.basics import STRETCH, column, label, scrolled
from gui.widgets.callout import Callout
from gui.widgets.table import TableView
from gui.widgets.tiles import Tiles

MOST_TILES = 6


class SideBySide(QWidget):
    def __init__(self, training: TrainingState) -> None:
        super().__init__()
        self.project = training.project
        self.title, self.verdict, self.tiles = label(role="title", wrap=True), Callout(), Tiles()
        self.notes, self.table = label(wrap=True), TableView("Scores on a file", fitted=True)
        parts = (self.title, self.verdict, self.tiles, self.notes, self.table, STRETCH)
        self.setLayout(column(scrolled(column(*parts, margin=16, spacing=12))))

    def show_scores(self, result: replies.EvaluatedOn) -> None:
        runs = [self.project.runs.get(each.run) for each in result.runs]
        scores = [each.evaluations[0] for each in result.runs]
        verdict = Verdict(None, None if runs[1:] else scores[0])
        self.title.setText(f"Scores on {scores[0].source}")
        self.verdict.say(as_notice(verdict, self.project) if verdict.text else None)
        tiles = [score_tile(each, f"Run {run.id}:") for run, each in zip(runs, scores, strict=True)]
        self.tiles.show_tiles(tiles[:MOST_TILES])
        self.notes.setText("\n".join(notes_on(scores)))
        self.table.show_table(evaluation_table(scores, runs))
