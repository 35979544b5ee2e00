"""Knowing a sample again in data that has grown, been sorted or been saved anew."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from engine.project.schema import ColumnType

KeyColumns = tuple[tuple[str, ColumnType], ...]
"""The columns, and their types, that a table's keys are made of. Other data has none."""


class Keys(Protocol):
    """A number for each sample, made from its inputs. So a corrected label changes nothing."""

    @property
    def columns(self) -> KeyColumns: ...

    @property
    def telling(self) -> bool:
        """False where different samples often have the same inputs, as with a few categories."""

    @property
    def identifier(self) -> KeyColumns:
        """What else may tell a sample from all others, such as a column of ids."""

    @property
    def details(self) -> KeyColumns:
        """A few columns by which a row is recognised after others were edited."""

    def by(self, columns: KeyColumns) -> np.ndarray | None:
        """Another run's kind of key for these samples, or None if the data lacks its columns."""

    def take(self, rows: np.ndarray) -> Self: ...


@dataclass(frozen=True)
class ContentKeys:
    """Of images and series."""

    values: np.ndarray
    pixels: np.ndarray | None = None
    """Of the decoded images, where `values` are of their files."""
    columns: KeyColumns = ()
    telling: bool = True
    identifier: KeyColumns = (("", "id"),)
    details: KeyColumns = ()

    def by(self, columns: KeyColumns) -> np.ndarray | None:
        if columns == self.identifier:
            return self.pixels
        return self.values if columns == self.columns else None

    def take(self, rows: np.ndarray) -> Self:
        pixels = None if self.pixels is None else self.pixels[rows]
        return replace(self, values=self.values[rows], pixels=pixels)


def own_keys(keys: Keys) -> np.ndarray:
    values = keys.by(keys.columns)
    assert values is not None
    return values


def mixed(keys: np.ndarray, more: np.ndarray) -> np.ndarray:
    """One key for two."""
    keys = (keys ^ more) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(keys ^ (keys >> np.uint64(32)))


def locate(wanted: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each wanted key's place among `keys`, or -1. Copies are paired off in their order."""
    if np.array_equal(wanted, keys):
        return np.arange(len(keys))
    if not len(keys):
        return np.full(len(wanted), -1)
    order, asked = np.argsort(keys, kind="stable"), np.argsort(wanted, kind="stable")
    have, want = keys[order], wanted[asked]
    at = np.searchsorted(have, want) + np.arange(len(want)) - np.searchsorted(want, want)
    inside = np.minimum(at, len(have) - 1)
    places = np.empty(len(wanted), int)
    places[asked] = np.where((at == inside) & (have[inside] == want), order[inside], -1)
    return places
