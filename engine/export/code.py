"""The drawn network as Keras source code, as a person would write it."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from engine.layers.calls import Call
from engine.project.graph import Graph

IMPORTS = "import keras\nfrom keras import layers"


class Name(str):
    """Code of our own, to be written as it is."""


class Line(NamedTuple):
    text: str
    node: str | None = None


def source(value: Any) -> str:
    """Users' text only ever passes through `repr`, so it cannot become code."""
    if isinstance(value, Name):
        return value
    if isinstance(value, str) and value.isidentifier():
        return f'"{value}"'
    if not isinstance(value, Call):
        return repr(value)
    arguments = [
        *map(source, value.values),
        *(f"{k}={source(v)}" for k, v in value.keywords.items()),
    ]
    prefix = "" if value.file or value.name.startswith("layers.") else "keras."
    return f"{prefix}{value.function}({', '.join(arguments)})"


def model_lines(graph: Graph) -> list[Line]:
    """Sequential for a plain stack, functional for branches."""
    inputs = {name: f"keras.Input({shape})" for name, shape in graph.inputs.items()}
    (main, first), *others = inputs.items()
    if not others and all(len(step.inputs) == 1 for step in graph.path):
        stack = [
            Line(f"    {source(call)},", step.id)
            for step in graph.path
            for call in _named(graph, step.id)
        ]
        return [
            Line("model = keras.Sequential(["),
            Line(f"    {first},", main),
            *stack,
            Line("])"),
        ]
    readers = Counter(each for step in graph.path for each in step.inputs)
    names = {name: f"{name}_in" if others else "inputs" for name in inputs}
    lines = [Line(f"{names[name]} = {code}", name) for name, code in inputs.items()]
    taken = f"[{', '.join(names.values())}]" if others else "inputs"
    for step, following in zip(graph.path, [*graph.path[1:], None], strict=True):
        passing = following and readers[step.id] == 1 and step.id in following.inputs
        names[step.id] = "x" if passing else f"{step.id}_out" if following else "outputs"
        given = ", ".join(names[each] for each in step.inputs)
        given = f"[{given}]" if len(step.inputs) > 1 else given
        for call in _named(graph, step.id):
            lines.append(Line(f"{names[step.id]} = {source(call)}({given})", step.id))
            given = names[step.id]
    return [*lines, Line(f"model = keras.Model({taken}, outputs)")]


def _named(graph: Graph, node_id: str) -> list[Call]:
    """Only whole models get a name, by which pretrained weights find theirs."""
    calls = graph.steps[node_id].calls()
    return [Call(c.name, c.values, c.keywords | {"name": node_id}) if c.file else c for c in calls]


def samples_beside(script: Path) -> Path:
    return script.with_suffix(".samples.npz")
