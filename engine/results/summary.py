"""A run in a few plain sentences, for a reader who has to decide whether to use it."""

import numpy as np

from engine.data.interface import Interface
from engine.data.splits import Sets
from engine.kinds import kind_of
from engine.layers.base import count
from engine.project.data import source_title
from engine.results.stored import stored_answers
from engine.results.verdict import RIVALS, Verdict, standing
from engine.runs.records import TOO_GOOD, Evaluation
from engine.runs.run import Run
from engine.runs.samples import stored_rosters
from engine.tasks.intervals import COVERAGE
from engine.tasks.metrics import Scored, amount

MOST_NAMED = 6
FEW = 100
"""Scores on fewer samples can be off by ten points."""


def summary(run: Run, verdict: Verdict) -> dict[str, str]:
    """By heading."""
    interface, evaluation = run.interface.read(), verdict.scored
    noun = kind_of(interface).noun
    parts = {"What it predicts": _purpose(interface), "What it learned from": _origin(run, noun)}
    if evaluation:
        scored = stored_answers(run, evaluation.part)
        parts["How good it is"] = f"{_held_out(evaluation, noun)} {_result(scored, evaluation)}"
        parts["Simple alternatives"] = _alternatives(evaluation)
    parts["Main caveat"] = _caveat(run, verdict, noun)
    return {heading: text for heading, text in parts.items() if text}


def _purpose(interface: Interface) -> str:
    task, kind = interface.task, kind_of(interface)
    names = [each.name for each in interface.ports]
    given = f"each {kind.noun}"
    if kind.has_columns:
        given = f"{count(len(names), 'column')}: {_listed(names, 'and')}"
    if task.reconstructs:
        does = "Removes noise" if task.corrupts else "Finds what is unusual, judging"
        return f"{does} from {given}."
    if task.in_time:
        return f"The next value of {task.target or 'the series'}, from those before it."
    answer = task.target or ("The class" if task.labels else "A number")
    choices = f" ({_listed([*task.labels], 'or')})" if task.labels else ""
    return f"{answer}{choices}, from {given}."


def _origin(run: Run, noun: str) -> str:
    document, record = run.document(), run.record()
    if record.status == "imported":
        return "It was trained elsewhere, on data that is not known."
    total = f"{count(document.signature.samples, noun)} of {source_title(document.data.source)}"
    for roster in stored_rosters(run)[:1]:
        total = f"{len(Sets.of(roster.sets).training):,} of the {total}"
    return f"{total}, on {record.created:%Y-%m-%d}."


def _held_out(evaluation: Evaluation, noun: str) -> str:
    samples = count(evaluation.samples, noun)
    return f"It was checked on {evaluation.subject}, {samples} that Convas did not train it on."


def _result(scored: Scored, evaluation: Evaluation) -> str:
    text = f"It {_performance(evaluation.metrics, evaluation.samples)}."
    if scored.is_binary:
        counts = scored.counts()
        text += (
            f" It flags {counts.flagged:,} as {scored.labels[scored.positive]}, and so catches "
            f"{counts.caught:,} of the {counts.positives:,} real ones, "
            f"with {count(counts.false_positives, 'false alarm')}."
        )
    if scored.task.reconstructs and "auc" in evaluation.metrics:  # all that its baseline has
        text += f" Its AUC is {evaluation.metrics['auc']:.3f}, where 0.5 is chance and 1 perfect."
    if evaluation.costs:
        text += " A false alarm costs {}, and a miss {}.".format(*map(amount, evaluation.costs))
    if "coverage" in evaluation.metrics:
        inside = round(evaluation.metrics["coverage"] * evaluation.samples)
        text += f" Each answer has a range that should hold the truth {COVERAGE:.0%} of the time."
        if evaluation.part != "validation":  # there it does by construction
            text += f" It did for {inside:,} of the {evaluation.samples:,}."
    return text


def _performance(scores: dict[str, float], samples: int) -> str:
    """In counts or in the target's units, after the name of whatever scored so."""
    if "accuracy" in scores:
        accuracy, total = scores["accuracy"], scores.get("cost", np.nan) * samples
        cost = f", at a cost of {amount(total)} for its errors" if "cost" in scores else ""
        return f"gets {round(accuracy * samples):,} right ({accuracy:.1%}){cost}"
    if "mae" in scores:
        return f"is off by {amount(scores['mae'], 3)} on average"
    name = "an AUC" if "auc" in scores else "a squared error"
    return f"has {name} of {amount(scores.get('auc', scores.get('loss', np.nan)), 3)}"


def _alternatives(evaluation: Evaluation) -> str:
    sentences = []
    for name, scores in evaluation.baselines.items():
        who = "a model of boosted trees" if name == "trees" else RIVALS[name]
        does = _performance(scores, evaluation.samples)
        if evaluation.counts and "recall" in scores:
            caught = round(scores["recall"] * evaluation.counts["positives"])
            does = f"catches {caught:,} and {does}"
        sentences.append(f"{who.capitalize()} {does}.")
    return " ".join(sentences)


def _caveat(run: Run, verdict: Verdict, noun: str) -> str:
    """The first that applies."""
    if not (evaluation := verdict.scored):
        return "It has not been scored on held-out data, so how good it is is not known."
    if doubt := next((each for each in evaluation.notes if each.endswith(TOO_GOOD)), None):
        return doubt
    if run.record().unknown_past or run.record().status == "imported":
        return f"It was first trained elsewhere, perhaps on these very {noun}s, which would flatter it."
    if (other := verdict.dissent) and other.metric == "mae":
        closer, large = ("closer", "more") if other.outcome == "ahead" else ("further off", "fewer")
        return (
            f"On average it is {closer} than {RIVALS[other.baseline]}, but it makes {large} "
            "large errors. Which is better depends on what a large error costs."
        )
    if (best := standing(evaluation)) and (best.outcome != "ahead" or verdict.is_close):
        rival = RIVALS[best.baseline]
        if verdict.is_close or best.outcome == "level":
            return f"On this data it cannot be told from {rival}: the gap could be chance."
        return f"It is beaten by {rival}, so this network is not the best choice for the job."
    if evaluation.samples < FEW:
        return f"With only {count(evaluation.samples, noun)} to check on, these figures are rough."
    if evaluation.part == "validation":
        return (
            "The validation set also guided the training, so these figures may flatter it. "
            "The test set has not been scored."
        )
    source = source_title(run.document().data.source)
    return f"These figures hold only for cases like those in {source}. Check again on newer data."


def _listed(names: list[str], last: str) -> str:
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED:,} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
