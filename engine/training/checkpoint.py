"""All that a run needs to go on exactly as if it had never stopped."""

import numpy as np
from pydantic import BaseModel, ValidationError

from engine.base.errors import InputError
from engine.runs.history import History
from engine.runs.records import Weights
from engine.runs.run import Run
from engine.training.steps import Steps, Sums
from engine.training.strategy import Strategy


class TrainerState(BaseModel):
    """Where a run stands, beside its variables."""

    strategy: Strategy
    learning_rate: float
    history: History = History()
    step: int = 0
    """Within the epoch that follows those in the history."""
    sums: Sums = Sums()
    seconds: float = 0
    best_loss: float | None = None
    best_epoch: int = 0
    last_cut: int = 0
    """The epoch after which a plateau last lowered the rate."""

    @property
    def epoch(self) -> int:
        return len(self.history.epochs)


def save(run: Run, state: TrainerState, steps: Steps, best: Weights) -> None:
    arrays = {f"state/{index}": variable.numpy() for index, variable in enumerate(steps.state)}
    arrays |= {f"best/{name}": value for name, value in best.items()}
    run.checkpoint.write(
        arrays | {"place": np.frombuffer(state.model_dump_json().encode(), np.uint8)}
    )
    run.save_history(state.history)


def read(run: Run) -> tuple[TrainerState, list[np.ndarray], Weights]:
    arrays = run.checkpoint.read()
    try:
        state = TrainerState.model_validate_json(arrays["place"].tobytes())
    except (KeyError, ValidationError) as error:
        raise InputError(f"The checkpoint of run {run.id} is damaged.") from error
    variables = [value for name, value in arrays.items() if name.startswith("state/")]
    best = {name[5:]: value for name, value in arrays.items() if name.startswith("best/")}
    return state, variables, best
