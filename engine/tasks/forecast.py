"""The next value of a series, from a window of the last ones."""

import numpy as np

from engine.onnx_tools.runner import Feed
from engine.tasks.base import Given
from engine.tasks.regression import Regression


class Forecast(Regression):
    name = "forecast"
    in_time = True
    takes_interval = False
    settings = ("window",)
    rivals = {"last value": "repeating the last value"}

    def baselines(self, typical: np.ndarray | None, given: Given) -> dict[str, Feed]:
        last = np.concatenate([feed["series"][:, -1, 0] for feed in given.raw()])
        last = np.where(np.isnan(last), np.nanmean(last) if typical is None else typical, last)
        return super().baselines(typical, given) | {"last value": {"prediction": last}}

    def headings(self) -> dict[str, str]:
        return {"value": f"next_{self.target}" if self.target else "prediction"}

    def caption(self) -> str:
        return f"Next {self.target}"
