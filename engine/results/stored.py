"""What evaluation and export leave in a run's folder. Reading it needs neither data nor model."""

from typing import Literal

from engine.data.interface import Interface
from engine.project.data import Part
from engine.results.metrics import Scored
from engine.results.runs import Run
from engine.settings import Settings


class Evaluation(Settings):
    part: Part
    samples: int
    metrics: dict[str, float]
    baselines: dict[str, dict[str, float]]
    interval: tuple[float, float] | None = None
    """95% of such models' true accuracies lie within it."""


class Proof(Settings):
    """How the ONNX file compared with Keras."""

    samples: int
    real: bool
    """False for an imported model without data, which is compared on generated samples."""
    batch_sizes: tuple[int, ...]
    image_sizes: tuple[tuple[int, int], ...]
    largest_difference: float
    bytes: int
    milliseconds: float
    """For one sample."""

    def facts(self) -> dict[str, str]:
        compared = f"{self.samples} {'real' if self.real else 'generated'} samples, in batches of "
        compared += ", ".join(map(str, self.batch_sizes))
        if self.image_sizes:
            compared += f", at {len(self.image_sizes)} image sizes"
        return {
            "Compared with Keras on": compared,
            "Largest difference": f"{self.largest_difference:.1g}",
            "Size": f"{self.bytes / 1000:,.0f} kB",
            "One answer": f"{self.milliseconds:.2f} ms",
        }


class Importance(Settings):
    rises: dict[str, float]
    """By column, largest first."""


class LayerHealth(Settings):
    node: str
    trouble: Literal["dead", "vanishing", "exploding"]
    message: str


def stored_answers(run: Run, part: Part) -> Scored:
    """The answers also hold each sample's place in the data, as `rows`."""
    arrays = run.read_arrays(part)
    return Scored(run.read("interface", Interface), arrays, arrays.get("targets"))
