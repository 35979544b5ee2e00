"""What a project says about its data. Reading that data is `engine.data`'s work."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from engine.base.settings import MORE, Settings, Unset
from engine.layers.fields import Sizes
from engine.project.schema import FOLDERS, NAMES, ColumnFormat, ColumnType, Schema, TableReading
from engine.tasks import TaskName

BUILT_IN_TITLES = {
    "mnist-5k": "MNIST starter",
    "mnist": "MNIST",
    "fashion-mnist": "Fashion-MNIST",
    "cifar10": "CIFAR-10",
}
PHOTO_SIDE, DRAWING_SIDE = 64, 28
"""What images of mixed or large sizes are brought to, unless the user says."""
SetName = Literal["training", "validation", "test"]
SETS: tuple[SetName, ...] = ("training", "validation", "test")
SOURCES = ("source", "test_source", "drawings")
"""The settings that name a file or folder."""
SOURCE_SETTINGS = tuple(f"data.{name}" for name in SOURCES)
Size = Annotated[int, Field(ge=1)]
MOST_COST = 1e12
Cost = Annotated[float, Field(gt=0, le=MOST_COST)]


def source_title(source: str) -> str:
    return BUILT_IN_TITLES.get(source) or re.split(r"[/\\]", source)[-1] or "No data yet"


class ColumnChoice(Settings):
    """Where the user overrules what was guessed about a column."""

    type: ColumnType | None = None
    used: bool | None = None
    missing: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    """Values, though they would count as missing."""
    unit: str | None = None
    verbatim: bool | None = None
    last_year: int | None = Field(None, ge=1900, le=2200)
    local: bool | None = None

    @property
    def of_format(self) -> dict[str, Any]:
        return self.model_dump(exclude={"type", "used"}, exclude_defaults=True)

    @property
    def words(self) -> str:
        role = {True: "input", False: "left out", None: ""}[self.used]
        more = (
            f"{name.replace('_', ' ')}: {'; '.join(value) if isinstance(value, tuple) else value}"
            for name, value in self.of_format.items()
        )
        return ", ".join(filter(None, [self.type, role, *more])) or "as guessed"

    def over(self, guessed: ColumnFormat) -> ColumnFormat:
        """The format with these choices in it."""
        if not (self.of_format or guessed.masked):
            return guessed
        missing = (each for each in (*guessed.missing, *self.missing) if each not in self.kept)
        kept = (each for each in (*guessed.kept, *self.kept) if each not in self.missing)
        lists = {"missing": [*dict.fromkeys(missing)], "kept": [*dict.fromkeys(kept)]}
        masked = guessed.masked and not (self.used or self.type)
        return guessed.changed(**self.of_format | lists, masked=masked)


_AS_GUESSED = ColumnChoice()


class ImageReading(Settings):
    size: Annotated[Sizes | None, Unset("Auto")] = Field(
        None, description="Height and width that the network sees"
    )
    colour: Literal["auto", "grey", "colour"] = Field(
        "auto", description="One channel, or red, green and blue"
    )
    fit: Literal["auto", "crop", "sharp_crop", "pad", "stretch", "ink"] = Field(
        "auto", description="How images reach that size. Ink finds and centres a drawing"
    )


class Split(Settings):
    validation: float = Field(
        0.1, ge=0, le=0.9, description="Share that is watched during training but not learned from"
    )
    test: float = Field(
        0.1, ge=0, le=0.9, description="Share kept for the final score, unless the data brings one"
    )
    group: Annotated[str | None, Unset("Auto")] = Field(
        None, title="Group by", description="Rows alike in this column stay in one set"
    )
    """Empty for no grouping."""
    subset: Annotated[Size | None, MORE, Unset("All")] = Field(
        None, description="Train on only this many samples, for a quick try"
    )
    repeats_together: Annotated[bool, MORE] = Field(
        True, description="Keep copies of a sample in one set, so that scores are honest"
    )
    seed: Annotated[int, MORE] = Field(
        0, ge=0, lt=2**31, description="Decides which samples land in which set"
    )
    fold: tuple[int, int] | None = None
    """Set by a study: validate on the first-named of so many folds, counted from zero."""
    final: bool = False
    """Set for a study's winner: with no share for validation, even the data's own set is learned."""

    @model_validator(mode="after")
    def _leaves_some_for_training(self) -> Self:
        if self.validation + self.test > 0.95:
            raise ValueError("validation and test must leave at least 5% for training")
        return self


class Data(Settings):
    source: str = ""
    """A built-in name, or a path: absolute here, relative to the project in its file."""
    test_source: str = ""
    drawings: str = ""
    """A strokes file that joins the training set."""
    labels: Annotated[str | None, Unset("Auto")] = Field(
        None,
        title="Labels from",
        description="The photos' folders, their names, or a table in or beside their folder",
    )
    target: Annotated[str | None, Unset("Auto")] = Field(
        None, title="Predict", description="The column to predict"
    )
    task: Annotated[TaskName | None, Unset("Auto")] = Field(
        None, description="The kind of answer that the network gives"
    )
    positive: Annotated[str | None, Unset("Auto")] = Field(
        None, title="Positive class", description="The class that precision and recall are about"
    )
    threshold: Annotated[float | None, Unset("Auto")] = Field(
        None,
        ge=0,
        description="The probability, or anomaly score, from which the answer is positive",
    )
    costs: tuple[Cost, Cost] | None = None
    """Of a false positive and of a false negative. They choose the threshold, unless that is set."""
    window: int = Field(30, ge=1, le=10_000, description="How many past steps a forecast sees")
    noise: float = Field(0.3, ge=0, le=2, description="Strength of the noise to remove")
    scale: Annotated[bool, MORE] = Field(
        True, title="Scale values", description="Bring inputs to a range that networks learn well"
    )
    class_names: dict[str, str] = {}
    columns: dict[str, ColumnChoice] = {}
    table: TableReading = TableReading()
    images: ImageReading = ImageReading()
    split: Split = Split()
    source_schema: Schema | None = None
    """How it was last read. The settings above overrule it."""

    def paths(self) -> dict[str, str]:
        """Its files and folders, by their settings' names."""
        sources = {name: getattr(self, name) for name in SOURCES}
        return {name: v for name, v in sources.items() if v and v not in BUILT_IN_TITLES}

    def label_table(self) -> Path | None:
        """The table that labels its folder's photos, as chosen or last guessed."""
        way = self.labels or (self.source_schema.labels if self.source_schema else "")
        table = Path(os.path.normpath(Path(self.source, way)))
        return table if way not in ("", FOLDERS, NAMES) and table.is_file() else None

    def only(self, source: str) -> "Data":
        """The same settings for that source, with no test data or drawings beside it."""
        labels = self.labels if source == self.source else None
        return self.changed(**dict.fromkeys(SOURCES, "") | {"source": source}, labels=labels)

    def choice(self, column: str) -> ColumnChoice:
        return self.columns.get(column) or _AS_GUESSED

    def original_label(self, label: str) -> str:
        """A class as the data spells it, before the user's own name for it."""
        return next((old for old, new in self.class_names.items() if new == label), label)
