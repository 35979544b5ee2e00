"""Samples, split and prepared: all that training and evaluation need."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.base.errors import InputError
from engine.base.progress import Progress, silent
from engine.data import labels, sources
from engine.data.decoding.layout import plain_name
from engine.data.interface import Interface
from engine.data.keys import own_keys
from engine.data.linkage import Sketch
from engine.data.preparation import Encoding, Preparation
from engine.data.roster import Roster, earlier_choices
from engine.data.samples import Samples
from engine.data.splits import UNDECIDED, Parts, split
from engine.data.summary import Finding
from engine.layers.base import count
from engine.onnx_tools.runner import Feed, in_batches
from engine.project.data import Data, Signature

MEMORY_BUDGET = 1_000_000_000
"""Prepared images beyond this many bytes stay on disk, and are read as training needs them."""


@dataclass
class Dataset:
    data: Data
    samples: Samples
    fingerprints: np.ndarray
    parts: Parts
    positive: int
    choices: np.ndarray | None = None
    """What the split's settings chose, where it was made from them."""
    remarks: list[Finding] = field(default_factory=list)
    """Why samples that were to be held out are not."""

    @cached_property
    def preparation(self) -> Preparation:
        return self.samples.inputs.fit(self.parts.training)

    @cached_property
    def packed(self) -> np.ndarray:
        packed = self.samples.inputs.packed(self.preparation)
        return (
            np.array(packed)
            if isinstance(packed, np.memmap) and packed.nbytes <= MEMORY_BUDGET
            else packed
        )

    @cached_property
    def interface(self) -> Interface:
        names = tuple(self.data.class_names.get(n) or n for n in self.samples.original_labels)
        if len(set(names)) < len(names):
            raise InputError("Two classes have the same name. Give each a name of its own.")
        shape = self.samples.inputs.shape(self.parts.training)
        return self.samples.interface.changed(labels=names, positive=self.positive, shape=shape)

    @property
    def signature(self) -> Signature:
        interface = self.interface
        return Signature(
            kind=interface.kind,
            task=interface.task,
            shape=interface.shape,
            classes=interface.labels,
            samples=len(self.samples),
            drawn=interface.drawn,
        )

    @cached_property
    def target_scale(self) -> tuple[float, float]:
        """The mean and deviation that a number to predict is standardised with."""
        if self.samples.targets is None or self.samples.original_labels or not self.data.scale:
            return 0.0, 1.0
        known = self.samples.targets[self.parts.training]
        return float(known.mean()), float(known.std()) or 1.0

    @property
    def identity(self) -> str:
        """Changes when a sample or the split does."""
        arrays = [self.fingerprints, self.samples.targets, *self.parts]
        content = b"|".join(each.tobytes() for each in arrays if each is not None)
        return hashlib.sha256(content).hexdigest()[:32]

    @property
    def encoding(self) -> Encoding:
        interface, preparation = self.interface, self.preparation
        features = preparation.features
        if interface.kind == "series":
            named = len(interface.value_columns) == interface.shape[-1]
            names = interface.value_columns if named else map(str, range(interface.shape[-1]))
            features = tuple(zip(names, preparation.mean, preparation.deviation, strict=True))
        return Encoding(
            features=features,
            target=(interface.target or "", *self.target_scale),
            classes=self.samples.original_labels if interface.task == "classification" else (),
        )

    @property
    def roster(self) -> Roster:
        keys, size = self.samples.keys, len(self.samples)
        choices = np.full((2, size), UNDECIDED, np.int8) if self.choices is None else self.choices
        rules, sets = _rules(self.samples, self.data), self.parts.sets(size)
        sketch = Sketch.of(keys, size)
        return Roster(keys.columns, keys.telling, rules, own_keys(keys), sets, choices, sketch)

    @property
    def on_disk(self) -> bool:
        return isinstance(self.packed, np.memmap)

    @cached_property
    def watched_rows(self) -> np.ndarray:
        """The validation samples whose loss should fall. That of anomalies should not."""
        rows, targets = self.parts.validation, self.samples.targets
        if self.interface.task == "anomaly" and targets is not None:
            return np.asarray(rows[targets[rows] != self.positive])
        return rows

    def scaled_targets(self, rows: np.ndarray) -> np.ndarray:
        assert self.samples.targets is not None
        targets, (mean, deviation) = self.samples.targets[rows], self.target_scale
        return (
            targets
            if self.samples.original_labels
            else ((targets - mean) / deviation).astype(np.float32)
        )

    def class_weights(self, strength: str) -> np.ndarray | None:
        """They average 1 over the training samples."""
        if strength == "equal" or self.interface.task != "classification":
            return None
        counts = self.class_counts(self.parts.training)
        weights = np.maximum(counts, 1) ** (-1.0 if strength == "balanced" else -0.3)
        return np.asarray(weights * counts.sum() / (weights @ counts), np.float32)

    def feeds(self, rows: np.ndarray) -> Iterator[Feed]:
        """Raw samples, in batches that a model can take."""
        for feed in self.samples.inputs.raw(rows):
            yield from in_batches(feed, self.interface.batch_size)

    def take(self, rows: np.ndarray) -> np.ndarray:
        """Those packed samples. A file is mapped afresh, so that its pages do not pile up."""
        packed = self.samples.inputs.packed(self.preparation) if self.on_disk else self.packed
        return np.asarray(packed[rows])

    def class_counts(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        if self.samples.targets is None or not self.samples.original_labels:
            return np.zeros(0, int)
        return np.bincount(self.samples.targets[rows], minlength=len(self.samples.original_labels))


def load(data: Data, progress: Progress = silent, most_rows: int | None = None) -> Dataset:
    return divide(sources.read(data, progress, most_rows), data)


def divide(
    samples: Samples, data: Data, earlier: Iterable[Roster] = (), seen: np.ndarray | None = None
) -> Dataset:
    """`earlier` runs' samples stay in their sets. Those that are `seen` are never held out."""
    dataset = by_the_settings(samples, data, earlier, seen)
    if data.split.repeats_together and samples.interface.task != "forecast":
        _leave_out_copies(dataset)
    return dataset


def with_parts(samples: Samples, data: Data, parts: Parts) -> Dataset:
    task, classes, targets = samples.interface.task, samples.original_labels, samples.targets
    positive = 1
    if targets is not None and (len(classes) == 2 or (classes and task == "anomaly")):
        positive = labels.positive_class(classes, targets, data.positive)
    return Dataset(data, samples, samples.inputs.fingerprints(), parts, positive)


def by_the_settings(
    samples: Samples, data: Data, earlier: Iterable[Roster] = (), seen: np.ndarray | None = None
) -> Dataset:
    """Before copies that the source itself holds out are looked for."""
    task, classes, targets = samples.interface.task, samples.original_labels, samples.targets
    if task == "classification" and len(classes) < 2:
        where = f" in the column {samples.interface.target}" if samples.interface.target else ""
        raise InputError(
            f"All samples are of one class{where}, {classes[0]}. A classifier needs two."
        )
    if len(samples) < 2:
        raise InputError("One sample is too little to learn from.")
    if task == "classification" and len(classes) == 2 and (data.threshold or 0) > 1:
        raise InputError("The threshold of a classifier must lie between 0 and 1.")
    dataset, single = with_parts(samples, data, Parts.of(samples.given)), np.arange(len(samples))
    copies = dataset.fingerprints if data.split.repeats_together else single
    groups = copies if samples.groups is None else samples.groups
    known = earlier_choices(earlier, samples.keys, len(samples), _rules(samples, data))
    parts, dataset.choices = split(samples, groups, data.split, known)
    if samples.groups is None and data.split.validation and not len(parts.validation):
        groups = single  # there are only a few different samples
        parts, dataset.choices = split(samples, groups, data.split, known)
    if seen is not None and (learned := int(seen[np.concatenate(parts[1:])].sum())):
        parts = split(
            samples, groups, data.split, np.where(dataset.choices == 1, 1, UNDECIDED), seen
        ).parts
        message = (
            f"The starting weights have learned from {count(learned, 'sample')} that this split "
            f"would hold out. Only samples that are new to them are held out: "
            f"{len(parts.validation):,} for validation and {len(parts.test):,} for the test."
        )
        dataset.remarks.append(Finding(kind="seen", message=message))
    if task == "anomaly" and targets is not None:
        parts = parts._replace(training=parts.training[targets[parts.training] != dataset.positive])
    if not len(parts.training):
        raise InputError("No sample is left for training.")
    dataset.parts = parts
    return dataset


def _leave_out_copies(dataset: Dataset) -> None:
    """The split cannot keep copies together across a set that the data brings, or across groups."""
    prints, (training, *held_out) = dataset.fingerprints, dataset.parts
    kept = [rows[~np.isin(prints[rows], prints[training])] for rows in held_out]
    copies = sum(map(len, held_out)) - sum(map(len, kept))
    all_alike = len(held_out[0]) and not len(kept[0])
    if copies and not all_alike and dataset.samples.keys.telling:
        dataset.parts = Parts(training, *kept)
        message = (
            f"Scores leave out {count(copies, 'held-out sample')} with a copy in the training set."
        )
        dataset.remarks.append(Finding(kind="copies", message=message))


def _rules(samples: Samples, data: Data) -> tuple[str, str]:
    settings, interface = data.split, samples.interface
    target, group = (plain_name(name or "") for name in (interface.target, settings.group))
    test = (interface.task, target, group, settings.repeats_together, settings.seed, settings.test)
    return repr(test), repr(settings.validation)
