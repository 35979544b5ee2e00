"""The report's diagram and curves as SVG, made without a screen."""

from html import escape

from engine.layers import show_shape
from engine.project.document import INPUT, OUTPUT
from engine.project.graph import Graph
from engine.project.layout import arrange
from engine.results.history import History

BLUE, ORANGE, GREY = "#2f6fdf", "#d9822b", "#9aa5b4"


def diagram(graph: Graph) -> str:
    document = graph.document
    places = {
        name: (60 + 300 * column, 10 + 62 * row)
        for name, (row, column) in arrange(document).items()
    }
    shapes = []
    for source, target, _ in document.wires():
        (x1, y1), (x2, y2) = places[source], places[target]
        path = f"M{x1 + 130},{y1 + 42} L{x2 + 130},{y2}"
        if y2 - y1 > 62 and x1 == x2:
            path = f"M{x1},{y1 + 21} C{x1 - 60},{y1 + 21} {x2 - 60},{y2 + 21} {x2},{y2 + 21}"
        shapes.append(f'<path d="{path}" fill="none" stroke="{GREY}" stroke-width="2"/>')
    texts = {
        INPUT: ("Data", show_shape(document.signature.shape)),
        OUTPUT: ("Answer", document.signature.task),
    }
    for node in document.nodes:
        step = graph.steps.get(node.id)
        texts[node.id] = (
            node.title,
            f"{step.layer.summary()} → {show_shape(step.shape)}" if step else "switched off",
        )
    for name, (x, y) in places.items():
        shapes.append(
            f'<rect x="{x}" y="{y}" width="260" height="42" rx="7" fill="#f5f7fa" stroke="{GREY}"/>'
        )
        shapes.append(
            f'<text x="{x + 10}" y="{y + 17}" font-weight="bold">{escape(texts[name][0][:36])}</text>'
        )
        shapes.append(f'<text x="{x + 10}" y="{y + 34}">{escape(texts[name][1])}</text>')
    return _svg(
        max(x for x, _ in places.values()) + 270, max(y for _, y in places.values()) + 52, shapes
    )


def curves(history: History, name: str) -> str:
    """`name` is loss or accuracy."""
    lines = {
        (label, colour): [
            (i, value)
            for i, e in enumerate(history.epochs, 1)
            if (value := getattr(e, field)) is not None
        ]
        for label, colour, field in (
            ("training", BLUE, name),
            ("validation", ORANGE, f"val_{name}"),
        )
    }
    values = [value for line in lines.values() for _, value in line]
    if not values:
        return ""
    low, span, epochs = min(values), max(values) - min(values) or 1, len(history.epochs)
    shapes = [
        f'<text x="60" y="14" font-weight="bold">{name.capitalize()}</text>',
        '<text x="240" y="266">Epoch</text>',
    ]
    for share in (0, 0.25, 0.5, 0.75, 1):
        y, epoch = 230 - 200 * share, round(share * epochs)
        shapes.append(
            f'<path d="M60,{y} H440" stroke="#e1e5eb"/>'
            f'<text x="54" y="{y + 4}" text-anchor="end">{low + share * span:.3g}</text>'
        )
        shapes.append(
            f'<text x="{60 + 380 * epoch / epochs:.0f}" y="248" text-anchor="middle">{epoch}</text>'
        )
    for number, ((label, colour), line) in enumerate(lines.items()):
        points = " ".join(
            f"{60 + 380 * i / epochs:.1f},{230 - 200 * (value - low) / span:.1f}"
            for i, value in line
        )
        dash = 'stroke-dasharray="6 3"' * number
        shapes.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2" {dash}/>'
        )
        shapes.append(
            f'<text x="{270 + 80 * number}" y="14" fill="{colour}">{"– " * number or "— "}{label}</text>'
            * bool(line)
        )
    return _svg(460, 275, shapes)


def _svg(width: int, height: int, shapes: list[str]) -> str:
    return f'<svg viewBox="0 0 {width} {height}" width="{width}" role="img">{"".join(shapes)}</svg>'
