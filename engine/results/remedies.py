"""The edits that readings of the curves offer. Where none is likely to work, there is none."""

from functools import partial

import numpy as np

from engine.layers import Dense, Dropout
from engine.project import edits
from engine.project.advice import lower_rate, usual_rate
from engine.project.document import Document
from engine.project.graph import Graph, trace
from engine.project.problem import Fix, by_training
from engine.results.trends import Curve

MOST_EPOCHS = 100_000
BOTTLENECK, NARROWEST, WIDEST = 3, 32, 8192
HEAVY_DROPOUT, USUAL_DROPOUT = 0.6, 0.3


def lower_the_rate(document: Document, rate: float) -> Fix:
    lower = lower_rate(document, rate)
    fix = by_training(f"Use {lower:g}", learning_rate=lower)
    if document.data.scale:
        return fix
    # Raw values can be large enough to blow up at any sensible rate.
    return Fix(f"{fix.label} and scale", lambda d: edits.set_data(fix.apply(d), scale=True))


def raise_the_rate(document: Document) -> Fix:
    usual = usual_rate(document)
    return by_training(f"Use {usual:g}", learning_rate=usual)


def train_longer(document: Document, epochs: int, times: int) -> Fix | None:
    more = min(times * epochs, MOST_EPOCHS)
    was_cut_short = epochs < document.training.epochs
    return (
        None if was_cut_short or more == epochs else by_training(f"Use {more} epochs", epochs=more)
    )


def stop_early(document: Document, validation: Curve) -> Fix | None:
    """With enough patience to reach the best epoch, so that the same run would keep it."""
    if document.training.patience:
        return None
    lows = np.minimum.accumulate(validation.losses)
    waits = np.diff(np.unique(lows, return_index=True)[1][::-1])
    return by_training("Stop early", patience=int(waits.max(initial=5)))


def use_all_samples(document: Document) -> Fix | None:
    split = document.data.split
    available = document.signature.samples * (1 - split.validation - split.test)
    if not split.subset or 0 < available < 1.5 * split.subset:
        return None
    return Fix("Use all samples", partial(_with_split, subset=None))


def validate_on_more(document: Document) -> Fix | None:
    split = document.data.split
    share = round(min(max(3 * split.validation, 0.2), 0.3, 0.9 - split.test), 2)
    if split.fold or share < 2 * split.validation:
        return None
    return Fix(f"Validate on {share:.0%}", partial(_with_split, validation=share))


def let_it_fit(document: Document, has_learned: bool) -> Fix | None:
    """Lifts what holds the network back. If a roomy one has learned nothing, width will not help."""
    graph = trace(document)
    if not document.data.scale:
        return Fix("Scale the values", partial(edits.set_data, scale=True))
    if _unregularised(document) != document:
        return Fix("Regularise less", _unregularised)
    is_roomy = _widths(graph) and not has_bottleneck(document)
    if (is_roomy and not has_learned) or _widened(document) == document:
        return None
    return Fix("Widen the layers" if _widths(graph) else "Add a hidden layer", _widened)


def has_bottleneck(document: Document) -> bool:
    return any(width <= BOTTLENECK for *_, width in _widths(trace(document)))


def _with_split(document: Document, **settings: float | None) -> Document:
    return edits.set_data(document, split=document.data.split.changed(**settings))


def _unregularised(document: Document) -> Document:
    for step in trace(document).path:
        if getattr(step.layer, "l1", 0) > 1e-4 or getattr(step.layer, "l2", 0) > 1e-3:
            document = edits.configure(document, step.id, l1=0, l2=0)
        if isinstance(step.layer, Dropout) and step.layer.rate > HEAVY_DROPOUT:
            document = edits.configure(document, step.id, rate=USUAL_DROPOUT)
    return document


def _widths(graph: Graph) -> list[tuple[str, str, int]]:
    """Each hidden layer's id, with the name and value of its width."""
    return [
        (step.id, name, getattr(step.layer, name))
        for step in graph.path
        for name in ("units", "filters")
        if step not in graph.tail and hasattr(step.layer, name)
    ]


def _widened(document: Document) -> Document:
    graph, wider = trace(document), document
    for node_id, name, width in _widths(graph):
        wanted = max(min(2 * width, WIDEST), NARROWEST, width)
        wider = edits.configure(wider, node_id, **{name: wanted})
    if graph.tail and isinstance(graph.tail[0].layer, Dense) and not _widths(graph):
        wider = edits.insert(document, document.wire_into(graph.tail[0].id), edits.stack(Dense()))
    # A merge or a reshape may depend on the widths as they are.
    return document if trace(wider).misfits else wider
