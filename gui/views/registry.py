"""The views of each kind of data and of each task, by its name."""

from typing import NamedTuple

from gui.views.anomaly.scores import AnomalyView
from gui.views.base import ResultView, SamplePreview, Trial
from gui.views.classification.classes import ClassesView
from gui.views.classification.threshold import ThresholdView
from gui.views.denoising.before_after import DenoisingView
from gui.views.images.preview import ImagePreview
from gui.views.images.trial import ImageTrial
from gui.views.regression.errors import ErrorsView
from gui.views.series.preview import SeriesPreview
from gui.views.series.trial import SeriesTrial
from gui.views.table.importance import ImportanceView
from gui.views.table.trial import RowForm


class Views(NamedTuple):
    preview: type[SamplePreview] | None = None
    trial: type[Trial] | None = None
    results: tuple[type[ResultView], ...] = ()


VIEWS = {
    "images": Views(ImagePreview, ImageTrial),
    "series": Views(SeriesPreview, SeriesTrial),
    "table": Views(trial=RowForm, results=(ImportanceView,)),
    "classification": Views(results=(ClassesView, ThresholdView)),
    "regression": Views(results=(ErrorsView,)),
    "forecast": Views(results=(ErrorsView,)),
    "denoising": Views(results=(DenoisingView,)),
    "anomaly": Views(results=(ClassesView, ThresholdView, AnomalyView)),
}
