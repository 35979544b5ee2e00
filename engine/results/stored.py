"""The scores and answers that a run has stored. Reading them needs neither data nor model."""

from dataclasses import replace

from engine.project.data import SETS, SetName
from engine.results.significance import could_be_noise
from engine.runs.records import Evaluation
from engine.runs.run import Run
from engine.tasks import Task
from engine.tasks.metrics import Scored, accuracy_interval
from engine.tasks.thresholds import break_even

BASELINE = "baseline/"
"""Among the stored answers, `baseline/linear/probabilities` are the linear model's."""


def stored_answers(run: Run, set_name: SetName) -> Scored:
    """The answers also hold each sample's place in the data, as `rows`."""
    arrays = run.answers(set_name).read()
    return Scored(run.interface.read().task, arrays, arrays.get("targets"))


def stored_evaluations(run: Run) -> list[Evaluation]:
    """In the order training, validation, test."""
    found = [
        run.evaluation(set_name).read() for set_name in SETS if run.evaluation(set_name).exists
    ]
    if not found or found[0].threshold is not None:
        return found
    task = run.interface.read().task
    moved = task.classifies and task.threshold not in (None, 0.5)
    return [
        each.changed(**_threshold(task), linear_at_half=moved and "linear" in each.baselines)
        for each in found
    ]


def rescored(run: Run, set_name: SetName) -> Evaluation:
    """At the run's threshold as it is now. The other worker may be storing answers meanwhile."""
    with run.locked():
        file = run.evaluation(set_name)
        file.write(scores := summarised(file.read(), stored_answers(run, set_name)))
    return scores


def summarised(known: Evaluation, scored: Scored) -> Evaluation:
    """With the scores of these answers, and of the baselines among them."""
    task, baselines, close = scored.task, {}, []
    for key in (key for key in scored.answers if key.startswith(BASELINE)):
        _, name, output = key.split("/")
        rival = Scored(_as_rival(task, name), {output: scored.answers[key]}, scored.targets)
        scores = rival.metrics()
        baselines[name] = {n: scores[n] for n in task.rival_metrics or scores if n in scores}
        close += [name] if not task.reconstructs and could_be_noise(scored, rival) else []
    metrics, samples = scored.metrics(), len(next(iter(scored.answers.values())))
    return known.changed(
        samples=samples,
        metrics=metrics,
        baselines=baselines,
        within_noise=close,
        averaged_over=len({*scored.true}) if scored.classifies and not scored.is_binary else 0,
        interval=accuracy_interval(metrics["accuracy"], samples) if scored.classifies else None,
        counts=scored.counts()._asdict() if scored.is_binary else None,
        costs=task.costs,
        **_threshold(task),
    )


def _as_rival(task: Task, name: str) -> Task:
    if name in task.rivals:  # the majority is the majority whatever the threshold
        return replace(task, threshold=None)
    # The cheapest threshold is tuned to the network's probabilities, and would not suit others'.
    return replace(task, threshold=break_even(task.costs)) if task.costs else task


def _threshold(task: Task) -> dict[str, object]:
    is_binary = task.classifies and task.has_positive
    return {
        "threshold": task.threshold,
        "positive": task.labels[task.positive] if is_binary else None,
    }
