"""What each card says."""

from collections.abc import Sequence

from engine.base.settings import label_of
from engine.kinds import kind_of
from engine.layers import Units
from engine.layers.base import count, joined
from engine.project.data import source_title
from engine.project.document import OUTPUT, Node
from engine.project.graph import Graph
from engine.project.problem import Problem
from engine.project.signature import Signature
from engine.runs.records import LayerHealth
from gui.canvas.card import Face
from gui.theme import FAMILY_COLOURS

ENDS = "#5a6b82"


def faces(
    graph: Graph, problems: Sequence[Problem], health: Sequence[LayerHealth]
) -> dict[str, Face]:
    signature = graph.document.signature
    source = Face(source_title(graph.document.data.source), data_detail(signature), ENDS)
    found = dict.fromkeys(signature.inputs, source)
    found |= {node.id: _layer_face(graph, node) for node in graph.document.nodes}
    found[OUTPUT] = Face(
        "Answer",
        joined(label_of(signature.task_name), label_of(graph.loss).replace("Categorical c", "C")),
        ENDS,
    )
    for layer in (each for each in health if each.node in found):
        found[layer.node] = found[layer.node]._replace(trouble=layer.message)
    for problem in reversed(problems):  # the worst has the last word
        fix = problem.fix.label if problem.fix else ""
        found[problem.node] = found[problem.node]._replace(
            trouble=problem.message, is_error=problem.severity == "error", fix=fix
        )
    return found


def data_detail(signature: Signature) -> str:
    if not signature.samples:
        return "Drop a file or folder on the window"
    noun = "drawing" if signature.main.drawn else kind_of(signature).noun
    return joined(
        count(signature.samples, noun),
        count(len(signature.classes), "class") if signature.classes else "",
    )


def _layer_face(graph: Graph, node: Node) -> Face:
    step = graph.steps.get(node.id)
    detail = (step.layer if step else node.layer).summary().replace("Auto", "ReLU")
    per_class = (
        step and step in graph.tail[:1] and step.shape == (len(graph.document.signature.classes),)
    )
    if step and per_class and isinstance(node.layer, Units) and not node.layer.units:
        detail = joined(
            "one unit per class", label_of(step.activation) if step.activation != "linear" else ""
        )
    detail = joined(
        node.layer.title if node.name else "", detail if node.enabled else "switched off"
    )
    number = f"{step.parameters:,}" if step and step.parameters else ""
    return Face(node.title, detail, FAMILY_COLOURS[node.layer.family], number, node.enabled)
