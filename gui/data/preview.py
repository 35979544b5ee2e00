"""The samples themselves: columns and rows, thumbnails, or series."""

import numpy as np
from PySide6.QtWidgets import QStackedWidget, QWidget

from engine.data.summary import Summary
from engine.worker import jobs
from gui.data.columns import Columns
from gui.state.data import DataState
from gui.theme import SERIES_COLOURS
from gui.widgets.basics import STRETCH, Choice, Tabs, column, holder, label, row
from gui.widgets.plot import Legend, Plot, Series
from gui.widgets.table import TableView
from gui.widgets.thumbnails import Thumbnails


class Preview(QWidget):
    def __init__(self, data: DataState) -> None:
        super().__init__()
        self.data, self.previews = data, 0
        self.summary: Summary | None = None
        self.previewed: object = None
        self.columns, self.rows = Columns(data.project), TableView("First rows")
        self.thumbnails = Thumbnails("Images")
        self.augmented = Thumbnails("Augmented images", group=8)
        self.augmented.setFixedHeight(142)
        self.augmentation = holder(
            column(
                label("Two images, each followed by what augmentation makes of it", "note"),
                self.augmented,
            )
        )
        self.plot, self.legend, self.only = Plot("Step", "Value"), Legend(), Choice("Class shown")
        self.only.setMinimumWidth(170)
        self.only.chosen.connect(self._show_class)
        images = column(self.thumbnails, self.augmentation, spacing=12)
        images.setStretch(0, 1)
        self.views = {
            "Images": holder(images),
            "Series": holder(column(self.legend, self.plot)),
            "Columns": self.columns,
            "Rows": self.rows,
        }
        self.tabs, self.stack = Tabs(list(self.views)), QStackedWidget()
        for view in self.views.values():
            self.stack.addWidget(view)
        self.tabs.switched.connect(self._switch)
        self.setLayout(column(row(self.tabs, STRETCH, self.only), self.stack))

    def show_summary(self, summary: Summary) -> None:
        if summary is not self.summary:
            self.summary = summary
            self._fill(summary)
        self._preview_augmentation(summary)

    def _fill(self, summary: Summary) -> None:
        offered = {
            "Images": summary.pixels,
            "Series": summary.series,
            "Columns": summary.columns,
            "Rows": summary.preview,
        }
        names = [name for name, content in offered.items() if content]
        if not self.tabs.buttons[names[0]].isVisibleTo(self):
            self.tabs.current = names[0]
        self.tabs.offer(names)
        classes = summary.signature.classes
        self.only.offer(
            [("All classes", None), *((name, index) for index, name in enumerate(classes))], None
        )
        self._show_class(None)
        if summary.columns:
            self.columns.show_columns(summary)
            self.rows.show_table(
                [
                    [each.name for each in summary.columns[: len(summary.preview[0])]],
                    *summary.preview,
                ]
            )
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
        self._switch()

    def _switch(self) -> None:
        self.stack.setCurrentWidget(self.views[self.tabs.current])
        self.only.setVisible(self.tabs.current == "Images" and len(self.only.values) > 1)

    def _show_class(self, index: int | None) -> None:
        if self.summary and self.summary.pixels:
            classes = np.load(self.summary.targets_path)
            # Mixed, since many sets are sorted by class.
            rows = (
                np.random.default_rng(0).permutation(len(classes))
                if index is None
                else np.flatnonzero(classes == index)
            )
            self.thumbnails.show_images(self.summary.pixels.open(), rows)

    def _preview_augmentation(self, summary: Summary) -> None:
        settings = self.data.project.document.training.augmentation
        self.augmentation.setVisible(settings.active)
        if summary.pixels and settings.active and self.previewed != (summary.pixels, settings):
            self.previewed, self.previews = (summary.pixels, settings), self.previews + 1
            job = jobs.PreviewAugmentation(
                pixels=summary.pixels, augmentation=settings, seed=self.previews
            )
            self.data.workspace.helper.submit(job).then(
                lambda result: self.augmented.show_images(np.array(result.pixels.open()))
            )
