"""Predictions for any files, a piece at a time so that memory stays flat."""

import csv
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from engine.base.errors import InputError
from engine.base.progress import Progress
from engine.base.spreadsheet import as_cell
from engine.base.storage import replacing, wait_for
from engine.inference import tables
from engine.inference.model import Model
from engine.kinds import KINDS, kind_of
from engine.kinds.base import Answered


def predict(model: Model, inputs: list[Path], progress: Progress) -> Iterator[Answered]:
    if missing := next((path for path in inputs if not path.exists()), None):
        raise InputError(f"There is nothing at {missing}.")
    for path in inputs:
        wait_for(path)
    kind, layout, done = kind_of(model.interface), model.interface.source_schema.main, 0

    def is_for_the_kind(path: Path) -> bool:
        if kind.is_own(path):
            return True
        if any(each.is_own(path) for each in KINDS.values()):
            raise InputError(
                f"This model takes {kind.takes(model.interface)}, and {path.name} is none."
            )
        return not kind.has_fixed_columns(layout) and path.suffix.lower() != ".npz"

    for own, group in groupby(inputs, is_for_the_kind):
        paths = [*group]
        answers = (
            kind.predict_files(model, paths, alone=len(inputs) == 1)
            if own
            else (each for path in paths for each in tables.predict_table(model, path))
        )
        for done, answered in enumerate(answers, done + 1):  # noqa: B020
            progress(f"Predicted {done:,}", 0)
            yield answered


def write_csv(answers: Iterable[Answered], model: Model, path: Path) -> Iterator[Answered]:
    """Passes the answers on as it writes them. The file appears only when all are written."""
    added = model.task.headings() | {"error": "error"}
    if kind_of(model.interface).has_columns or model.task.in_time:
        added["note"] = "note"
    # Scripts may know the released columns by their places, so an interval comes after them.
    added |= {end: added.pop(end) for end in ("low", "high") if end in added}
    # With the mark of UTF-8, which Excel needs to show accents.
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8-sig") as file:
        writer, given = csv.writer(file), None
        for answered in answers:
            if given is None:
                given = answered.given
                own = [*added.values(), *model.detail_headings()]
                own = [f"predicted_{name}" if name in given else name for name in own]
                writer.writerow(map(as_cell, [*given, *own]))
            if answered.given.keys() != given.keys():
                raise InputError(
                    "The inputs have different columns. Give each an output of its own."
                )
            values = [*map(answered.given.get, given), *map(answered.prediction.get, added)]
            writer.writerow(map(as_cell, values + model.details(answered.prediction)))
            yield answered
