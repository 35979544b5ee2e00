"""What differs between runs, and between a run and its project as that is now."""

from collections.abc import Iterable, Sequence

from engine.layers.base import count
from engine.project import edits
from engine.project.data import SOURCE_SETTINGS, source_title
from engine.project.document import Document
from engine.project.paths import differences
from engine.results.tables import Grid
from engine.runs.run import Run

KEEPS_ITS_SAMPLES = (
    "The data has changed, but run {0} goes on with the samples that it began with. "
    "To learn from the others too, train anew with Start from (training.start_from={0})."
)
_DECISION = ("data.threshold", "data.costs")


def as_trained(run: Run) -> Document:
    """Its document, with what was left to Convas filled in."""
    document = run.document()
    if not run.interface.exists:
        return document
    model = run.interface.read()
    positive = model.labels[model.positive] if len(model.labels) == 2 else None
    return edits.set_data(
        document,
        target=document.data.target or model.target,
        task=model.task.name,
        threshold=model.threshold,
        positive=document.data.original_label(positive) if positive else document.data.positive,
    )


def outdated(run: Run, now: Document, contents: str) -> str:
    """How the project has moved on since, if it has. `contents` is its data's checksum now."""
    record, then, changes = run.record(), as_trained(run), []
    found = {
        path: values
        for path, values in differences(then, now).items()
        if path not in record.overrides
        and not (
            values[1] is None and path in ("data.target", "data.task", "data.positive", *_DECISION)
        )
    }
    moved = [path for path in SOURCE_SETTINGS if found.pop(path, None)]
    if target := found.pop("data.target", None):
        changes.append(f"it predicts {target[0]}, and the project now {target[1]}")
    is_own_data = not set(SOURCE_SETTINGS) & set(record.overrides)
    differs = bool(moved) or then.signature.samples != now.signature.samples
    if is_own_data and (contents != record.contents if contents and record.contents else differs):
        changes.append("the data has changed")
    if (threshold := found.pop("data.threshold", None)) and threshold[0] is not None:
        changes.append(f"its threshold is {threshold[0]:.4g}, and the project's {threshold[1]:.4g}")
    if found.pop("data.costs", None) and then.data.threshold is not None:
        changes.append("the costs of the errors have changed")
    found.pop("training.start_from", None)  # which is about the next run
    owners = {path.split(".")[0] for path in found}
    kinds = {"the data's settings": "data" in owners, "the training settings": "training" in owners}
    changes += ["the network has changed"] if owners - {"data", "training"} else []
    changes += [f"{name} have changed" for name, changed in kinds.items() if changed]
    return f"The project has moved on since run {run.id}: {'; '.join(changes)}." if changes else ""


def difference_table(runs: Sequence[Run], names: Sequence[str]) -> Grid:
    first, *others = documents = [*map(as_trained, runs)]
    changes = [differences(first, other) for other in others]
    records, rows = [run.record() for run in runs], dict[str, list[object]]()
    versions = list(dict.fromkeys(record.contents or record.data for record in records))
    if len(versions) > 1 and (
        all(each.contents for each in records) or not any(map(_of_data, changes))
    ):
        rows["data"] = [
            f"{source_title(each.data.source)}, {count(each.signature.samples, 'sample')}, "
            f"version {versions.index(record.contents or record.data) + 1}"
            for each, record in zip(documents, records, strict=True)
        ]
    rows["classes"] = [", ".join(each.signature.classes) for each in documents]
    for path, (own, _) in {path: pair for each in changes for path, pair in each.items()}.items():
        values = [own, *(each[path][1] if path in each else own for each in changes)]
        rows[path] = [source_title(v) if v and path in SOURCE_SETTINGS else v for v in values]
    if "training.epochs" not in rows or any(
        r.epochs != d.training.epochs for r, d in zip(records, documents, strict=True)
    ):
        rows["epochs trained"] = [record.epochs for record in records]
    rows["rate changed to"] = [
        ", ".join(f"{each.learning_rate:.2g}" for each in run.history().rate_changes) or None
        for run in runs
    ]
    rows["device"] = [record.device for record in records]
    listed = [
        (
            name,
            *("—" if v is None else f"{v:.6g}" if isinstance(v, float) else str(v) for v in values),
        )
        for name, values in rows.items()
        if any(value != values[0] for value in values)
    ]
    return [("What differs", *names), *(listed or [("Nothing", *[""] * len(names))])]


def _of_data(changes: Iterable[str]) -> bool:
    """A run without a checksum is known by its identity, which also changes with these settings."""
    return any(
        path.startswith("data.") and path not in (*SOURCE_SETTINGS, *_DECISION) for path in changes
    )
