"""The run in progress, or the last one, and the orders that steer it."""

from contextlib import suppress
from functools import partial
from typing import Literal

from PySide6.QtCore import QObject, Signal

from engine.base.errors import InputError
from engine.project import edits
from engine.project.document import Document
from engine.results.diagnosis import Reading, diagnose
from engine.results.differences import KEEPS_ITS_SAMPLES
from engine.results.verdict import Verdict, last_held_out
from engine.runs import events
from engine.runs.history import History
from engine.runs.records import Evaluation, LayerHealth, Trouble
from engine.runs.run import Run
from engine.worker import jobs, replies
from gui.state.notice import Notice
from gui.state.workspace import Workspace

RUNS_PER_WORKER = 10
"""TensorFlow never frees what it has compiled, so the worker is replaced now and then."""
Phase = Literal["idle", "starting", "training", "paused", "stopping", "finishing"]


class TrainingState(QObject):
    changed = Signal()
    """The phase, the device or the layers' health."""
    advanced = Signal()
    """The curves."""
    finished = Signal(object)
    snapshot = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace, self.project = workspace, workspace.project
        self.phase: Phase = "idle"
        self.run: Run | None = None
        self.document = Document()
        """The run's own."""
        self.history, self.earlier = History(), History()
        self.chance: float | None = None
        self.scored: Evaluation | None = None
        self.trouble: Trouble = None
        self.runs_done = 0
        self.seconds_left: float | None = None
        self.health: tuple[LayerHealth, ...] = ()
        self.probe: replies.DevicesProbed | None = None
        self.wanted_device, self.cluster, self.device = "auto", "", ""
        self.project.replaced.connect(self._show_last_run)
        workspace.runs_changed.connect(self._read_scores)

    @property
    def busy(self) -> bool:
        return self.phase != "idle"

    @property
    def reading(self) -> Reading | None:
        if not self.history.points and self.trouble != "diverged":
            return None
        return diagnose(
            self.history,
            self.document,
            self.chance,
            self.phase in ("idle", "finishing"),
            self.trouble == "diverged",
        )

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.reading, None if self.busy else self.scored)

    def warm_up(self) -> None:
        self.workspace.trainer.submit(jobs.ProbeDevices(warm_up=True)).then(self._take_devices)

    def train(self, document: Document | None = None, name: str = "") -> None:
        errors = [each for each in self.project.problems if each.severity == "error"]
        if errors and not document:
            fix = errors[0].fix
            actions = {fix.label: partial(self.project.edit, fix.apply)} if fix else {}
            self.workspace.tell(
                Notice(errors[0].message, "error", dict(actions), "Cannot train yet.")
            )
        elif not self.busy:
            self.project.keep()
            chosen = document or self.project.document
            self._start(
                jobs.Train(
                    project=self.project.path,
                    document=chosen,
                    device=self.wanted_device,
                    cluster=self.cluster or None,
                    name=name,
                )
            )

    def resume(self, run: Run, epochs: int | None = None) -> None:
        if not self.busy:
            self._start(
                jobs.Resume(**self.workspace.about(run), epochs=epochs, device=self.wanted_device)
            )
            if self.workspace.contents and run.record().contents not in (
                "",
                self.workspace.contents,
            ):
                self.workspace.tell(Notice(KEEPS_ITS_SAMPLES.format(run.id), "advice"))

    def stop(self) -> None:
        if self.phase in ("starting", "training", "paused"):
            self._enter("stopping")
            for handle in self.workspace.trainer.handles(jobs.Train, jobs.Resume):
                handle.stop()

    def pause(self) -> None:
        if self.phase in ("training", "paused"):
            self.workspace.trainer.steer(pause=self.phase == "training")

    def steer(self, **order: object) -> None:
        if self.phase in ("training", "paused"):
            self.workspace.trainer.steer(**order)

    def _start(self, job: jobs.Train | jobs.Resume) -> None:
        self.workspace.tell(None)
        for handle in self.workspace.trainer.handles(jobs.FitTrees):
            handle.cancel()  # a run waits for no baseline
        self.seconds_left, self.health = None, ()
        self._enter("starting")
        self.workspace.trainer.submit(job).then(self._done, self._failed, self._heard)

    def _enter(self, phase: Phase) -> None:
        self.phase = phase
        self.changed.emit()

    def _heard(self, event: events.Event) -> None:
        match event:
            case events.Started():
                self._started(event)
            case events.Stepped():
                self.history.add_point(event.point)
                self.seconds_left = event.seconds_left
                self.advanced.emit()
            case events.EpochEnded():
                self.history.epochs.append(event.epoch)
                self.advanced.emit()
            case events.RateChanged():
                self.history.rate_changes.append(event.change)
            case events.HealthSeen():
                self.health = event.layers
                self.changed.emit()
            case events.Paused() if self.phase != "stopping":
                self._enter("paused" if event.paused else "training")
            case events.Snapshot():
                self.snapshot.emit(event)
            case events.Halted():
                self.trouble = event.trouble
                self._enter("finishing")
                self.advanced.emit()

    def _started(self, event: events.Started) -> None:
        if not event.history.points:
            self.earlier = self.history if self.history.points else self.earlier
        self.history, self.trouble, self.device = event.history, None, event.device
        if event.run:
            self._take(self.project.runs.get(event.run))
        else:  # on a cluster, from where its folder comes only at the end
            self.run, self.document, self.chance = None, self.project.document, None
        self._enter("stopping" if self.phase == "stopping" else "training")
        self.advanced.emit()
        self.workspace.runs_changed.emit()

    def _take(self, run: Run) -> None:
        self.run, self.document, self.chance = run, run.document(), run.record().chance_loss

    def _read_scores(self) -> None:
        self.scored = None
        with suppress(InputError):
            self.scored = last_held_out(self.run) if self.run else None
        self.advanced.emit()

    def _done(self, result: replies.Trained) -> None:
        self._take(self.project.runs.get(result.run))
        self._enter("idle")
        remarks = self.run.record().remarks if self.run else ()
        if remarks and not result.message:
            self.workspace.tell(Notice(" ".join(remarks), "advice"))
        elif result.message:
            troubled = result.status != "finished"
            self.workspace.tell(
                Notice(
                    result.message,
                    "error" if troubled else "info",
                    dict(self._remedies()),
                )
            )
        self.runs_done += 1
        if not self.runs_done % RUNS_PER_WORKER and not self.workspace.trainer.current:
            self.workspace.trainer.end_process()
            self.warm_up()
        self.finished.emit(self.run)
        self.workspace.runs_changed.emit()
        if self.run and self.verdict.awaits_trees:
            self.workspace.fit_trees(self.run, unasked=True)

    def _remedies(self) -> dict[str, partial[bool]]:
        fix = self.reading.fix if self.trouble == "diverged" and self.reading else None
        if self.trouble == "out_of_memory":
            half = max(1, self.document.training.batch_size // 2)
            return {
                f"Use batches of {half}": partial(
                    self.project.edit, partial(edits.set_training, batch_size=half)
                )
            }
        return {fix.label: partial(self.project.edit, fix.apply)} if fix else {}

    def _failed(self, failure: replies.Failed) -> None:
        was_running = self.phase != "starting"
        self._enter("idle")
        self.workspace.report(failure)
        self.workspace.runs_changed.emit()
        if failure.kind != "cancelled" and was_running:
            self._offer_to_resume(failure.message)
        if failure.kind == "crash":
            self.warm_up()

    def _take_devices(self, probe: replies.DevicesProbed) -> None:
        self.probe = probe
        self.changed.emit()

    def _show_last_run(self) -> None:
        self.run, self.health, self.trouble = None, (), None
        self.history, self.earlier = History(), History()
        with suppress(InputError, IndexError):
            runs = self.project.runs.all()
            self._take(runs[-1])
            self.history, self.trouble = runs[-1].history(), runs[-1].record().trouble
            self.earlier = runs[-2].history()
        self.changed.emit()
        self._read_scores()
        self._offer_to_resume("")

    def _offer_to_resume(self, cause: str) -> None:
        with suppress(InputError):
            if self.run and self.run.is_interrupted():
                text = f"{cause} Run {self.run.id} was interrupted, "
                text += "and can go on from its last checkpoint."
                self.workspace.tell(
                    Notice(
                        text.strip(),
                        "error" if cause else "advice",
                        {"Resume": partial(self.resume, self.run)},
                    )
                )
