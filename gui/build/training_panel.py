"""Live curves, what they say, and the training settings."""

from functools import partial
from math import log10

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from engine.base.settings import label_of
from engine.project import edits
from engine.project.training import Training
from engine.results.verdict import Verdict
from engine.worker import jobs, replies
from gui.state.notice import Notice, Tone
from gui.state.project import Project
from gui.state.training import TrainingState
from gui.widgets.basics import STRETCH, Choice, button, column, holder, label, row
from gui.widgets.callout import Callout
from gui.widgets.curves import Curves
from gui.widgets.form import Form
from gui.widgets.plot import Plot, Series

REDRAW_MS = 80


class TrainingPanel(QWidget):
    def __init__(self, training: TrainingState) -> None:
        super().__init__()
        self.training, self.workspace, self.project = training, training.workspace, training.project
        self.curves, self.verdict = Curves(), Callout()
        self.scores = label(role="note", wrap=True)
        self.form = Form(Training, chosen=["start_from"])
        self.form.edited.connect(self._edit)
        self.form.more.clicked.connect(self._show_settings)
        self.device, self.cluster = Choice("Device"), QLineEdit()
        self.device.chosen.connect(partial(setattr, training, "wanted_device"))
        self.cluster.setPlaceholderText("This computer")
        self.cluster.setAccessibleName("Cluster address")
        self.cluster.setToolTip(
            "The address of a Dask scheduler, such as tcp://host:8786. Your data is sent there."
        )
        self.cluster.textChanged.connect(lambda text: setattr(training, "cluster", text.strip()))
        self.why, where = label(role="note", wrap=True), QFormLayout()
        for title, editor in (("Device", self.device), ("Cluster", self.cluster)):
            caption = label(title, "field")
            caption.setMinimumSize(108, 28)
            where.addRow(caption, editor)
        self.elsewhere = holder(
            column(where, self.why, button("Find a learning rate", self.find_rate, "link"))
        )
        layout = column(
            row(label("Training", "heading"), STRETCH, self.curves.legend),
            self.curves,
            self.scores,
            self.verdict,
            self.form,
            self.elsewhere,
            margin=14,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.timer = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self.timer.timeout.connect(self.draw)
        training.advanced.connect(self._draw_soon)
        training.changed.connect(self._draw_soon)
        training.changed.connect(self._show_settings)
        self.project.changed.connect(self._settings_changed)
        self.workspace.runs_changed.connect(self._show_settings)

    def draw(self) -> None:
        training, reading = self.training, self.training.reading
        document = training.document if training.history.points else self.project.document
        self.curves.show_history(
            training.history,
            training.earlier,
            document.training.epochs,
            document.signature.task.classifies,
            reading,
        )
        chosen = training.history.epochs[-1].metrics if training.history.epochs else {}
        scores = " · ".join(f"{label_of(name)} {value:.3g}" for name, value in chosen.items())
        self.scores.setText(f"Validation: {scores}")
        self.scores.setVisible(bool(chosen))
        waiting = "Getting ready…" if training.busy else "Press Train, and the curves appear here."
        self.verdict.say(
            as_notice(training.verdict, self.project) if reading else Notice(waiting, "plain")
        )

    def find_rate(self) -> None:
        job = jobs.FindRate(
            project=self.project.path,
            document=self.project.document,
            device=self.training.wanted_device,
        )
        if self.training.busy:
            self.workspace.tell(Notice("The learning rate finder starts when this run has ended."))
        self.workspace.trainer.submit(job).then(self._show_rates)

    def _show_rates(self, found: replies.RateFound) -> None:
        dialog, plot = QDialog(self), Plot("Learning rate", "Loss", 260)
        plot.setLogMode(x=True)
        plot.draw([Series("loss", found.rates, found.losses, "accent")])
        plot.mark([(log10(found.suggested), "suggested")])

        def use() -> None:
            self.project.edit(partial(edits.set_training, learning_rate=found.suggested))
            dialog.accept()

        note = label(
            "A good rate lies where the loss falls steeply, well before it turns up.", "note"
        )
        dialog.setLayout(
            column(
                plot,
                row(note, STRETCH, button(f"Use {found.suggested:g}", use, "primary")),
                margin=16,
            )
        )
        dialog.setWindowTitle("Learning rate finder")
        dialog.finished.connect(dialog.deleteLater)
        dialog.show()

    def _draw_soon(self) -> None:
        if not self.timer.isActive():
            self.timer.start()

    def _settings_changed(self) -> None:
        if self.form.settings != self.project.document.training:
            self._show_settings()
            self._draw_soon()

    def _show_settings(self) -> None:
        settings, probe = self.project.document.training, self.training.probe
        runs = (
            [run.id for run in self.project.runs.all()[-30:] if run.weights.exists]
            if self.form.unfolded
            else []
        )
        ids = sorted({*runs, *filter(None, [settings.start_from])}, reverse=True)
        self.form.show_values(
            settings, settings.irrelevant(), {"start_from": [(f"Run {each}", each) for each in ids]}
        )
        devices = (
            [
                (f"{each.label}, {(each.memory or 0) / 2**30:.0f} GB", each.id)
                for each in probe.devices
            ]
            if probe
            else []
        )
        self.device.offer([("Auto", "auto"), *devices], self.training.wanted_device)
        self.why.setText(probe.why_no_gpu if probe else "Looking for devices…")
        self.elsewhere.setVisible(self.form.unfolded)

    def _edit(self, settings: Training) -> None:
        """The learning rate is the one setting that reaches a run in progress."""
        if settings.learning_rate != self.project.document.training.learning_rate:
            self.training.steer(learning_rate=settings.learning_rate)
        self.project.edit(lambda document: document.changed(training=settings))


def as_notice(verdict: Verdict, project: Project) -> Notice:
    """Green only for a model that is known to beat its baseline."""
    fix = verdict.reading and verdict.reading.fix
    actions = {fix.label: partial(project.edit, fix.apply)} if fix else {}
    tone: Tone = "advice" if verdict.is_alarming else "good" if verdict.is_good else "plain"
    text = " ".join(filter(None, [verdict.against_baseline, verdict.of_the_curves]))
    return Notice(text, tone, dict(actions), verdict.title)
