"""Samples, split and prepared: all that training and evaluation need."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.base.errors import InputError
from engine.data import labels
from engine.data.decoding.layout import plain_name
from engine.data.interface import Interface
from engine.data.keys import own_keys
from engine.data.linkage import Sketch
from engine.data.preparation import Encoding, Preparation
from engine.data.roster import Roster, earlier_choices
from engine.data.samples import Samples
from engine.data.splits import UNDECIDED, Sets, split
from engine.data.summary import Finding
from engine.layers.base import count
from engine.onnx_tools.runner import Feed, in_batches
from engine.project import edits
from engine.project.data import Data, Split
from engine.project.document import Document
from engine.project.graph import Graph
from engine.project.signature import Signature
from engine.tasks import Task

MEMORY_BUDGET = 1_000_000_000
"""Prepared images beyond this many bytes stay on disk, and are read as training needs them."""


@dataclass
class Dataset:
    data: Data
    samples: Samples
    fingerprints: np.ndarray
    sets: Sets
    positive: int
    choices: np.ndarray | None = None
    """What the split's settings chose, where it was made from them."""
    remarks: list[Finding] = field(default_factory=list)
    """Why samples that were to be held out are not."""

    def for_network(self, graph: Graph) -> "Dataset":
        """Packed as that network takes it."""
        return self._for_embedding if graph.embeds else self

    @cached_property
    def _for_embedding(self) -> "Dataset":
        inputs = self.samples.inputs.for_embedding()
        same = inputs is self.samples.inputs
        return self if same else replace(self, samples=replace(self.samples, inputs=inputs))

    @cached_property
    def preparation(self) -> Preparation:
        return self.samples.inputs.fit(self.sets.training)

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
        interface = self.samples.inputs.described(self.samples.interface, self.sets.training)
        return interface.changed(labels=names, positive=self.positive)

    @property
    def task(self) -> Task:
        return self.interface.task

    @property
    def signature(self) -> Signature:
        inputs, classes = self.interface.inputs, self.interface.labels
        return Signature(
            inputs=inputs, task_name=self.task.name, classes=classes, samples=len(self.samples)
        )

    def described(self, document: Document) -> Document:
        """With what reading this data has shown."""
        return edits.as_read(document, self.signature, self.interface.source_schema)

    @cached_property
    def target_scale(self) -> tuple[float, float]:
        """The mean and deviation that a number to predict is standardised with."""
        if self.samples.targets is None or self.samples.original_labels or not self.data.scale:
            return 0.0, 1.0
        known = self.samples.targets[self.sets.training]
        return float(known.mean()), float(known.std()) or 1.0

    @property
    def identity(self) -> str:
        """Changes when a sample or the split does."""
        arrays = [self.fingerprints, self.samples.targets, *self.sets]
        content = b"|".join(each.tobytes() for each in arrays if each is not None)
        return hashlib.sha256(content).hexdigest()[:32]

    @property
    def encoding(self) -> Encoding:
        return Encoding(
            features=() if self.preparation.embedded else self.preparation.features,
            embedded=self.preparation.embedded,
            target=(self.interface.target or "", *self.target_scale),
            classes=self.samples.original_labels if self.task.classifies else (),
        )

    @property
    def roster(self) -> Roster:
        keys, size = self.samples.keys, len(self.samples)
        choices = np.full((2, size), UNDECIDED, np.int8) if self.choices is None else self.choices
        rules, sets = _rules(self.samples, self.data), self.sets.codes(size)
        sketch = Sketch.of(keys, size)
        return Roster(keys.columns, keys.telling, rules, own_keys(keys), sets, choices, sketch)

    @property
    def on_disk(self) -> bool:
        return isinstance(self.packed, np.memmap)

    @cached_property
    def watched_rows(self) -> np.ndarray:
        """The validation samples whose loss should fall. That of anomalies should not."""
        rows, targets = self.sets.validation, self.samples.targets
        return rows if targets is None else rows[self.task.learns_from(targets[rows])]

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
        if strength == "equal" or not self.task.classifies:
            return None
        counts = self.class_counts(self.sets.training)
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

    @property
    def classes(self) -> np.ndarray:
        """Each sample's, or 0 where there are none."""
        targets = self.samples.targets if self.samples.original_labels else None
        return np.zeros(len(self.samples), np.int32) if targets is None else targets

    def class_counts(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        if self.samples.targets is None or not self.samples.original_labels:
            return np.zeros(0, int)
        return np.bincount(self.samples.targets[rows], minlength=len(self.samples.original_labels))


def divide(
    samples: Samples, data: Data, earlier: Iterable[Roster] = (), seen: np.ndarray | None = None
) -> Dataset:
    """`earlier` runs' samples stay in their sets. Those that are `seen` are never held out."""
    dataset = by_the_settings(samples, data, earlier, seen)
    if data.split.repeats_together and not samples.task.in_time:
        _leave_out_copies(dataset)
    return dataset


def with_sets(samples: Samples, data: Data, sets: Sets) -> Dataset:
    classes, positive = samples.original_labels, 1
    if samples.targets is not None and samples.task.has_positive:
        positive = labels.positive_class(classes, samples.targets, data.positive)
    return Dataset(data, samples, samples.inputs.fingerprints(), sets, positive)


def by_the_settings(
    samples: Samples, data: Data, earlier: Iterable[Roster] = (), seen: np.ndarray | None = None
) -> Dataset:
    """Before copies that the source itself holds out are looked for."""
    task, targets = replace(samples.task, threshold=data.threshold), samples.targets
    task.check()
    if len(samples) < 2:
        raise InputError("One sample is too little to learn from.")
    dataset, single = with_sets(samples, data, Sets.of(samples.given)), np.arange(len(samples))
    copies = dataset.fingerprints if data.split.repeats_together else single
    groups = copies if samples.groups is None else samples.groups
    known = earlier_choices(earlier, samples.keys, len(samples), _rules(samples, data))
    shares = (
        _at_least_a_group(data.split, groups)
        if samples.interface.source_schema.group
        else data.split
    )
    sets, dataset.choices = split(samples, groups, shares, known)
    if samples.groups is None and data.split.validation and not len(sets.validation):
        groups = single  # there are only a few different samples
        sets, dataset.choices = split(samples, groups, data.split, known)
    if seen is not None and (learned := int(seen[np.concatenate(sets[1:])].sum())):
        sets = split(
            samples, groups, shares, np.where(dataset.choices == 1, 1, UNDECIDED), seen
        ).sets
        message = (
            f"The starting weights have learned from {count(learned, 'sample')} that this split "
            f"would hold out. Only samples that are new to them are held out: "
            f"{len(sets.validation):,} for validation and {len(sets.test):,} for the test."
        )
        dataset.remarks.append(Finding(kind="seen", message=message))
    if targets is not None:
        kept = replace(task, positive=dataset.positive).learns_from(targets[sets.training])
        sets = sets._replace(training=sets.training[kept])
    if not len(sets.training):
        raise InputError("No sample is left for training.")
    dataset.sets = sets
    return dataset


def _at_least_a_group(settings: Split, groups: np.ndarray) -> Split:
    """A tenth of six subjects would be none."""
    sizes = np.unique(groups, return_counts=True)[1]
    least = min(0.34, float(np.median(sizes)) / len(groups))
    shares = {
        name: max(share, least)
        for name in ("validation", "test")
        if (share := getattr(settings, name))
    }
    return settings.changed(**shares) if sum(shares.values()) < 0.9 else settings


def _leave_out_copies(dataset: Dataset) -> None:
    """The split cannot keep copies together across a set that the data brings, or across groups."""
    prints, (training, *held_out) = dataset.fingerprints, dataset.sets
    kept = [rows[~np.isin(prints[rows], prints[training])] for rows in held_out]
    copies = sum(map(len, held_out)) - sum(map(len, kept))
    all_alike = len(held_out[0]) and not len(kept[0])
    if copies and not all_alike and dataset.samples.keys.telling:
        dataset.sets = Sets(training, *kept)
        message = (
            f"Scores leave out {count(copies, 'held-out sample')} with a copy in the training set."
        )
        dataset.remarks.append(Finding(kind="copies", message=message))


def _rules(samples: Samples, data: Data) -> tuple[str, str]:
    settings, interface = data.split, samples.interface
    grouped_by = interface.source_schema.group or settings.group
    target, group = (plain_name(name or "") for name in (interface.target, grouped_by))
    test = (
        interface.task.name,
        target,
        group,
        settings.repeats_together,
        settings.seed,
        settings.test,
    )
    return repr(test), repr(settings.validation)
