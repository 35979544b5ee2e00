"""The learning rate over a run, as a share of the chosen one."""

import numpy as np

WARM_UP = 0.25


def rate_factors(schedule: str, done: np.ndarray) -> np.ndarray:
    """`done` is the share of the run that lies behind each step."""
    if schedule == "step":
        return 0.1 ** np.searchsorted([0.5, 0.75], done, side="right")
    if schedule == "cosine":
        return (1 + np.cos(np.pi * done)) / 2
    if schedule == "one_cycle":
        falling = (1 + np.cos(np.pi * (done - WARM_UP) / (1 - WARM_UP))) / 2
        return np.where(done < WARM_UP, 0.04 + 0.96 * done / WARM_UP, falling)
    return np.ones_like(done)
