"""What evaluation and export leave in a run's folder. Reading it needs neither data nor model."""

from typing import Literal

from engine.data.interface import Interface
from engine.project.data import PARTS, Part
from engine.results.metrics import Scored, accuracy_interval
from engine.results.runs import Run
from engine.results.significance import errors_of, p_value
from engine.settings import Settings

BASELINE = "baseline/"
"""Among the stored answers, `baseline/linear/probabilities` are the linear model's."""


class Evaluation(Settings):
    part: Part
    source: str = ""
    """The name of the file or folder that was scored, if that is not the run's own data."""
    samples: int = 0
    metrics: dict[str, float] = {}
    baselines: dict[str, dict[str, float]] = {}
    within_noise: tuple[str, ...] = ()
    """The baselines whose errors differ from the model's by no more than chance could make."""
    interval: tuple[float, float] | None = None
    """95% of such models' true accuracies lie within it."""
    raw_loss: float | None = None
    """What the validation curve shows for the kept epoch."""
    threshold: float | None = None
    positive: str | None = None
    averaged_over: int = 0
    """So many classes, where precision, recall and F1 are means."""
    notes: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        return self.source or f"the {self.part} set"

    @property
    def threshold_in_words(self) -> str:
        if self.threshold is None:
            return ""
        if self.positive is None:
            return f"A sample counts as anomalous from a score of {self.threshold:.4g} up."
        linear = (
            ", for the network and the linear baseline alike" if "linear" in self.baselines else ""
        )
        words = (
            f"The answer is {self.positive} from a probability of {self.threshold:g} up{linear}."
        )
        return words if self.threshold == 0.5 else f"{words} The accuracy curves use 0.5."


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
    checksums: dict[str, str] = {}
    """Of the run's ONNX files, by name."""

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


def stored_evaluations(run: Run) -> list[Evaluation]:
    """In the order training, validation, test."""
    found = [run.read(part, Evaluation) for part in PARTS if run.has(f"{part}.json")]
    if not found or found[0].threshold is not None:
        return found
    return [each.changed(**_threshold(run.read("interface", Interface))) for each in found]


def summarised(known: Evaluation, scored: Scored) -> Evaluation:
    """With the scores of these answers, and of the baselines among them."""
    model, baselines, close = scored.interface, {}, []
    for key in (key for key in scored.answers if key.startswith(BASELINE)):
        _, name, output = key.split("/")
        # The majority is the majority whatever the threshold, and the mean has none.
        own = model if name == "linear" else model.changed(threshold=None)
        rival = Scored(own, {output: scored.answers[key]}, scored.targets)
        scores = rival.metrics()
        if output != "score":
            gaps = (errors_of(scored) - errors_of(rival)).reshape(len(scored.true), -1).mean(1)
            close += [name] if p_value(gaps, scored.classifies) >= 0.05 else []
        baselines[name] = {
            n: v for n, v in scores.items() if output != "score" or n in ("loss", "auc")
        }
    metrics, samples = scored.metrics(), len(next(iter(scored.answers.values())))
    return known.changed(
        samples=samples,
        metrics=metrics,
        baselines=baselines,
        within_noise=close,
        averaged_over=len({*scored.true}) if scored.classifies and not scored.is_binary else 0,
        interval=accuracy_interval(metrics["accuracy"], samples) if scored.classifies else None,
        **_threshold(model),
    )


def _threshold(model: Interface) -> dict[str, object]:
    is_binary = model.task == "classification" and len(model.labels) == 2
    return {
        "threshold": model.threshold,
        "positive": model.labels[model.positive] if is_binary else None,
    }
