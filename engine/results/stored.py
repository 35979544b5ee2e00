"""The scores and answers that a run has stored. Reading them needs neither data nor model."""

from engine.data.interface import Interface
from engine.project.data import PARTS, Part
from engine.results.metrics import Scored, accuracy_interval
from engine.results.significance import errors_of, p_value
from engine.runs.records import Evaluation
from engine.runs.run import Run

BASELINE = "baseline/"
"""Among the stored answers, `baseline/linear/probabilities` are the linear model's."""


def stored_answers(run: Run, part: Part) -> Scored:
    """The answers also hold each sample's place in the data, as `rows`."""
    arrays = run.answers(part).read()
    return Scored(run.interface.read(), arrays, arrays.get("targets"))


def stored_evaluations(run: Run) -> list[Evaluation]:
    """In the order training, validation, test."""
    found = [run.evaluation(part).read() for part in PARTS if run.evaluation(part).exists]
    if not found or found[0].threshold is not None:
        return found
    return [each.changed(**_threshold(run.interface.read())) for each in found]


def summarised(known: Evaluation, scored: Scored) -> Evaluation:
    """With the scores of these answers, and of the baselines among them."""
    model, baselines, close = scored.interface, {}, []
    for key in (key for key in scored.answers if key.startswith(BASELINE)):
        _, name, output = key.split("/")
        # The majority is the majority whatever the threshold, and the mean has none.
        own = model if name == "linear" else model.changed(threshold=None)
        rival = Scored(own, {output: scored.answers[key]}, scored.targets)
        scores = rival.metrics()
        if output != "score":
            gaps = (errors_of(scored) - errors_of(rival)).reshape(len(scored.true), -1).mean(1)
            close += [name] if p_value(gaps, scored.classifies) >= 0.05 else []
        baselines[name] = {
            n: v for n, v in scores.items() if output != "score" or n in ("loss", "auc")
        }
    metrics, samples = scored.metrics(), len(next(iter(scored.answers.values())))
    return known.changed(
        samples=samples,
        metrics=metrics,
        baselines=baselines,
        within_noise=close,
        averaged_over=len({*scored.true}) if scored.classifies and not scored.is_binary else 0,
        interval=accuracy_interval(metrics["accuracy"], samples) if scored.classifies else None,
        **_threshold(model),
    )


def _threshold(model: Interface) -> dict[str, object]:
    is_binary = model.task == "classification" and len(model.labels) == 2
    return {
        "threshold": model.threshold,
        "positive": model.labels[model.positive] if is_binary else None,
    }
