from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from engine.layers import Layer
from engine.project import edits
from engine.project.document import Document


@dataclass(frozen=True)
class Fix:
    label: str
    apply: Callable[[Document], Document]


@dataclass(frozen=True)
class Problem:
    """Errors block training. Advice never does: teachers train bad networks on purpose."""

    severity: Literal["error", "advice"]
    node: str
    message: str
    fix: Fix | None = None


def by_setting(label: str, node_id: str, **settings: Any) -> Fix:
    return Fix(label, partial(edits.configure, node_id=node_id, **settings))


def by_inserting(label: str, before: str, *layers: Layer) -> Fix:
    return Fix(label, lambda doc: edits.insert(doc, doc.wire_into(before), edits.stack(*layers)))


def by_deleting(label: str, *ids: str) -> Fix:
    return Fix(label, partial(edits.remove, ids=ids))


def by_training(label: str, **settings: Any) -> Fix:
    return Fix(label, partial(edits.set_training, **settings))
