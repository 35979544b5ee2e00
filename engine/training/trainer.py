"""The training loop. All that happens around it is a callback, as in Keras."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from keras import ops

from engine.base.errors import HeldError, InputError, explain
from engine.data.dataset import Dataset
from engine.project.advice import lower_rate
from engine.project.graph import Graph
from engine.project.schedules import SCHEDULES
from engine.runs.events import Controls, EpochEnded, Event, RateChanged
from engine.runs.history import Epoch, RateChange
from engine.runs.records import Status, Trouble, Weights
from engine.runs.run import Run
from engine.system.devices import Device
from engine.training import checkpoint
from engine.training.backends import backend
from engine.training.checkpoint import TrainerState
from engine.training.loader import Block, Loader
from engine.training.steps import Steps, Sums
from engine.training.strategy import Strategy, choose_strategy
from engine.training.validation import Validation

CALL_SECONDS = 0.1


@dataclass
class Ended(Exception):
    status: Status
    message: str = ""
    to_best: bool = False
    """Go back to the weights of the best epoch."""
    trouble: Trouble = None


class Callback:
    """Any of these may raise Ended."""

    def __init__(self, trainer: "Trainer") -> None:
        self.trainer, self.state = trainer, trainer.state

    def before_steps(self) -> None:
        pass

    def after_steps(self) -> None:
        pass

    def after_epoch(self) -> None:
        pass


class Trainer:
    def __init__(
        self,
        graph: Graph,
        dataset: Dataset,
        run: Run,
        device: Device,
        emit: Callable[[Event], None],
        controls: Controls,
        callbacks: Sequence[type[Callback]] = (),
        strategy: Strategy | None = None,
    ) -> None:
        self.run, self.device, self.emit, self.controls = run, device, emit, controls
        self.settings = graph.document.training
        self.best: Weights = {}
        self.kept_epoch: int | None = None
        variables: list[np.ndarray] = []
        if run.checkpoint.exists:
            self.state, variables, self.best = checkpoint.read(run)
            self.state.strategy = choose_strategy(graph, device, self.state.strategy)
        else:
            strategy = strategy or choose_strategy(graph, device)
            self.state = TrainerState(strategy=strategy, learning_rate=self.settings.learning_rate)
        self.steps = Steps(graph, dataset, self.state.strategy)
        for variable, value in zip(self.steps.state, variables, strict=False):
            variable.assign(value)
        self.loader = Loader(graph, dataset, self.state.strategy.compiled)
        self.validation = Validation(graph, dataset, self.steps, self.loader)
        self.step_seconds, self.clock = np.inf, time.perf_counter()
        self.callbacks = [each(self) for each in callbacks]

    @property
    def epochs_done(self) -> float:
        return self.state.epoch + self.state.step / self.loader.steps

    def train(self) -> Ended:
        """Leaves the network with the weights that are to be kept, unless the run failed."""
        try:
            while self.state.epoch < self.settings.epochs:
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
        self.save()
        self.kept_epoch = None if self.state.step else self.state.epoch
        if ended.to_best and self.best:
            self._go_back_to_the_best()
        elif self.steps.averages:
            self.steps.keep(self.steps.weights())
        return ended

    def final_scores(self, metrics: list[str]) -> dict[str, Any]:
        """Of the kept weights, on the validation set."""
        with backend().placement(self.device):
            return self.validation.scores(metrics, lambda: None)

    def _rescued(self, failed: Ended) -> Ended:
        if not self.best:
            return replace(failed, message=f"{failed.message} Earlier runs are untouched.")
        self._go_back_to_the_best()
        message = f"{failed.message} The model from epoch {self.state.best_epoch} is kept."
        return replace(failed, status="stopped", message=message)

    def _go_back_to_the_best(self) -> None:
        self.steps.keep(self.best)
        self.kept_epoch = self.state.best_epoch

    def _epoch(self) -> None:
        state = self.state
        for block in self.loader.blocks(state.epoch, state.step):
            batches = ops.convert_to_tensor(block.batches)
            while state.step < block.first_step + len(block.batches):
                for callback in self.callbacks:
                    callback.before_steps()
                self._call(block, batches)
                for callback in self.callbacks:
                    callback.after_steps()
        scores = self.validation.scores(self.settings.metrics, self.stop_if_asked)
        loss, accuracy = state.sums.means(self.steps.objective.classifies)
        watched = scores.get("val_loss", loss)
        if not np.isfinite(watched):
            raise self._diverged()
        if state.best_loss is None or watched < state.best_loss:
            self.best = self.steps.weights()
            state.best_loss, state.best_epoch = watched, state.epoch + 1
        self._count_time()
        rate = float(self._rates(np.array([self.loader.steps - 1]))[0])
        epoch = Epoch(
            loss=loss, accuracy=accuracy, learning_rate=rate, seconds=state.seconds, **scores
        )
        state.history.epochs.append(epoch)
        state.step, state.sums, state.seconds = 0, Sums(), 0
        self.emit(EpochEnded(number=state.epoch, epoch=epoch))
        for callback in self.callbacks:
            callback.after_epoch()

    def _call(self, block: Block, batches: object) -> None:
        """As many steps as fit in CALL_SECONDS, so that Stop and the curves stay prompt."""
        state, began, end = self.state, time.perf_counter(), block.first_step + len(block.batches)
        count = int(np.clip(CALL_SECONDS / self.step_seconds, 1, end - state.step))
        rates = ops.convert_to_tensor(self._rates(np.arange(block.first_step, end)))
        start, before = state.step - block.first_step, state.sums.array()
        sums = self.steps.train(block.x, block.y, batches, rates, start, start + count, before)
        if not np.isfinite(sums).all():
            raise self._diverged()
        state.step, state.sums = state.step + count, Sums(*sums.tolist())
        self.step_seconds = (time.perf_counter() - began) / count

    def stop_if_asked(self) -> None:
        if self.controls.stopped:
            raise Ended("stopped")

    def set_rate(self, rate: float) -> None:
        self.state.learning_rate = rate
        change = RateChange(epoch=self.epochs_done, learning_rate=rate)
        self.state.history.rate_changes.append(change)
        self.emit(RateChanged(change=change))

    def _rates(self, steps: np.ndarray) -> np.ndarray:
        done = (self.state.epoch + steps / self.loader.steps) / self.settings.epochs
        factors = SCHEDULES[self.settings.schedule].factors(done)
        return np.asarray(self.state.learning_rate * factors, np.float32)

    def _diverged(self) -> Ended:
        lower = lower_rate(self.steps.network.graph.document, self.state.learning_rate)
        return Ended(
            "failed",
            f"The loss turned to NaN in epoch {self.state.epoch + 1}, which usually means that the "
            f"learning rate is too high. Try {lower:g} or less.",
            trouble="diverged",
        )

    def _count_time(self) -> None:
        now = time.perf_counter()
        self.state.seconds, self.clock = self.state.seconds + now - self.clock, now

    def save(self) -> None:
        self._count_time()
        try:
            checkpoint.save(self.run, self.state, self.steps, self.best)
        except HeldError:
            pass  # the one before is whole, and training must not be lost over it
        except OSError as error:
            raise InputError(
                f"{explain(error)} The last checkpoint is whole, so the run can resume."
            ) from error
