"""What a curve of losses does, in numbers and in words. Epochs count from 1, as on the plot."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

VISIBLE_CHANGE = 0.02
"""Losses that differ by this share differ in their first three digits."""


def figure(loss: float) -> str:
    """Three digits, and no exponent while that stays readable."""
    if not 1e-6 <= abs(loss) < 1e6:
        return f"{loss:.3g}"
    return np.format_float_positional(loss, precision=3, fractional=False, trim="-")


@dataclass(frozen=True)
class Curve:
    name: str
    losses: np.ndarray

    def at(self, epoch: int) -> float:
        return float(self.losses[epoch - 1])

    @property
    def last(self) -> float:
        return float(self.losses[-1])

    @property
    def best(self) -> int:
        """The first epoch with the lowest loss, which is the one that early stop keeps."""
        return int(self.losses.argmin()) + 1

    @property
    def lowest(self) -> float:
        return float(self.losses.min())

    @property
    def quarter(self) -> int:
        return max(len(self.losses) // 4, 1)

    @property
    def middle(self) -> int:
        """The epoch that begins the late half."""
        return max(len(self.losses) // 2, 1)

    @property
    def late(self) -> np.ndarray:
        return self.losses[self.middle - 1 :]

    @cached_property
    def smooth(self) -> np.ndarray:
        """A running median, so that one lucky or unlucky epoch counts for nothing."""
        reach = int(np.clip(len(self.losses) // 16, 1, 10))
        padded = np.pad(self.losses, reach, mode="edge")
        return np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1), axis=1)

    @property
    def level(self) -> float:
        """Where it ends, without the noise of the last epoch."""
        return float(np.median(self.losses[-max(3, len(self.losses) // 8) :]))

    @property
    def jitter(self) -> float:
        """How far a late epoch typically lies from the line between its neighbours."""
        return float(np.abs(np.diff(self.late, 2)).mean() / 2) if len(self.late) > 4 else 0.0

    @property
    def turns(self) -> int:
        """How often it changes direction in the late half."""
        return int(np.count_nonzero(np.diff(np.diff(self.late) > 0)))

    def is_falling(self, share: float, amount: float = 0) -> bool:
        """Whether its last quarter lies that far below the quarter before."""
        before = self.losses[-2 * self.quarter : -self.quarter].mean()
        fall = before - self.losses[-self.quarter :].mean()
        return bool(fall > max(share * before, amount)) and self.fell_since(self.middle)

    def falls_steadily(self, share: float, amount: float) -> bool:
        """Whether it falls in every epoch of the late half, and that far in all."""
        fall = self.late[0] - self.last
        return bool((np.diff(self.late) < 0).all() and fall > max(share * self.late[0], amount))

    def fell_since(self, epoch: int) -> bool:
        return self.last < (1 - VISIBLE_CHANGE) * self.at(epoch)

    def rose_since(self, epoch: int) -> bool:
        return self.last > (1 + VISIBLE_CHANGE) * self.at(epoch)

    def has_settled(self, scale: float) -> bool:
        ending = self.losses[-max(3, self.quarter) :]
        # Noise may span more than a trend, which would go on.
        one_way = abs(np.sign(np.diff(ending)).sum()) == len(ending) - 1
        share = VISIBLE_CHANGE * 2 if one_way else 0.1
        return bool(np.ptp(ending) <= max(share * ending.min(), 0.002 * scale))

    def course(self, start: int) -> str:
        """What it does from that epoch to the last."""
        first, span = self.at(start), self.losses[start - 1 :]
        if self.fell_since(start):
            verb = "falls"
        elif self.rose_since(start):
            verb = "rises"
        elif np.ptp(span) <= 2 * VISIBLE_CHANGE * first:
            return f"the {self.name} loss stays flat, near {figure(self.last)}"
        else:
            return self.extent(start)
        return f"the {self.name} loss {verb} from {figure(first)} to {figure(self.last)}"

    def extent(self, start: int, verb: str = "moves") -> str:
        span = self.losses[start - 1 :]
        low, high = figure(span.min()), figure(span.max())
        where = f"at {low}" if low == high else f"between {low} and {high}"
        return f"the {self.name} loss {verb} {where}"
