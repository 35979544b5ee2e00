"""Drawing and cutting wires, with a reason in words when that cannot be."""

from engine.base.errors import InputError
from engine.layers import Add, Concatenate, Layer, Shape, ShapeError, show_shape
from engine.project import edits
from engine.project.document import OUTPUT, Document, Wire
from engine.project.graph import trace


def connect(document: Document, source: str, target: str, replace: bool = False) -> Document:
    """Leads `source` into `target`: beside the input it has, or with `replace` in its place."""
    if target in document.signature.inputs:
        raise InputError("Nothing can flow into the data.")
    if target in document.upstream(source):
        raise InputError("That wire would make a loop: a layer cannot feed on its own result.")
    wire = document.wire_into(target)
    if replace or target == OUTPUT:
        return edits.rewire(document, wire, source)
    node = document.node(target)
    if source in node.inputs:
        raise InputError("Those two are wired already.")
    shapes = trace(document).shapes
    known = [shapes[each] for each in (*node.inputs, source) if each in shapes]
    if node.layer.merges:
        if len(known) > 1 and (reason := _refusal(node.layer, known)):
            raise InputError(f"{node.title} {reason}.")
        return edits.set_inputs(document, target, (*node.inputs, source))
    merge = next(
        (m for m in (Add(), Concatenate()) if len(known) < 2 or not _refusal(m, known)), None
    )
    if merge is None:
        sizes = " and ".join(map(show_shape, known))
        raise InputError(f"{sizes} cannot be merged: they must match in all but their channels.")
    merged = edits.insert(document, wire, edits.stack(merge))
    return edits.set_inputs(merged, merged.node(target).inputs[0], (wire.source, source))


def disconnect(document: Document, wire: Wire) -> Document:
    inputs = () if wire.target == OUTPUT else document.node(wire.target).inputs
    if len(inputs) < 2:
        raise InputError("A layer's only wire cannot be deleted. Delete or move the layer instead.")
    return edits.set_inputs(document, wire.target, inputs[: wire.slot] + inputs[wire.slot + 1 :])


def _refusal(merge: Layer, shapes: list[Shape]) -> str:
    try:
        merge.output_shape(shapes)
    except ShapeError as error:
        return str(error)
    return ""
