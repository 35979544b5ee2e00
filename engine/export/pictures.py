"""The report's diagram and curves as SVG, made without a screen."""

from collections.abc import Sequence
from html import escape
from math import ceil, floor, isfinite, log10

from engine.layers import show_shape
from engine.project.document import OUTPUT
from engine.project.graph import Graph
from engine.project.layout import arrange
from engine.runs.history import History

BLUE, ORANGE, GREY = "#2f6fdf", "#d9822b", "#9aa5b4"
MOST_DOTS = 500
Points = Sequence[tuple[float, float]]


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
        **{name: ("Data", f"{show_shape(shape)} values") for name, shape in graph.inputs.items()},
        OUTPUT: ("Answer", document.signature.task_name.capitalize()),
    }
    for node in document.nodes:
        step = graph.steps.get(node.id)
        texts[node.id] = (
            node.title,
            f"{step.layer.summary()} → {show_shape(step.shape)}" if step else "switched off",
        )
    for name, (x, y) in places.items():
        shapes.append(
            f'<rect x="{x}" y="{y}" width="260" height="42" rx="7" fill="var(--card)" stroke="{GREY}"/>'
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
    training, validation = (
        [
            (number, value)
            for number, epoch in enumerate(history.epochs, 1)
            if (value := getattr(epoch, field)) is not None and isfinite(value)
        ]
        for field in (name, f"val_{name}")
    )
    if not training + validation:
        return ""
    chart = _Chart(
        "Epoch", name.capitalize(), [0, len(history.epochs)], [y for _, y in training + validation]
    )
    chart.line("training", training, BLUE)
    chart.line("validation", validation, ORANGE, dashed=True)
    return chart.svg()


def against_truth(true: Sequence[float], predicted: Sequence[float]) -> str:
    points = [pair for pair in zip(true, predicted, strict=True) if all(map(isfinite, pair))]
    if not points:
        return ""
    values = [each for pair in points for each in pair]
    chart = _Chart("True", "Predicted", values, values)
    chart.line("perfect", [(each, each) for each in (min(values), max(values))], GREY, dashed=True)
    chart.dots(points[:: len(points) // MOST_DOTS + 1], BLUE)
    return chart.svg()


class _Chart:
    def __init__(self, across: str, up: str, xs: Sequence[float], ys: Sequence[float]) -> None:
        self.xs, self.ys, self.lines = _ticks(xs), _ticks(ys), 0
        self.shapes = [
            f'<text x="60" y="14" font-weight="bold">{up}</text>',
            f'<text x="250" y="268" text-anchor="middle">{across}</text>',
        ]
        for tick in self.ys:
            _, y = self._place(0, tick)
            self.shapes.append(
                f'<path d="M60,{y} H440" stroke="var(--rule)"/>'
                f'<text x="54" y="{y + 4}" text-anchor="end">{_tick(tick)}</text>'
            )
        for tick in self.xs:
            x, _ = self._place(tick, 0)
            self.shapes.append(f'<text x="{x}" y="248" text-anchor="middle">{_tick(tick)}</text>')

    def line(self, name: str, points: Points, colour: str, dashed: bool = False) -> None:
        if not points:
            return
        dashes = ' stroke-dasharray="6 3"' if dashed else ""
        pen = f'fill="none" stroke="{colour}" stroke-width="2"{dashes}'
        path = " ".join("{},{}".format(*self._place(*each)) for each in points)
        left = 250 + 95 * self.lines
        self.shapes.append(
            f'<polyline points="{path}" {pen}/><path d="M{left},10 h16" {pen}/>'
            f'<text x="{left + 21}" y="14">{name}</text>'
        )
        self.lines += 1
        if len(points) == 1:  # which makes no line
            self.dots(points, colour)

    def dots(self, points: Points, colour: str) -> None:
        for x, y in (self._place(*each) for each in points):
            self.shapes.append(f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}" opacity=".6"/>')

    def svg(self) -> str:
        return _svg(470, 275, self.shapes)

    def _place(self, x: float, y: float) -> tuple[float, float]:
        across = (x - self.xs[0]) / (self.xs[-1] - self.xs[0])
        up = (y - self.ys[0]) / (self.ys[-1] - self.ys[0])
        return round(60 + 380 * across, 1), round(230 - 200 * up, 1)


def _tick(value: float) -> str:
    return f"{value / 1e6:g}M" if 1e6 <= abs(value) < 1e11 else f"{value:,g}"


def _ticks(values: Sequence[float]) -> list[float]:
    """A few round numbers that enclose the values."""
    low, high = min(values), max(values)
    rough = (high - low or abs(high) or 1) / 6
    power = 10 ** floor(log10(rough))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
    first = floor(low / step)
    return [step * each for each in range(first, max(ceil(high / step), first + 1) + 1)]


def _svg(width: int, height: int, shapes: list[str]) -> str:
    return f'<svg viewBox="0 0 {width} {height}" width="{width}" role="img">{"".join(shapes)}</svg>'
