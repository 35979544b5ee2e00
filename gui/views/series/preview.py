"""A few of the series, coloured by class."""

from engine.data.summary import Summary
from gui.state.data import DataState
from gui.theme import SERIES_COLOURS
from gui.views.base import SamplePreview
from gui.widgets.basics import column
from gui.widgets.plot import Legend, Plot, Series


class SeriesPreview(SamplePreview):
    title = "Series"

    def __init__(self, data: DataState) -> None:
        super().__init__(data)
        self.plot, self.legend = Plot("Step", "Value"), Legend()
        self.setLayout(column(self.legend, self.plot))

    def show_summary(self, summary: Summary) -> None:
        classes = summary.signature.classes
        named: set[int] = set()
        lines = []
        # Without classes to colour them by, more than a few lines are only a tangle.
        few = [(at, values) for at, (_, values) in enumerate(summary.series[:3])]
        for label_index, values in summary.series if classes else few:
            name = classes[label_index] if classes else f"Sample {label_index + 1}"
            name = "" if label_index in named else name
            named.add(label_index)
            lines.append(
                Series(
                    name,
                    range(len(values)),
                    values,
                    SERIES_COLOURS[label_index % len(SERIES_COLOURS)],
                    "thin",
                )
            )
        self.plot.draw(lines)
        self.legend.name(lines)
