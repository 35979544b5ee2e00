"""What a table model makes of each column: its permutation importance, and its effect."""

from collections.abc import Iterator

import numpy as np

from engine.base.progress import Progress
from engine.data.dataset import Dataset
from engine.inference.model import Model
from engine.onnx_tools.runner import concatenate
from engine.results.dependence import POINTS, dependence
from engine.runs.records import Dependence, Importance
from engine.runs.run import Run

EVALUATIONS = 200_000
"""Of the model, for the importances and again for the effects. A wide table uses fewer rows."""
SHUFFLES, BATCHES, MOST_EFFECTS = 3, 20, 100


def importance(run: Run, dataset: Dataset, progress: Progress) -> Importance:
    model, rng = Model(run.model_file), np.random.default_rng(0)
    rows = rng.permutation(dataset.sets.validation)
    rises, margins = dict[str, float](), dict[str, float]()
    for name, rise, margin in _shuffled(model, dataset, rows, rng):
        progress("Shuffling each column", len(rises) / len(model.interface.ports))
        rises[name] = rise
        margins |= {name: margin} if np.isfinite(margin) else {}
    order = sorted(rises, key=lambda name: -rises[name])
    found = Importance(
        rises={name: rises[name] for name in order},
        margins=margins,
        effects=_effects(model, dataset, rows, order[:MOST_EFFECTS], progress),
    )
    run.importance.write(found)
    return found


def _shuffled(
    model: Model, dataset: Dataset, rows: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[str, float, float]]:
    """Each column, what the loss rises by when it is shuffled, and that rise's margin."""
    ports, samples = model.interface.ports, dataset.samples
    rows = np.tile(rows[: np.clip(EVALUATIONS // (SHUFFLES * len(ports)), 200, 2000)], SHUFFLES)
    feed = concatenate(list(dataset.feeds(rows)))
    # A subject's rows share a batch, since they are not independent.
    subjects = np.unique(
        rows if samples.groups is None else samples.groups[rows], return_inverse=True
    )[1]
    batches = [subjects % BATCHES == each for each in np.unique(subjects % BATCHES)]
    shares = np.mean(batches, axis=1)

    def losses(shuffled: dict[str, np.ndarray]) -> Iterator[float]:
        answers = model.run(feed | shuffled)
        for batch in batches:
            targets = None if samples.targets is None else samples.targets[rows[batch]]
            yield model.task.losses({n: v[batch] for n, v in answers.items()}, targets)["loss"]

    usual = np.array([*losses({})])
    for port in ports:
        rises = [*losses({port.input: rng.permutation(feed[port.input])})] - usual
        yield port.name, float(rises @ shares), _margin(rises, shares)


def _margin(means: np.ndarray, shares: np.ndarray) -> float:
    """Half the 95% interval of the overall mean, by the method of batch means."""
    if not (freedom := len(means) - 1):
        return np.nan
    variance = np.square(shares * (means - means @ shares)).sum() * len(means) / freedom
    students_t = 1.96 + 2.4 / freedom + 2.4 / freedom**2 + 5.9 / freedom**3  # within 5%
    return float(students_t * np.sqrt(variance))


def _effects(
    model: Model, dataset: Dataset, rows: np.ndarray, names: list[str], progress: Progress
) -> dict[str, Dependence]:
    ports, effects = {each.name: each for each in model.interface.ports}, {}
    feed = concatenate([*dataset.feeds(rows[: min(EVALUATIONS // (POINTS * len(names)), 300)])])
    known = dataset.sets.training if len(dataset.sets.training) else rows
    values = concatenate([*dataset.feeds(known[:: len(known) // 5000 + 1])])
    for done, name in enumerate(names):
        progress("Finding each column's effect", done / len(names))
        if found := dependence(model, feed, ports[name], values[ports[name].input]):
            effects[name] = found
    return effects
