"""Learning rate schedules. Each is declared once, for the trainer and for exported code."""

from dataclasses import dataclass

import numpy as np

from engine.layers.calls import Call


class Constant:
    def factors(self, done: np.ndarray) -> np.ndarray:
        """Of the chosen rate. `done` is the share of the run that lies behind each step."""
        return np.ones_like(done)

    def call(self, rate: float, steps: int) -> Call | None:
        """The same as a Keras schedule."""
        return None


@dataclass(frozen=True)
class StepDecay(Constant):
    tenths_at: tuple[float, ...]

    def factors(self, done: np.ndarray) -> np.ndarray:
        return 0.1 ** np.searchsorted(self.tenths_at, done, side="right")

    def call(self, rate: float, steps: int) -> Call:
        ends = [int(share * steps) for share in self.tenths_at]
        rates = [rate / 10**cuts for cuts in range(len(ends) + 1)]
        return Call("optimizers.schedules.PiecewiseConstantDecay", (ends, rates))


@dataclass(frozen=True)
class CosineDecay(Constant):
    warm_up: float = 0
    first: float = 1

    def factors(self, done: np.ndarray) -> np.ndarray:
        rising = self.first + (1 - self.first) * done / (self.warm_up or 1)
        falling = (1 + np.cos(np.pi * (done - self.warm_up) / (1 - self.warm_up))) / 2
        return np.where(done < self.warm_up, rising, falling)

    def call(self, rate: float, steps: int) -> Call:
        warm_up = int(self.warm_up * steps)
        rising = {"warmup_target": rate, "warmup_steps": warm_up} if self.warm_up else {}
        values = (float(f"{self.first * rate:.6g}"), steps - warm_up)
        return Call("optimizers.schedules.CosineDecay", values, rising)


SCHEDULES = {
    "constant": Constant(),
    "step": StepDecay((0.5, 0.75)),
    "cosine": CosineDecay(),
    "one_cycle": CosineDecay(warm_up=0.25, first=0.04),
    "plateau": Constant(),  # a callback lowers it
}
