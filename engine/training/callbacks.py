"""What happens around the training loop: steering, curves, checkpoints and schedules."""

import time
from contextlib import suppress

from engine.base.errors import HeldError
from engine.project.training import PLATEAU_FACTOR, PLATEAU_PATIENCE
from engine.runs.events import HealthSeen, Paused, Snapshot, Stepped
from engine.runs.history import Point
from engine.training import trainer as loop
from engine.training.health import examine
from engine.training.live import LiveModel
from engine.training.steps import Sums
from engine.training.trainer import Callback, Ended, Trainer

CHECKPOINT_SECONDS = 20.0
HEALTH_SECONDS, HEALTH_SHARE = 5, 0.01


class Steering(Callback):
    """Obeys the user's Stop, Pause and new learning rate."""

    def before_steps(self) -> None:
        trainer, controls = self.trainer, self.trainer.controls
        if rate := controls.take_rate():
            trainer.set_rate(rate)
        if controls.paused and not controls.stopped:
            trainer.save()
            trainer.emit(Paused(paused=True))
            controls.wait_while_paused()
            trainer.clock = time.perf_counter()
            trainer.emit(Paused(paused=False))
        trainer.stop_if_asked()


class Plotting(Callback):
    """Adds a point to the training curve about ten times a second."""

    def __init__(self, trainer: Trainer) -> None:
        super().__init__(trainer)
        self.plotted, self.plotted_at = self.state.sums, 0.0

    def after_steps(self) -> None:
        trainer, state, loader = self.trainer, self.state, self.trainer.loader
        now, ends = time.perf_counter(), state.step == loader.steps
        since = Sums(*(state.sums.array() - self.plotted.array()).tolist())
        # The last few samples of an epoch would make a spike of their own.
        too_few = ends and since.samples < min(state.sums.samples, 2 * loader.batch_size)
        if too_few or not (ends or now - self.plotted_at >= 0.9 * loop.CALL_SECONDS):
            return
        loss, accuracy = since.means(trainer.steps.objective.classifies)
        point = Point(epoch=trainer.epochs_done, loss=loss, accuracy=accuracy)
        state.history.add_point(point)
        self.plotted, self.plotted_at = state.sums, now
        recent = [epoch.seconds for epoch in state.history.epochs[-3:]]
        each = min(recent) if state.epoch > 1 else trainer.step_seconds * loader.steps
        left = (trainer.settings.epochs - point.epoch) * each
        trainer.emit(Stepped(point=point, seconds_left=left))

    def after_epoch(self) -> None:
        self.plotted = Sums()


class Checkpointing(Callback):
    def __init__(self, trainer: Trainer) -> None:
        super().__init__(trainer)
        self.saved_at = time.perf_counter()

    def after_steps(self) -> None:
        if time.perf_counter() - self.saved_at >= CHECKPOINT_SECONDS:
            self.trainer.save()
            self.saved_at = time.perf_counter()


class Snapshots(Callback):
    """Writes the model as it stands, while somebody is trying it."""

    def __init__(self, trainer: Trainer) -> None:
        super().__init__(trainer)
        self.live = LiveModel(trainer.steps.network, trainer.loader.dataset, trainer.run)

    def after_steps(self) -> None:
        if self.trainer.controls.watched and self.live.is_due():
            with suppress(HeldError):  # the next one will do
                self.trainer.emit(
                    Snapshot(folder=self.live.write(), epoch=self.trainer.epochs_done)
                )


class HealthChecks(Callback):
    def __init__(self, trainer: Trainer) -> None:
        super().__init__(trainer)
        self.due = time.perf_counter() + HEALTH_SECONDS

    def after_steps(self) -> None:
        if (now := time.perf_counter()) >= self.due:
            self.trainer.emit(HealthSeen(layers=examine(self.trainer.steps, self.trainer.loader)))
            self.due = now + max(HEALTH_SECONDS, (time.perf_counter() - now) / HEALTH_SHARE)


class ReduceOnPlateau(Callback):
    def after_epoch(self) -> None:
        state = self.state
        waited = state.epoch - max(state.best_epoch, state.last_cut)
        if self.trainer.settings.schedule == "plateau" and waited >= PLATEAU_PATIENCE:
            state.last_cut = state.epoch
            self.trainer.set_rate(state.learning_rate * PLATEAU_FACTOR)


class EarlyStopping(Callback):
    def after_epoch(self) -> None:
        best, patience = self.state.best_epoch, self.trainer.settings.patience
        if patience and self.state.epoch - best >= patience:
            message = f"Stopped early: epoch {best} was the best, and its model is kept."
            raise Ended("finished", message, to_best=True)


CALLBACKS = (
    Steering, Plotting, Checkpointing, Snapshots, HealthChecks, ReduceOnPlateau, EarlyStopping,
)  # fmt: skip
