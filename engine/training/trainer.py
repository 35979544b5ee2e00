"""The training loop: epochs, validation, early stop, checkpoints and the user's controls."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from keras import ops

from engine.data.dataset import Dataset
from engine.devices import Device
from engine.errors import InputError, explain
from engine.events import (
    Controls,
    EpochEnded,
    Event,
    HealthSeen,
    Paused,
    RateChanged,
    Snapshot,
    Stepped,
)
from engine.project.advice import lower_rate
from engine.project.graph import Graph
from engine.project.training import PLATEAU_FACTOR, PLATEAU_PATIENCE
from engine.results.history import Epoch, Point, RateChange
from engine.results.runs import Run, Status, Trouble
from engine.training import checkpoint
from engine.training.backends import backend
from engine.training.checkpoint import Place
from engine.training.feed import Block, Feed
from engine.training.health import examine
from engine.training.live import LiveModel
from engine.training.network import Weights
from engine.training.schedule import rate_factors
from engine.training.steps import Steps, no_sums
from engine.training.strategy import Strategy, choose_strategy
from engine.training.validation import Validation

CALL_SECONDS = 0.1
CHECKPOINT_SECONDS = 20.0
HEALTH_SHARE = 0.01


@dataclass
class Ended(Exception):
    status: Status
    message: str = ""
    to_best: bool = False
    """Go back to the weights of the best epoch."""
    trouble: Trouble = None


class Trainer:
    def __init__(
        self,
        graph: Graph,
        dataset: Dataset,
        run: Run,
        device: Device,
        emit: Callable[[Event], None],
        controls: Controls,
        strategy: Strategy | None = None,
    ) -> None:
        self.run, self.device, self.emit, self.controls = run, device, emit, controls
        self.settings = graph.document.training
        self.best: Weights = {}
        self.kept_epoch: int | None = None
        state: list[np.ndarray] = []
        if run.has("checkpoint.npz"):
            self.place, state, self.best = checkpoint.read(run)
            self.place.strategy = choose_strategy(graph, device, self.place.strategy)
        else:
            strategy = strategy or choose_strategy(graph, device)
            self.place = Place(strategy=strategy, learning_rate=self.settings.learning_rate)
        self.steps = Steps(graph, dataset, self.place.strategy)
        for variable, value in zip(self.steps.state, state, strict=False):
            variable.assign(value)
        self.feed = Feed(graph, dataset, self.place.strategy.compiled)
        self.validation = Validation(graph, dataset, self.steps, self.feed)
        self.live = LiveModel(self.steps.network, dataset, run)
        self.step_seconds = np.inf
        self.plotted = np.array(self.place.sums, np.float32)
        self.plotted_at = 0.0
        self.saved_at = self.clock = time.perf_counter()
        self.health_due = self.clock + 5

    def train(self) -> Ended:
        """Leaves the network with the weights that are to be kept, unless the run failed."""
        try:
            while self.place.epoch < self.settings.epochs:
                self._epoch()
            ended = Ended("finished", to_best=bool(self.settings.patience))
        except Ended as early:
            ended = early
        except backend().out_of_memory:
            half = max(1, self.settings.batch_size // 2)
            message = f"The device ran out of memory. Try a batch size of {half}."
            ended = Ended("failed", message, trouble="out_of_memory")
        if ended.trouble:
            return self._rescued(ended)
        self._save()
        self.kept_epoch = None if self.place.step else self.place.epoch
        if ended.to_best and self.best:
            self._go_back_to_the_best()
        return ended

    def final_scores(self, metrics: list[str]) -> dict[str, Any]:
        """Of the kept weights, on the validation part."""
        with backend().placement(self.device):
            return self.validation.scores(metrics, lambda: None)

    def _rescued(self, failed: Ended) -> Ended:
        if not self.best:
            return replace(failed, message=f"{failed.message} Earlier runs are untouched.")
        self._go_back_to_the_best()
        message = f"{failed.message} The model from epoch {self.place.best_epoch} is kept."
        return replace(failed, status="stopped", message=message)

    def _go_back_to_the_best(self) -> None:
        self.steps.network.set_weights(self.best)
        self.kept_epoch = self.place.best_epoch

    def _epoch(self) -> None:
        place = self.place
        for block in self.feed.blocks(place.epoch, place.step):
            batches, end = (
                ops.convert_to_tensor(block.batches),
                block.first_step + len(block.batches),
            )
            while place.step < end:
                self._obey()
                self._call(block, batches, end)
        scores = self.validation.scores(self.settings.metrics, self._between_batches)
        loss, accuracy = self._means(np.array(place.sums))
        watched = scores.get("val_loss", loss)
        if not np.isfinite(watched):
            raise self._diverged()
        rate = float(self._rates(np.array([self.feed.steps - 1]))[0])
        if place.best_loss is None or watched < place.best_loss:
            self.best = self.steps.network.weights()
            place.best_loss, place.best_epoch = watched, place.epoch + 1
        self._count_time()
        epoch = Epoch(
            loss=loss, accuracy=accuracy, learning_rate=rate, seconds=place.seconds, **scores
        )
        place.history.epochs.append(epoch)
        place.step, place.sums, place.seconds, self.plotted = 0, [0, 0, 0], 0, no_sums()
        self.emit(EpochEnded(number=place.epoch, epoch=epoch))
        waited = place.epoch - max(place.best_epoch, place.last_cut)
        if self.settings.schedule == "plateau" and waited >= PLATEAU_PATIENCE:
            place.last_cut = place.epoch
            self._set_rate(place.learning_rate * PLATEAU_FACTOR)
        if self.settings.patience and place.epoch - place.best_epoch >= self.settings.patience:
            message = (
                f"Stopped early: epoch {place.best_epoch} was the best, and its model is kept."
            )
            raise Ended("finished", message, to_best=True)

    def _call(self, block: Block, batches: object, end: int) -> None:
        """As many steps as fit in CALL_SECONDS, so that Stop and the curves stay prompt."""
        place, began = self.place, time.perf_counter()
        count = int(np.clip(CALL_SECONDS / self.step_seconds, 1, end - place.step))
        rates = ops.convert_to_tensor(self._rates(np.arange(block.first_step, end)))
        start, sums = place.step - block.first_step, np.array(place.sums, np.float32)
        sums = self.steps.train(block.x, block.y, batches, rates, start, start + count, sums)
        if not np.isfinite(sums).all():
            raise self._diverged()
        now = time.perf_counter()
        place.step, place.sums, self.step_seconds = (
            place.step + count,
            sums.tolist(),
            (now - began) / count,
        )
        if now - self.plotted_at >= 0.9 * CALL_SECONDS or place.step == self.feed.steps:
            self._plot(sums, now)
        if now - self.saved_at >= CHECKPOINT_SECONDS:
            self._save()
        if self.controls.watched and self.live.is_due():
            self.emit(
                Snapshot(folder=self.live.write(), epoch=place.epoch + place.step / self.feed.steps)
            )
        if now >= self.health_due:
            self.emit(HealthSeen(layers=examine(self.steps, self.feed)))
            self.health_due = now + max(5, (time.perf_counter() - now) / HEALTH_SHARE)

    def _plot(self, sums: np.ndarray, now: float) -> None:
        place, steps = self.place, self.feed.steps
        done = place.epoch + place.step / steps
        # The last few samples of an epoch would make a spike of their own.
        if place.step == steps and 0 < sums[2] - self.plotted[2] < min(
            sums[2], 2 * self.feed.batch_size
        ):
            return
        loss, accuracy = self._means(sums - self.plotted)
        point = Point(epoch=done, loss=loss, accuracy=accuracy)
        place.history.add_point(point)
        self.plotted, self.plotted_at = sums, now
        recent = [epoch.seconds for epoch in place.history.epochs[-3:]]
        epoch_seconds = min(recent) if place.epoch > 1 else self.step_seconds * steps
        self.emit(Stepped(point=point, seconds_left=(self.settings.epochs - done) * epoch_seconds))

    def _obey(self) -> None:
        if rate := self.controls.take_rate():
            self._set_rate(rate)
        if self.controls.paused and not self.controls.stopped:
            self._save()
            self.emit(Paused(paused=True))
            self.controls.wait_while_paused()
            self.clock = time.perf_counter()
            self.emit(Paused(paused=False))
        self._between_batches()

    def _between_batches(self) -> None:
        if self.controls.stopped:
            raise Ended("stopped")

    def _set_rate(self, rate: float) -> None:
        self.place.learning_rate = rate
        change = RateChange(
            epoch=self.place.epoch + self.place.step / self.feed.steps, learning_rate=rate
        )
        self.place.history.rate_changes.append(change)
        self.emit(RateChanged(change=change))

    def _rates(self, steps: np.ndarray) -> np.ndarray:
        done = (self.place.epoch + steps / self.feed.steps) / self.settings.epochs
        return (self.place.learning_rate * rate_factors(self.settings.schedule, done)).astype(
            np.float32
        )

    def _means(self, sums: np.ndarray) -> tuple[float, float | None]:
        return float(sums[0] / sums[2]), float(
            sums[1] / sums[2]
        ) if self.steps.objective.classifies else None

    def _diverged(self) -> Ended:
        lower = lower_rate(self.steps.network.graph.document, self.place.learning_rate)
        return Ended(
            "failed",
            f"The loss turned to NaN in epoch {self.place.epoch + 1}, which usually means that the "
            f"learning rate is too high. Try {lower:g} or less.",
            trouble="diverged",
        )

    def _count_time(self) -> None:
        now = time.perf_counter()
        self.place.seconds, self.clock = self.place.seconds + now - self.clock, now

    def _save(self) -> None:
        self._count_time()
        try:
            checkpoint.save(self.run, self.place, self.steps, self.best)
        except OSError as error:
            raise InputError(
                f"{explain(error)} The last checkpoint is whole, so the run can resume."
            ) from error
        self.saved_at = time.perf_counter()
