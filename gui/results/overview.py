"""A run at a glance: its score beside the baseline's, its curves, and what they say."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from engine.layers.base import count
from engine.results.diagnosis import diagnose
from engine.results.history import History
from engine.results.metrics import headline
from engine.results.runs import Run
from engine.results.stored import Evaluation
from engine.results.tables import score_table
from engine.settings import label_of
from gui.build.training_panel import as_notice
from gui.state.training import TrainingState
from gui.widgets.basics import STRETCH, column, label, row, scrolled
from gui.widgets.callout import Callout
from gui.widgets.curves import Curves
from gui.widgets.table import TableView
from gui.widgets.tiles import Tile, Tiles

REDRAW_MS = 300
_FIGURES = {"accuracy": "{:.1%}", "r2": "{:.3f}", "loss": "{:.4g}"}


class Overview(QWidget):
    def __init__(self, training: TrainingState) -> None:
        super().__init__()
        self.training = training
        self.run: Run | None = None
        self.tiles, self.message = Tiles(), label(wrap=True)
        self.scores, self.curves = TableView("Scores", fitted=True), Curves()
        self.verdict = Callout()
        left = column(label("Scores", "heading"), self.scores, self.verdict, self.message, STRETCH)
        right = column(row(label("Curves", "heading"), STRETCH, self.curves.legend), self.curves)
        right.setStretch(1, 1)
        below = row(left, right, spacing=24)
        below.setStretch(1, 1)
        layout = column(self.tiles, below, spacing=14)
        layout.setStretch(1, 1)
        self.setLayout(column(scrolled(layout)))
        self.timer = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self.timer.timeout.connect(self._draw)
        training.advanced.connect(self._follow)

    def show_run(self, run: Run) -> None:
        self.run, self.record, self.document = run, run.record(), run.document()
        self.history = run.history()
        record = self.record
        parts = [run.read(p, Evaluation) for p in ("validation", "test") if run.has(f"{p}.json")]
        tiles = [*map(_score, parts), *_best_baseline(parts)]
        if record.status != "running":
            spent = f"{count(record.epochs, 'epoch')}, on the {record.device or 'CPU'}"
            tiles.append(("Training time", f"{record.seconds:.0f} s", spent))
        layers = count(sum(node.enabled for node in self.document.nodes), "layer")
        self.tiles.show_tiles([*tiles, ("Parameters", f"{record.parameters:,}", layers)])
        unscored = not parts and run.has("weights.npz") and not run.has("training.json")
        self.message.setText(record.message or "Press Test to score this run." * unscored)
        self.scores.show_table(score_table(run))
        self.scores.setMinimumWidth(max(self.scores.horizontalHeader().length(), 320))
        self._draw()

    @property
    def live(self) -> bool:
        return self.training.busy and self.run == self.training.run

    def _follow(self) -> None:
        if self.live and self.isVisible() and not self.timer.isActive():
            self.timer.start()

    def _draw(self) -> None:
        record, document = self.record, self.document
        history = self.training.history if self.live else self.history
        ended, diverged = record.status != "running", record.trouble == "diverged"
        reading = diagnose(history, document, record.chance_loss, ended, diverged)
        self.verdict.say(as_notice(reading, self.training.project))
        self.curves.show_history(
            history,
            History(),
            document.training.epochs if self.live else len(history.epochs),
            document.signature.task == "classification",
            reading,
        )


def short_score(scores: dict[str, float]) -> str:
    name = headline(scores)
    return "R² " * (name == "r2") + _FIGURES[name].format(scores[name]) if name else ""


def _score(scored: Evaluation) -> Tile:
    name = headline(scored.metrics) or "loss"
    remark = f"on {count(scored.samples, 'sample')}"
    if scored.interval:
        remark = "95% interval {:.1%}–{:.1%}".format(*scored.interval)
    title = f"{scored.part.capitalize()} {label_of(name) if name == 'r2' else name}"
    return title, _FIGURES[name].format(scored.metrics[name]), remark


def _best_baseline(parts: list[Evaluation]) -> list[Tile]:
    """The one to beat, on the last part that was scored."""
    name = headline(parts[-1].metrics) if parts else None
    if not name:
        return []
    rivals = {who: scores[name] for who, scores in parts[-1].baselines.items() if name in scores}
    ranked = sorted(rivals, key=rivals.__getitem__, reverse=name != "loss")
    return [
        ("Best baseline", _FIGURES[name].format(rivals[who]), f"{who}, on {parts[-1].part} data")
        for who in ranked[:1]
    ]
