"""Edits: plain functions from a document to a new document."""

from collections.abc import Collection, Iterable
from itertools import count
from typing import Any

from engine.layers import Layer
from engine.project.document import OUTPUT, Document, Node, Wire
from engine.project.schema import INPUT, Schema
from engine.project.signature import Signature

Fragment = tuple[Node, ...]
"""Layers on their way into a document. They are entered at INPUT and left at the last one."""


def stack(*layers: Layer) -> Fragment:
    ids = [INPUT, *(f"n{index}" for index in range(len(layers)))]
    return tuple(
        Node(id=ids[i + 1], layer=layer, inputs=(ids[i],)) for i, layer in enumerate(layers)
    )


def copy(document: Document, ids: Collection[str]) -> Fragment:
    def detached(node: Node) -> Node:
        inputs = tuple(dict.fromkeys(each if each in ids else INPUT for each in node.inputs))
        return node.changed(inputs=inputs, offset=(0, 0))

    return tuple(detached(node) for node in document.nodes if node.id in ids)


def branch(document: Document, source: str, fragment: Fragment) -> Document:
    """Hangs the fragment under `source`, leading nowhere yet."""
    taken = {node.id for node in document.nodes}
    new_ids = {INPUT: source}
    nodes = list(document.nodes)
    for node in fragment:
        names = (f"{node.layer.kind.lower()}_{number}" for number in count(1))
        new_ids[node.id] = next(name for name in names if name not in taken)
        taken.add(new_ids[node.id])
        inputs = tuple(new_ids[each] for each in node.inputs)
        nodes.append(node.changed(id=new_ids[node.id], inputs=inputs))
    return document.changed(nodes=tuple(nodes))


def insert(document: Document, wire: Wire, fragment: Fragment) -> Document:
    if not fragment:
        return document
    grown = branch(document, wire.source, fragment)
    return rewire(grown, wire, grown.nodes[-1].id)


def append(document: Document, *layers: Layer) -> Document:
    return insert(document, document.last_wire(), stack(*layers))


def rewire(document: Document, wire: Wire, source: str) -> Document:
    """Moves the upper end of a wire to `source`."""
    if wire.target == OUTPUT:
        return document.changed(output=source)
    inputs = list(document.node(wire.target).inputs)
    inputs[wire.slot] = source
    return set_inputs(document, wire.target, inputs)


def set_inputs(document: Document, node_id: str, inputs: Iterable[str]) -> Document:
    node = document.node(node_id).changed(inputs=tuple(inputs))
    return document.changed(
        nodes=_in_order([node if n.id == node_id else n for n in document.nodes])
    )


def remove(document: Document, ids: Collection[str]) -> Document:
    """Deletes layers and closes the gaps."""
    heir: dict[str, str] = {}
    nodes = []
    for node in document.nodes:
        inputs = tuple(dict.fromkeys(heir.get(each, each) for each in node.inputs))
        if node.id in ids:
            heir[node.id] = inputs[0]
        else:
            nodes.append(node.changed(inputs=inputs) if heir.keys() & node.inputs else node)
    return document.changed(nodes=tuple(nodes), output=heir.get(document.output, document.output))


def move(document: Document, node_id: str, wire: Wire) -> Document:
    """Takes a layer out of its place and puts it on another wire."""
    node = document.node(node_id)
    if node_id in (wire.source, wire.target) or len(node.inputs) > 1:
        return document
    rest = remove(document, [node_id])
    wire = next(each for each in rest.wires() if each[:2] == wire[:2])
    node = node.changed(inputs=(wire.source,), offset=(0, 0))
    return rewire(rest.changed(nodes=(*rest.nodes, node)), wire, node_id)


def update(document: Document, ids: Collection[str], **values: Any) -> Document:
    """Changes the name, switch or offset of layers."""
    nodes = tuple(node.changed(**values) if node.id in ids else node for node in document.nodes)
    return document.changed(nodes=nodes)


def configure(document: Document, node_id: str, **settings: Any) -> Document:
    return update(document, [node_id], layer=document.node(node_id).layer.changed(**settings))


def tidy(document: Document) -> Document:
    return update(document, {node.id for node in document.nodes}, offset=(0, 0))


def set_training(document: Document, **settings: Any) -> Document:
    return document.changed(training=document.training.changed(**settings))


def set_data(document: Document, **settings: Any) -> Document:
    return document.changed(data=document.data.changed(**settings))


def as_read(document: Document, signature: Signature, schema: Schema | None) -> Document:
    """With what reading its data has shown."""
    return set_data(document, source_schema=schema).changed(signature=signature)


def restore(document: Document, earlier: Document) -> Document:
    """An earlier design. The project keeps its data, and its settings too if that is other data."""
    if earlier.data.source != document.data.source:
        return earlier.changed(data=document.data, signature=document.signature)
    same_question = earlier.data.target in (None, document.data.target)
    kept = [
        "test_source",
        "drawings",
        *(["target", "positive", "threshold", "costs"] if same_question else []),
    ]
    restored = set_data(earlier, **{name: getattr(document.data, name) for name in kept})
    return (
        restored.changed(signature=document.signature)
        if restored.data == document.data
        else restored
    )


def succeeding(before: Document, after: Document) -> Document:
    """`after` as the same project as `before`, whatever the edit has replaced."""
    past = dict.fromkeys([*before.earlier_data, *before.data.paths().values()])
    earlier = tuple(path for path in past if path not in after.data.paths().values())
    if (after.id, after.earlier_data) == (before.id, earlier):
        return after
    return after.changed(id=before.id, earlier_data=earlier)


def choose_for_data(document: Document, **settings: Any) -> Document:
    """Also forgets a positive class, a threshold and costs that were about another question.

    New costs take the place of a threshold.
    """
    old = document.data
    now = {
        "target": old.target,
        "task": old.task or document.signature.task_name,
        "positive": old.positive,
    }
    differs = {name for name in now.keys() & settings.keys() if settings[name] != now[name]}
    stale = {"threshold": None, "costs": None} if differs else {}
    stale |= {"threshold": None} if settings.get("costs") else {}
    return set_data(
        document, **stale | ({"positive": None} if "target" in differs else {}) | settings
    )


def _in_order(nodes: list[Node]) -> tuple[Node, ...]:
    """Pulls each node's inputs in front of it and otherwise keeps the order, unlike graphlib."""
    waiting = {node.id: node for node in nodes}
    ordered = []
    for first in nodes:
        trail = [waiting.pop(first.id)] if first.id in waiting else []
        while trail:
            needed = next((each for each in trail[-1].inputs if each in waiting), None)
            if needed:
                trail.append(waiting.pop(needed))
            else:
                ordered.append(trail.pop())
    return tuple(ordered)
