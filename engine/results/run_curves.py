"""A run's two curves, measured against its settings and against guessing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.project.advice import times_usual
from engine.project.document import Document
from engine.project.graph import trace
from engine.results.trends import Curve, figure
from engine.runs.history import History

HEAVY_PENALTY = 0.1


@dataclass(frozen=True)
class RunCurves:
    history: History
    document: Document
    chance: float | None
    ended: bool

    @property
    def epochs(self) -> int:
        return len(self.history.epochs)

    @cached_property
    def training(self) -> Curve:
        return Curve("training", np.array([epoch.loss for epoch in self.history.epochs]))

    @cached_property
    def validation(self) -> Curve | None:
        losses = [epoch.val_loss for epoch in self.history.epochs]
        return None if None in losses else Curve("validation", np.array(losses))

    @property
    def curves(self) -> list[Curve]:
        return [self.training, self.validation] if self.validation else [self.training]

    @property
    def scale(self) -> float:
        """What a change in the loss is large or small against."""
        return self.chance or self.training.at(1)

    @cached_property
    def untrained(self) -> float:
        """A loss that one fixed answer would match or beat."""
        if self.chance:
            return self.chance
        if not self.document.data.scale:
            return np.inf
        return float(np.log(2)) if trace(self.document).loss == "binary_crossentropy" else 1.0

    @property
    def validation_samples(self) -> float:
        """By the split's share. It is 0 where that is not known."""
        return self.document.data.split.validation * self.document.signature.samples

    @property
    def rate(self) -> float:
        """The user's last choice, before any schedule."""
        rates = [self.document.training.learning_rate]
        rates += [change.learning_rate for change in self.history.rate_changes]
        return max(rates) if self.document.training.schedule == "plateau" else rates[-1]

    @property
    def times_usual(self) -> float:
        return times_usual(self.document, self.rate)

    @property
    def is_falling(self) -> bool:
        return self.training.is_falling(0.08, 0.012 * self.scale)

    @cached_property
    def high_loss(self) -> float:
        """Noisy data keeps even a good network near guessing, but a heavy penalty is no noise."""
        layers = [step.layer for step in trace(self.document).path]
        penalties = [getattr(layer, name, 0) for layer in layers for name in ("l1", "l2")]
        return (0.45 if max(penalties, default=0) >= HEAVY_PENALTY else 0.88) * self.untrained

    def is_high_at(self, epoch: int) -> bool:
        """Whether the network fits even its training set poorly."""
        accuracy, loss = self.history.epochs[epoch - 1].accuracy, self.training.at(epoch)
        if loss > self.high_loss or accuracy is None:
            return loss > self.high_loss
        unsure = loss > max(1, 0.5 * self.scale) and not self.document.training.label_smoothing
        return unsure or (accuracy < 0.7 and loss > 0.35 * self.scale)

    @property
    def stays_high(self) -> bool:
        """Even in the best of its late epochs."""
        return self.is_high_at(self.training.middle + int(self.training.late.argmin()))

    @property
    def ends_high(self) -> bool:
        return self.stays_high or (self.ended and self.is_high_at(self.epochs))

    def height(self) -> str:
        """Says how it `ends_high`, of the late half."""
        loss = self.training
        if self.stays_high:
            return loss.extent(loss.middle, "stays high,")
        return f"{loss.extent(loss.middle)} and ends high"

    def late_share(self, curve: Curve) -> float:
        """How much of the fall came in the second half of the steps, weighed by their rates.

        It is a half for a straight line, whatever the schedule, and near 0 once a loss has settled.
        """
        travelled = np.cumsum([epoch.learning_rate for epoch in self.history.epochs])
        losses = curve.smooth
        halfway = np.interp((travelled[0] + travelled[-1]) / 2, travelled, losses)
        fall = losses[0] - losses[-1]
        return float((halfway - losses[-1]) / fall) if fall > 0 else 0

    @property
    def kept(self) -> int | None:
        """The epoch that early stop keeps. A run that the user stops keeps its last weights."""
        settings, best = self.document.training, self.curves[-1].best
        if not settings.patience:
            return None
        finished = self.epochs >= min(settings.epochs, best + settings.patience)
        return best if finished or not self.ended else None

    def losses_at(self, epoch: int) -> str:
        return " and ".join(f"{figure(c.at(epoch))} on the {c.name} set" for c in self.curves)

    def since(self, start: int, *clauses: str) -> str:
        span = f"From epoch {start} to" if start < self.epochs else "In epoch"
        return f"{span} {self.epochs}, {', and '.join(clauses)}."
