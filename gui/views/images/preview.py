"""Thumbnails of the images, and what augmentation makes of them."""

import numpy as np

from engine.data.summary import Summary
from engine.worker import jobs
from gui.state.data import DataState
from gui.views.base import SamplePreview
from gui.widgets.basics import STRETCH, Choice, column, holder, label, row
from gui.widgets.thumbnails import Thumbnails


class ImagePreview(SamplePreview):
    title = "Images"

    def __init__(self, data: DataState) -> None:
        super().__init__(data)
        self.summary: Summary | None = None
        self.previewed: object = None
        self.previews = 0
        self.thumbnails = Thumbnails("Images")
        self.augmented = Thumbnails("Augmented images", group=8)
        self.augmented.setFixedHeight(142)
        self.augmentation = holder(
            column(
                label("Two images, each followed by what augmentation makes of it", "note"),
                self.augmented,
            )
        )
        self.only = Choice("Class shown")
        self.only.setMinimumWidth(170)
        self.only.chosen.connect(self._show_class)
        layout = column(row(STRETCH, self.only), self.thumbnails, self.augmentation, spacing=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_summary(self, summary: Summary) -> None:
        if summary is not self.summary:
            self.summary, classes = summary, summary.signature.classes
            self.only.offer([("All classes", None), *((n, i) for i, n in enumerate(classes))], None)
            self.only.setVisible(bool(classes))
            self._show_class(None)
        self._preview_augmentation(summary)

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
                kind="images", pixels=summary.pixels, augmentation=settings, seed=self.previews
            )
            self.data.workspace.helper.submit(job).then(
                lambda result: self.augmented.show_images(np.array(result.pixels.open()))
            )
