"""Whether the difference between two runs is more than noise."""

import numpy as np

from engine.data.keys import locate
from engine.layers.base import count
from engine.results.significance import errors_of, p_value
from engine.runs.run import Run
from engine.tasks.metrics import Scored


def verdict(first: Scored, second: Scored, names: tuple[str, str], same_rows: bool) -> str:
    """`same_rows` says that both were trained on the same files, so that row numbers agree."""
    if first.task.reconstructs or second.task.reconstructs:
        return "Networks that rebuild their input have no test of their difference."
    if (first.task.target, first.classifies) != (second.task.target, second.classifies):
        return "These runs predict different things, so their scores cannot be compared."
    ours, theirs = _shared(first, second, same_rows)
    if not len(ours):
        return (
            "These runs share no validation samples, so they cannot be paired. "
            "Score both on one labelled file instead."
        )
    gap = errors_of(first)[ours] - errors_of(second)[theirs]
    chance, ahead = p_value(gap, first.classifies), gap.mean() < 0
    evidence = f"their mean errors differ by {abs(gap.mean()):.3g}"
    if first.classifies:
        wins, losses = int((gap < 0).sum()), int((gap > 0).sum())
        evidence = f"{names[0]} alone is right on {count(wins, 'sample')}, and {names[1]} alone on {losses:,}"
    if len(ours) < max(len(first.true), len(second.true)):
        evidence = f"on the {count(len(ours), 'validation sample')} that they share, {evidence}"

    if chance >= 0.05:
        return f"The difference could well be noise: {evidence} (p = {chance:.2f})."
    return (
        f"{names[0 if ahead else 1]} is better by more than these samples' noise: {evidence} "
        f"(p = {chance:.2g}). Another seed could still change that; a study with repeats tells."
    )


def _shared(first: Scored, second: Scored, same_rows: bool) -> tuple[np.ndarray, np.ndarray]:
    """The places, in each, of the samples that both have with the same right answer."""
    ours = theirs = np.zeros(0, int)
    for name in ["keys", "rows"] if same_rows else ["keys"]:
        if not len(ours) and name in first.answers and name in second.answers:
            places = locate(first.answers[name], second.answers[name])
            ours, theirs = np.flatnonzero(places >= 0), places[places >= 0]
    true = [each.true[rows] for each, rows in ((first, ours), (second, theirs))]
    agree = true[0] == true[1]
    if first.classifies:  # a class that only one knows may have been renamed
        names = [np.array(first.labels)[true[0]], np.array(second.labels)[true[1]]]
        known = np.isin(names[0], second.labels) | np.isin(names[1], first.labels)
        agree = (names[0] == names[1]) | ~known
    return ours[agree], theirs[agree]


def have_the_same_rows(first: Run, second: Run) -> bool:
    sums = {run.record().contents for run in (first, second)}
    ours, theirs = (run.document() for run in (first, second))
    alike = len(sums) == 1 or ("" in sums and ours.data.paths() == theirs.data.paths())
    return alike and ours.signature.samples == theirs.signature.samples
