"""All that a run needs to go on exactly as if it had never stopped."""

import numpy as np
from pydantic import BaseModel, ValidationError

from engine.errors import InputError
from engine.results.history import History
from engine.results.runs import Run
from engine.training.network import Weights
from engine.training.steps import Steps
from engine.training.strategy import Strategy


class Place(BaseModel):
    """Where a run stands, beside its variables."""

    strategy: Strategy
    learning_rate: float
    history: History = History()
    step: int = 0
    """Within the epoch that follows those in the history."""
    sums: list[float] = [0, 0, 0]
    seconds: float = 0
    best_loss: float | None = None
    best_epoch: int = 0
    last_cut: int = 0
    """The epoch after which a plateau last lowered the rate."""

    @property
    def epoch(self) -> int:
        return len(self.history.epochs)


def save(run: Run, place: Place, steps: Steps, best: Weights) -> None:
    arrays = {f"state/{index}": variable.numpy() for index, variable in enumerate(steps.state)}
    arrays |= {f"best/{name}": value for name, value in best.items()}
    run.write_arrays(
        "checkpoint", arrays | {"place": np.frombuffer(place.model_dump_json().encode(), np.uint8)}
    )
    run.write("history", place.history)


def read(run: Run) -> tuple[Place, list[np.ndarray], Weights]:
    arrays = run.read_arrays("checkpoint")
    try:
        place = Place.model_validate_json(arrays["place"].tobytes())
    except (KeyError, ValidationError) as error:
        raise InputError(f"The checkpoint of run {run.id} is damaged.") from error
    state = [value for name, value in arrays.items() if name.startswith("state/")]
    best = {name[5:]: value for name, value in arrays.items() if name.startswith("best/")}
    return place, state, best
