"""From the values of a target to classes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.base.errors import InputError
from engine.data.decoding.cells import category, natural_order, spelling

MOST_CLASSES = 2000
_AFFIRMING = {"1", "yes", "y", "true", "positive"}


def encode(
    texts: Sequence[str] | np.ndarray, verbatim: bool = False
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each sample's index into the classes. Spellings that differ only in case are one class."""
    counts, meaning = Counter(texts), str if verbatim else spelling
    names: dict[str, str] = {}
    for text, _ in counts.most_common():
        names.setdefault(meaning(text), text)
    if len(names) > MOST_CLASSES:
        raise InputError(
            f"The target has {len(names):,} different values, above the limit of "
            f"{MOST_CLASSES:,} classes. Choose another target, or regression if it is a number."
        )
    classes = tuple(sorted(names.values(), key=natural_order))
    index = {text: classes.index(names[meaning(text)]) for text in counts}
    return np.fromiter(map(index.__getitem__, texts), np.int32, len(texts)), classes


def places_among(known: Sequence[str], texts: Sequence[str]) -> np.ndarray:
    """Of each text, as it is spelled or else in any letter case. -1 for one that is not there."""
    exact = {each: place for place, each in enumerate(known)}
    loose = {spelling(each): place for each, place in exact.items()}
    return np.array([exact.get(each, loose.get(spelling(each), -1)) for each in texts], np.int32)


def as_texts(values: np.ndarray) -> np.ndarray:
    distinct, codes = np.unique(
        values.astype(str) if values.dtype == object else values, return_inverse=True
    )
    texts = [
        each.decode(errors="replace") if isinstance(each, bytes) else each
        for each in distinct.tolist()
    ]
    return np.array([*map(category, texts)], object)[codes]


def positive_class(classes: Sequence[str], targets: np.ndarray, chosen: str | None) -> int:
    """The one asked for, else the one that says yes, else the clearly rarer one, else the last."""
    if chosen is not None:
        if chosen not in classes:
            raise InputError(
                f"There is no class {chosen}. The classes are {', '.join(classes[:20])}."
            )
        return classes.index(chosen)
    counts = np.bincount(targets, minlength=len(classes))
    affirming = [index for index, name in enumerate(classes) if name.lower() in _AFFIRMING]
    if affirming and "2" not in classes:
        return affirming[0]
    return int(counts.argmin()) if counts.min() < 0.8 * counts.max() else len(classes) - 1
