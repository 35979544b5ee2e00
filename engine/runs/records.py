"""What a run stores as JSON."""

from datetime import datetime
from typing import Literal

import numpy as np

from engine.base.settings import Settings
from engine.project.data import SetName
from engine.tasks.base import Costs
from engine.tasks.metrics import Counts, amount
from engine.tasks.thresholds import break_even

Status = Literal["running", "finished", "stopped", "failed", "imported"]
Trouble = Literal["diverged", "out_of_memory"] | None
Weights = dict[str, np.ndarray]
"""By `node id/index`, in the order that Keras gives them."""


TOO_GOOD = "the score is too good."
"""Ends each note that doubts a score."""


class Record(Settings):
    version: Literal[2] = 2
    status: Status = "running"
    message: str = ""
    trouble: Trouble = None
    name: str = ""
    notes: str = ""
    created: datetime
    seed: int = 0
    device: str = ""
    versions: dict[str, str] = {}
    data: str = ""
    """The identity of the samples and their split."""
    contents: str = ""
    """The checksum of the data's files."""
    parent: str | None = None
    """The run whose weights it started from."""
    unknown_past: bool = False
    """Its first weights were trained elsewhere, on samples that are not known."""
    overrides: tuple[str, ...] = ()
    """The settings that were changed for this run alone."""
    remarks: tuple[str, ...] = ()
    """Where its split or its first weights are not what the settings suggest."""
    parameters: int = 0
    chance_loss: float | None = None
    """The loss of always giving the same answer."""
    epochs: int = 0
    kept_epoch: int | None = None
    """The epoch that ended with the kept weights. None if they are from within one."""
    seconds: float = 0
    scores: dict[str, float] = {}
    """Of the kept model, on the validation set."""


class Evaluation(Settings):
    part: SetName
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
    costs: Costs | None = None
    counts: dict[str, int] | None = None
    """With two classes: how many are `flagged`, how many of them rightly `caught`, of `positives`."""
    awaits_trees: bool = False
    """Boosted trees belong among its baselines, but have not been fitted."""
    linear_at_half: bool = False
    """The linear baseline was not scored at that threshold."""
    averaged_over: int = 0
    """So many classes, where precision, recall and F1 are means."""
    notes: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        return self.source or f"the {self.part} set"

    @property
    def counts_in_words(self) -> str:
        if not self.counts:
            return ""
        counts = Counts(**self.counts)
        text = f"On {self.subject} it {counts.words}."
        if self.costs:
            alarm, miss, total = map(amount, (*self.costs, counts.cost(self.costs)))
            text += f" At {alarm} for a false alarm and {miss} for a miss, that costs {total}."
        return text

    @property
    def threshold_in_words(self) -> str:
        if self.threshold is None:
            return ""
        if self.positive is None:
            return f"A sample counts as anomalous from a score of {self.threshold:.4g} up."
        rivals = "the linear baseline" + (" and the trees" if "trees" in self.baselines else "")
        linear = f", and so it is for {rivals}" if "linear" in self.baselines else ""
        if linear and self.costs:
            linear = f", and for {rivals} from {break_even(self.costs):.3g}, which suits the costs"
        if self.linear_at_half:
            linear = ", but from 0.5 for the linear baseline until this set is scored again"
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


class Dependence(Settings):
    """The mean answer if every row had one value in a column."""

    values: tuple[float | str, ...]
    ordered: bool
    """False for categories, which have nothing between them."""
    curves: dict[str, tuple[float, ...]]
    """By quantity, such as a class's probability. The one that moves most is first."""


class Importance(Settings):
    rises: dict[str, float]
    """By column, largest first."""
    margins: dict[str, float] = {}
    """Half the width of each rise's 95% interval."""
    effects: dict[str, Dependence] | None = None
    """Of the most important columns. None where a run has stored only the rises."""


class LayerHealth(Settings):
    node: str
    trouble: Literal["dead", "vanishing", "exploding"]
    message: str
