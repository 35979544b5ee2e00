"""A sample without the noise that was added to it."""

import numpy as np

from engine.onnx_tools.builder import Builder
from engine.onnx_tools.runner import Feed
from engine.tasks.base import Ending, Given, Prediction
from engine.tasks.reconstruction import Reconstruction
from engine.tasks.regression import errors


class Denoising(Reconstruction):
    name = "denoising"
    corrupts = True
    settings = ("noise",)
    rivals = {"unchanged": "leaving the noise in"}

    def answer(self, g: Builder, output: str, ending: Ending) -> None:
        scaled = g.Mul(self.rebuilt(g, output, ending), ending.input_deviation)
        g.output(
            "prediction", g.Add(scaled, ending.input_mean), np.float32, ["batch", *ending.shape]
        )

    def script(self, ending: Ending, white: int | None, noise: float) -> str:
        drawn = 'np.random.default_rng(0).standard_normal(y.shape, "float32")'
        lines = ["y = x", f"x = y + {noise * (white or 1)!r} * {drawn}"]
        return "\n".join([*lines, f"x = np.clip(x, 0, {white})"] if white else lines)

    def losses(self, answers: Feed, targets: np.ndarray | None) -> dict[str, float]:
        assert targets is not None
        return errors(answers["prediction"], targets)

    def baselines(self, typical: np.ndarray | None, given: Given) -> dict[str, Feed]:
        assert given.noisy is not None
        return {"unchanged": {"prediction": given.noisy}}

    def in_words(self, prediction: Prediction, drawn: bool) -> tuple[str, str]:
        return "", "Denoised"
