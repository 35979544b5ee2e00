"""The scores and answers that a run has stored. Reading them needs neither data nor model."""

from dataclasses import replace

from engine.project.data import SETS, SetName
from engine.results.significance import errors_of, p_value
from engine.runs.records import Evaluation
from engine.runs.run import Run
from engine.tasks import Task
from engine.tasks.metrics import Scored, accuracy_interval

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


def summarised(known: Evaluation, scored: Scored) -> Evaluation:
    """With the scores of these answers, and of the baselines among them."""
    task, baselines, close = scored.task, {}, []
    for key in (key for key in scored.answers if key.startswith(BASELINE)):
        _, name, output = key.split("/")
        # The majority is the majority whatever the threshold, and the mean has none.
        own = task if name == "linear" else replace(task, threshold=None)
        rival = Scored(own, {output: scored.answers[key]}, scored.targets)
        scores = rival.metrics()
        baselines[name] = {n: scores[n] for n in task.rival_metrics or scores if n in scores}
        if not task.reconstructs:
            gaps = errors_of(scored) - errors_of(rival)
            close += [name] if p_value(gaps, scored.classifies) >= 0.05 else []
    metrics, samples = scored.metrics(), len(next(iter(scored.answers.values())))
    return known.changed(
        samples=samples,
        metrics=metrics,
        baselines=baselines,
        within_noise=close,
        averaged_over=len({*scored.true}) if scored.classifies and not scored.is_binary else 0,
        interval=accuracy_interval(metrics["accuracy"], samples) if scored.classifies else None,
        **_threshold(task),
    )


def _threshold(task: Task) -> dict[str, object]:
    is_binary = task.classifies and task.has_positive
    return {
        "threshold": task.threshold,
        "positive": task.labels[task.positive] if is_binary else None,
    }
