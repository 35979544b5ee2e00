"""Results as tables, for the window, the command line and the report alike. Headers come first."""

from collections.abc import Sequence

from engine.base.settings import label_of
from engine.layers import show_shape
from engine.layers.base import count
from engine.project.graph import Graph
from engine.results.stored import stored_evaluations
from engine.runs.history import History
from engine.runs.records import Evaluation
from engine.runs.run import Run
from engine.tasks.intervals import COVERAGE
from engine.tasks.metrics import Scored

Grid = Sequence[Sequence[object]]


def shown(cell: object) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:,.0f}" if abs(cell) >= 10_000 else f"{cell:.4g}"
    return f"{cell:,}" if type(cell) is int else "" if cell is None else str(cell)


def score_table(run: Run) -> Grid:
    """A column for each set that has been scored, then the baselines on the last of those."""
    scores = stored_evaluations(run)
    return evaluation_table(scores, [run]) if scores else [("No scores yet",)]


def evaluation_table(scores: list[Evaluation], runs: list[Run]) -> Grid:
    """Several sets of one run, or one set each of several."""
    several = len(runs) > 1
    titles = (
        [f"Run {run.id}" for run in runs]
        if several
        else [e.source or e.part.capitalize() for e in scores]
    )
    columns = [
        (title, each.samples, _own_scores(each)) for title, each in zip(titles, scores, strict=True)
    ]
    of_last = f" of run {runs[-1].id}" if several else ""
    columns += [
        (f"Baseline: {n}{of_last}", scores[-1].samples, v) for n, v in scores[-1].baselines.items()
    ]
    # The curves show the loss that training lowers: not calibrated, and of standardised values.
    calibrated = all(run.evaluation("validation").exists and run.record().data for run in runs)
    names = {
        "raw_loss": "Raw loss, as in the curves",
        "loss": "Calibrated loss" if calibrated else "Log loss",
        "cost": "Cost per sample",
        "coverage": f"{COVERAGE:.0%} interval's coverage",
    }
    if not runs[-1].document().signature.task.classifies:
        names["loss"] = "Squared error"
    metrics = dict.fromkeys(name for _, _, each in columns for name in each)
    rows = [
        (names.get(n) or label_of(n), *(each.get(n) for _, _, each in columns)) for n in metrics
    ]
    blanks = [None] * len(scores[-1].baselines)
    about = [e.positive or f"mean of {count(e.averaged_over, 'class')}" for e in scores]
    if several and all(each.positive or each.averaged_over for each in scores):
        rows.append(("Precision and recall of", *about, *(about[-1:] * len(blanks))))
    if several and any(each.threshold is not None for each in scores):
        rows.append(("Threshold", *(each.threshold for each in scores), *blanks))
    return [
        ("", *(title for title, _, _ in columns)),
        *rows,
        ("Samples", *(n for _, n, _ in columns)),
    ]


def _own_scores(scored: Evaluation) -> dict[str, float]:
    return scored.metrics | ({} if scored.raw_loss is None else {"raw_loss": scored.raw_loss})


def notes_on(scores: list[Evaluation]) -> list[str]:
    """What belongs below their table."""
    thresholds = {each.threshold_in_words for each in scores}
    subjects = {each.subject for each in scores}  # counts of several runs could not be told apart
    notes = [
        *(thresholds if len(thresholds) == 1 else ()),
        *(each.counts_in_words for each in scores if len(scores) == len(subjects)),
        *(n for each in scores for n in each.notes),
    ]
    return list(dict.fromkeys(filter(None, notes)))


def class_table(scored: Scored) -> Grid:
    table = scored.per_class()
    columns = [
        table["precision"],
        table["recall"],
        table["f1"],
        scored.class_auc(),
        table["samples"],
    ]
    rows = zip(scored.labels, *(column.tolist() for column in columns), strict=True)
    return [("Class", "Precision", "Recall", "F1", "AUC", "Samples"), *rows]


def confusion_table(scored: Scored) -> Grid:
    rows = zip(scored.labels, scored.confusion().tolist(), strict=True)
    return [("True \\ predicted", *scored.labels), *((label, *counts) for label, counts in rows)]


def epoch_table(history: History) -> Grid:
    rows = [
        epoch.model_dump(exclude={"metrics"}, exclude_none=True)
        | {f"val_{n}": v for n, v in epoch.metrics.items()}
        for epoch in history.epochs
    ]
    names = list(dict.fromkeys(name for row in rows[:1] + rows[-1:] for name in row))
    return [
        ("epoch", *names),
        *((number, *map(row.get, names)) for number, row in enumerate(rows, 1)),
    ]


def layer_table(graph: Graph) -> Grid:
    """Like Keras's summary. FLOPs and the output's memory are for one sample."""
    rows = [
        (
            s.node.name or s.id,
            s.layer.kind,
            show_shape(s.shape),
            s.parameters,
            s.flops,
            s.memory + 4 * s.parameters,
        )
        for s in graph.path
    ]
    totals = map(sum, zip(*(row[3:] for row in rows), (0, 0, 0), strict=True))
    return [
        ("Layer", "Type", "Output", "Parameters", "FLOPs", "Bytes"),
        *rows,
        ("Total", "", "", *totals),
    ]
