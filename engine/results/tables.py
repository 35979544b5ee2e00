"""Results as tables, for the window, the command line and the report alike. Headers come first."""

from collections.abc import Sequence

from engine.layers import show_shape
from engine.project.data import PARTS
from engine.project.graph import Graph
from engine.results.history import History
from engine.results.metrics import Scored
from engine.results.runs import Run
from engine.results.stored import Evaluation
from engine.settings import label_of

Table = Sequence[Sequence[object]]


def shown(cell: object) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:,.0f}" if abs(cell) >= 10_000 else f"{cell:.4g}"
    return f"{cell:,}" if type(cell) is int else "" if cell is None else str(cell)


def score_table(run: Run) -> Table:
    """A column for each part that has been scored, then the baselines on the last of those."""
    parts = [run.read(part, Evaluation) for part in PARTS if run.has(f"{part}.json")]
    return evaluation_table(parts) if parts else [("No scores yet",)]


def evaluation_table(parts: list[Evaluation]) -> Table:
    columns = {each.part.capitalize(): each.metrics for each in parts}
    columns |= {f"Baseline: {name}": scores for name, scores in parts[-1].baselines.items()}
    # For a number, the curves show another loss: that of the standardised values.
    titles = {"loss": "Squared error"} if "rmse" in parts[-1].metrics else {}
    rows = [
        (titles.get(name) or label_of(name), *(each.get(name) for each in columns.values()))
        for name in parts[-1].metrics
    ]
    samples = [each.samples for each in parts] + [parts[-1].samples] * len(parts[-1].baselines)
    return [("", *columns), *rows, ("Samples", *samples)]


def class_table(scored: Scored) -> Table:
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


def confusion_table(scored: Scored) -> Table:
    rows = zip(scored.labels, scored.confusion().tolist(), strict=True)
    return [("True \\ predicted", *scored.labels), *((label, *counts) for label, counts in rows)]


def epoch_table(history: History) -> Table:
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


def layer_table(graph: Graph) -> Table:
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
