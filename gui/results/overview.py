"""A run at a glance: its score beside the baseline's, its curves, and what they say."""

from dataclasses import replace

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from engine.base.settings import label_of
from engine.layers.base import count
from engine.results.diagnosis import diagnose
from engine.results.stored import stored_evaluations
from engine.results.tables import notes_on, score_table
from engine.results.verdict import Verdict, figure, standing
from engine.runs.history import History
from engine.runs.records import Evaluation
from engine.runs.run import Run
from engine.tasks.metrics import headline
from gui.build.training_panel import as_notice
from gui.state.training import TrainingState
from gui.widgets.basics import STRETCH, column, label, row, scrolled
from gui.widgets.callout import Callout
from gui.widgets.curves import Curves
from gui.widgets.table import TableView
from gui.widgets.tiles import Tile, Tiles

REDRAW_MS = 300
CURVES_WIDTH, SCROLLBAR = 240, 20


class Overview(QWidget):
    def __init__(self, training: TrainingState) -> None:
        super().__init__()
        self.training = training
        self.run: Run | None = None
        self.tiles, self.message = Tiles(), label(role="note", wrap=True)
        self.scores, self.curves = TableView("Scores", fitted=True), Curves()
        self.verdict = Callout()
        left = column(label("Scores", "heading"), self.scores, self.message, STRETCH)
        right = column(row(label("Curves", "heading"), STRETCH, self.curves.legend), self.curves)
        right.setStretch(1, 1)
        self.below = below = row(left, right, spacing=24)
        below.setStretch(1, 1)
        layout = column(self.verdict, self.tiles, below, spacing=14)
        layout.setStretch(2, 1)
        self.setLayout(column(scrolled(layout)))
        self.timer = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self.timer.timeout.connect(self._draw)
        training.advanced.connect(self._follow)

    def show_run(self, run: Run) -> None:
        self.run, self.record, self.document = run, run.record(), run.document()
        self.history = run.history()
        record = self.record
        scored_sets = [each for each in stored_evaluations(run) if each.part != "training"]
        tiles = [*map(score_tile, scored_sets), *_best_baseline(scored_sets)]
        if record.status != "running":
            spent = f"{count(record.epochs, 'epoch')}, on the {record.device or 'CPU'}"
            tiles.append(("Training time", f"{record.seconds:.0f} s", spent))
        layers = count(sum(node.enabled for node in self.document.nodes), "layer")
        self.tiles.show_tiles([*tiles, ("Parameters", f"{record.parameters:,}", layers)])
        unscored = not scored_sets and run.weights.exists and not run.evaluation("training").exists
        notes = [
            self.training.workspace.outdated(run),
            record.message or ("Press Test to score this run." if unscored else ""),
            f"It started from the weights of run {record.parent}." if record.parent else "",
            *record.remarks,
            *notes_on(scored_sets),
        ]
        self.message.setText("\n".join(filter(None, notes)))
        self.scored = scored_sets[-1] if scored_sets else None
        self.scores.show_table(score_table(run))
        self._arrange()
        self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """With many sets and baselines, the curves go below the scores."""
        wanted, room = max(self.scores.horizontalHeader().length(), 320), self.width() - SCROLLBAR
        beside, ways = wanted + CURVES_WIDTH <= room, QBoxLayout.Direction
        self.below.setDirection(ways.LeftToRight if beside else ways.TopToBottom)
        self.scores.setMinimumWidth(wanted if beside else 0)

    @property
    def live(self) -> bool:
        return self.training.busy and self.run == self.training.run

    def _fit_trees(self) -> None:
        if self.run:
            self.training.workspace.fit_trees(self.run)

    def _follow(self) -> None:
        if self.live and self.isVisible() and not self.timer.isActive():
            self.timer.start()

    def _draw(self) -> None:
        record, document = self.record, self.document
        history = self.training.history if self.live else self.history
        ended, diverged = record.status != "running", record.trouble == "diverged"
        reading = diagnose(history, document, record.chance_loss, ended, diverged)
        verdict = Verdict(
            None if record.status == "imported" else reading, None if self.live else self.scored
        )
        notice = as_notice(verdict, self.training.project)
        if verdict.awaits_trees:
            notice = replace(
                notice, actions={"Try boosted trees": self._fit_trees} | notice.actions
            )
        self.verdict.say(notice if verdict.text else None)
        self.curves.show_history(
            history,
            History(),
            document.training.epochs if self.live else len(history.epochs),
            document.signature.task.classifies,
            reading,
        )


def short_score(scores: dict[str, float]) -> str:
    name = headline(scores)
    return ("R² " if name == "r2" else "") + figure(name, scores[name]) if name else ""


def score_tile(scored: Evaluation, title: str = "") -> Tile:
    """In the score that its baseline has too."""
    rival = standing(scored)
    name = rival.metric if rival else headline(scored.metrics) or "loss"
    remark = f"on {count(scored.samples, 'sample')}"
    if scored.interval and name == "accuracy":
        remark = "95% interval {:.1%}–{:.1%}".format(*scored.interval)
    if name == "cost":
        remark = f"per sample, on {scored.samples:,}"
    title = (
        f"{title or scored.part.capitalize()} {label_of(name) if name in ('r2', 'auc') else name}"
    )
    return title, figure(name, scored.metrics[name]), remark


def _best_baseline(scored_sets: list[Evaluation]) -> list[Tile]:
    """The one to beat, on the last set that was scored."""
    rival = standing(scored_sets[-1]) if scored_sets else None
    return (
        [("Best baseline", rival.figures[1], f"{rival.baseline}, on {scored_sets[-1].subject}")]
        if rival
        else []
    )
