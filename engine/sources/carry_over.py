"""Which of a project's choices still apply to the data that takes the place of its own."""

from collections.abc import Callable
from contextlib import suppress

from engine.base.errors import InputError
from engine.data.decoding.layout import plain_name
from engine.data.summary import Finding, Summary
from engine.project.data import Data

Read = Callable[[Data], Summary]
_EXTRAS = (
    ("the positive class and the threshold", ("positive", "threshold", "costs")),
    ("the separate test data", ("test_source",)),
    ("the taught drawings", ("drawings",)),
)
"""What may no longer fit even data that is more of the same."""


def carried_over(data: Data, before: Summary, read: Read) -> tuple[Data, Summary, bool]:
    """`data` has the new source and the old settings. The flag says that it is more of the same."""
    plain, lost = Data(source=data.source), list[str]()
    # A guess that the user has worked with is a choice too.
    kept = data.changed(target=before.target)
    kept = kept.changed(**{name: getattr(plain, name) for _, names in _EXTRAS for name in names})
    ungrouped = kept.changed(split=kept.split.changed(group=None))
    summary, reason = None, ""
    for attempt in (kept, ungrouped, ungrouped.changed(table=kept.table.changed(sheet=None))):
        if summary or (attempt is not kept and attempt == kept):
            continue
        try:
            summary, kept = read(attempt), attempt
        except InputError as error:
            reason = reason or str(error)
    if not summary or not _is_sequel(before, summary):
        # The shares suit any data, and the images' size suits the network that is there.
        task = data.task if before.signature.task.reconstructs else None
        summary = read(fresh := plain.changed(split=ungrouped.split, images=data.images, task=task))
        told = reason and before.columns and _is_sequel(before, summary)
        return (
            fresh,
            _noting(summary, f"The earlier settings do not fit. {reason}" if told else ""),
            False,
        )
    lost += ["the grouping"] if data.split.group and not kept.split.group else []
    if summary.signature.task_name != before.signature.task_name:
        with suppress(InputError):
            more = kept.changed(task=before.signature.task_name)
            summary, kept = read(more), more
    for words, names in _EXTRAS:
        if (more := kept.changed(**{name: getattr(data, name) for name in names})) != kept:
            try:
                summary, kept = read(more), more
            except InputError:
                lost.append(words)
    message = (
        f"This data does not fit {' or '.join(lost)}, which the project no longer has."
        if lost
        else ""
    )
    return kept, _noting(summary, message), True


def _is_sequel(before: Summary, after: Summary) -> bool:
    """Most of the same columns, or of the same classes."""
    if before.signature.main.kind != after.signature.main.kind:
        return False
    if before.target and not before.columns:  # its file is gone, so the target is all that is known
        return True
    old, new = (
        {plain_name(name) for name in [c.name for c in each.columns] or each.original_labels}
        for each in (before, after)
    )
    return 2 * len(old & new) > len(old) or not old


def _noting(summary: Summary, message: str) -> Summary:
    found = [Finding(kind="lost_choice", message=message)] if message else []
    return summary.changed(findings=(*found, *summary.findings))
