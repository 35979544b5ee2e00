"""One run that can be sent anywhere: all it needs comes with it, and its folder goes back whole."""

import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import Lazy
from engine.base.progress import Cancelled
from engine.data.dataset import with_sets
from engine.data.samples import Samples
from engine.data.splits import Sets
from engine.project.document import Document
from engine.runs.events import Controls, Event
from engine.runs.provenance import Origin
from engine.runs.run import Run
from engine.runs.runs import Runs
from engine.studies.plan import Outcome

if TYPE_CHECKING:
    from engine.training import runner
else:
    runner = Lazy("engine.training.runner")  # Keras is loaded where a trial runs

_ONE_AT_A_TIME = threading.Lock()
"""Keras's seeds are global, and a Dask worker may have several threads."""


@dataclass(frozen=True)
class Trial:
    document: Document
    sets: Sets
    start_from: dict[str, np.ndarray]
    device: str
    events: Any
    """Has `put`, as a queue does."""
    stop: Any
    """Has `is_set`, as a threading event does."""
    name: str = ""
    keeps_checkpoint: bool = False


def run_trial(trial: Trial, samples: Samples) -> tuple[Outcome, dict[str, bytes]]:
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory() as folder:
        controls = Controls()

        def emit(event: Event) -> None:
            trial.events.put(event.line())
            if trial.stop.is_set():
                controls.stop()

        try:
            dataset = with_sets(samples, trial.document.data, trial.sets)
            run = runner.begin(Runs(Path(folder, "runs")), trial.document, dataset, trial.name)
            trainer = runner.train(
                run, dataset, trial.start_from, trial.device, emit, controls, examines=False
            )
        except (InputError, Cancelled) as error:
            return Outcome(note=str(error) or "Stopped"), {}
        record, outcome = run.record(), Outcome(note=run.record().message or "Stopped")
        if record.status == "finished":
            metric = dataset.task.metric
            scores = trainer.final_scores([metric])
            scores = {"loss": scores.get("val_loss")} | scores.get("metrics", {})
            outcome = Outcome(
                score=scores.get(metric), loss=scores["loss"], best_epoch=trainer.state.best_epoch
            )
        files = run.packed(trial.keeps_checkpoint)
        del trainer
        runner.release_memory()
        return outcome, files


def keep(files: dict[str, bytes], document: Document, origin: Origin, runs: Runs) -> Run:
    """Makes an ordinary run folder of what came back."""
    staged = Run(runs.staging_folder())
    staged.save_document(document)
    staged.unpack(files)
    origin.write(staged)
    return runs.adopt(staged.folder)
