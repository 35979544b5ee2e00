"""Raw samples with their targets: what every source gives, whatever its files were."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from engine.base.errors import InputError
from engine.data import labels
from engine.data.interface import Interface
from engine.data.keys import ContentKeys, Keys
from engine.data.preparation import Preparation
from engine.data.summary import ColumnSummary, Finding
from engine.onnx_tools.runner import Feed, run
from engine.onnx_tools.tensor_names import PACKED
from engine.tasks import Task

UNUSED, FREE, TRAINING, VALIDATION, TEST = -2, -1, 0, 1, 2


class Inputs(Protocol):
    """One kind of data: images, a table's columns, or series."""

    def raw(self, rows: np.ndarray) -> Iterator[Feed]:
        """Those samples in order, as the exported model takes them."""

    def shape(self, rows: np.ndarray) -> tuple[int, ...]:
        """Of one prepared sample, if those rows are the training set. It builds no graph."""

    def described(self, interface: Interface, rows: np.ndarray) -> Interface:
        """With what those rows settle, as the training set."""
        return interface.with_main(shape=self.shape(rows))

    def fit(self, rows: np.ndarray) -> Preparation: ...

    def packed(self, preparation: Preparation) -> np.ndarray:
        """All samples, prepared."""

    def fingerprints(self) -> np.ndarray:
        """A number for each sample, the same for copies."""

    def take(self, rows: np.ndarray) -> "Inputs": ...

    def for_embedding(self) -> "Inputs":
        """Whose packed form is what an embedding takes."""
        return self

    def in_memory(self) -> "Inputs":
        """With no need of any file, for another computer."""
        return self


@dataclass
class Samples:
    inputs: Inputs
    interface: Interface
    given: np.ndarray
    """The set that the source itself puts each sample in, or FREE."""
    targets: np.ndarray | None = None
    """Indices into the interface's labels, or numbers in the user's units."""
    groups: np.ndarray | None = None
    original_labels: tuple[str, ...] = ()
    """As the data spells them, before the user's own names."""
    findings: list[Finding] = field(default_factory=list)
    columns: list[ColumnSummary] = field(default_factory=list)
    preview: list[list[str]] = field(default_factory=list)
    sheets: tuple[str, ...] = ()

    known_by: Keys | None = None
    """Where the fingerprints will not do, because they depend on settings."""

    def __len__(self) -> int:
        return len(self.given)

    @property
    def task(self) -> Task:
        """With the classes as the data spells them."""
        return replace(self.interface.task, labels=self.original_labels)

    @cached_property
    def keys(self) -> Keys:
        return self.known_by or ContentKeys(self.inputs.fingerprints())

    def label(self, values: np.ndarray | None, names: tuple[str, ...] = ()) -> "Samples":
        """Sets the targets, as its task reads them. `names` are those of the classes 0, 1, 2, …"""
        if values is None or self.task.target_type is None:
            return self
        if self.task.target_type == "number":
            try:
                self.targets = values.astype(float)
            except ValueError as error:
                raise InputError(f"Regression needs labels that are numbers ({error}).") from error
        elif names:
            self.targets, self.original_labels = values.astype(np.int32), names
        else:
            schema = self.interface.source_schema
            verbatim = schema.format_of(schema.target or "").verbatim
            self.targets, self.original_labels = labels.encode(values, verbatim)
        return self

    def take(self, rows: np.ndarray) -> "Samples":
        return replace(
            self,
            inputs=self.inputs.take(rows),
            targets=None if self.targets is None else self.targets[rows],
            given=self.given[rows],
            groups=None if self.groups is None else self.groups[rows],
            known_by=self.known_by and self.known_by.take(rows),
        )


def in_chunks(rows: np.ndarray, values_each: int) -> Iterator[np.ndarray]:
    """About a million values at a time, which keeps memory flat and caches warm."""
    size = max(1, 1_000_000 // values_each)
    return (rows[start : start + size] for start in range(0, len(rows), size))


def pack(preparation: Preparation, feeds: Iterator[Feed]) -> np.ndarray:
    runner = preparation.packer()
    return np.concatenate([run(runner, feed)[PACKED] for feed in feeds])
