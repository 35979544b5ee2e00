"""Which folder a table means, when its ids fit the images of several."""

import filecmp
import re
from collections.abc import Callable
from pathlib import Path

Fits = dict[int, list[Path]]
"""By row, the files that its id may stand for."""

_SETS = {
    "test": "test|submission",
    "validation": r"val(id(ation)?)?(?![a-z])",
    "training": "train",
}
_OF_LABELS = re.compile(r"label|annotation|meta")
"""Without a set's name, such a table is the one to train on."""
_COMPANIONS = re.compile(
    r"(.*[\W_])?(masks|segmentations?|annotations|labels|gt|ground.?truths?|thumb(nail)?s)",
    re.IGNORECASE,
)


def holds_companions(folder: str) -> bool:
    """Masks and the like, which are named after the photos that they belong to."""
    return bool(_COMPANIONS.fullmatch(folder))


def meant(table: Path, by_folder: dict[Path, Fits]) -> tuple[Fits, str]:
    """The likeliest files, and why they must not be used if others are as likely."""
    fits: Fits = {}
    doubt = ""
    waiting = sorted(by_folder, key=lambda each: -len(by_folder[each]))
    while waiting:  # folders that share no id are parts of one set
        rows = by_folder[waiting[0]].keys()
        rivals = {each: by_folder[each] for each in waiting if not rows.isdisjoint(by_folder[each])}
        first, *others = _likeliest(table, rivals)
        if others := [each for each in others if not _are_copies(rivals[first], rivals[each])]:
            doubt = doubt or _between_folders(table, [first, *others])
        fits |= rivals[first]
        waiting = [each for each in waiting if fits.keys().isdisjoint(by_folder[each])]
    clash = next((files for files in fits.values() if files[1:]), None)
    return fits, doubt or (_between_files(table, clash) if clash else "")


def from_table(table: Path, path: Path) -> str:
    return (
        path.relative_to(table.parent) if path.is_relative_to(table.parent) else path
    ).as_posix()


def _likeliest(table: Path, rivals: dict[Path, Fits]) -> list[Path]:
    folders, own_set = [*rivals], _set_in(table.stem)

    def prefer(suits: Callable[[Path], object]) -> None:
        folders[:] = [*filter(suits, folders)] or folders

    def prefer_set(name: str) -> None:
        prefer(lambda each: _set_in(from_table(table, each)) == name)
        prefer(lambda each: _set_in(from_table(table, each)) in (name, None))

    prefer(lambda each: each == table.parent or not holds_companions(each.name))
    if own_set:
        prefer_set(own_set)
    prefer(lambda each: each != table.parent and _words(each.name) in _words(table.stem))
    most = max(len(rivals[each]) for each in folders)
    prefer(lambda each: 2 * len(rivals[each]) >= most)
    prefer(lambda each: each == table.parent)
    if not own_set and _OF_LABELS.match(table.stem.lower()):
        prefer_set("training")
    return folders


def _set_in(name: str) -> str | None:
    return next((key for key, words in _SETS.items() if re.search(words, name.lower())), None)


def _words(name: str) -> str:
    """With a space at each end, so that batch1 is not found in batch12."""
    return " ".join(["", *re.findall(r"[^\W\d_]+|\d+", name.casefold()), ""])


def _are_copies(one: Fits, other: Fits) -> bool:
    """Some downloads hold each folder twice."""
    shared = sorted(one.keys() & other.keys())
    few = shared[:: len(shared) // 10 + 1]
    try:
        return all(filecmp.cmp(one[row][0], other[row][0], shallow=False) for row in few)
    except OSError:
        return False


def _between_folders(table: Path, folders: list[Path]) -> str:
    names = [from_table(table, each) + "/" for each in folders[:5]]
    return (
        f"The ids in {table.name} fit the photos in {' and in '.join(names)}, and its name does "
        f"not say which are meant. Name it after the folder, as in {folders[-1].name}_{table.name}, "
        f"move it into that folder, or write the folder before each id."
    )


def _between_files(table: Path, files: list[Path]) -> str:
    one, other = (from_table(table, each) for each in files[:2])
    return (
        f"An id in {table.name} fits both {one} and {other}. Write the whole file names in the "
        "table, or move the files that are not meant, such as masks, to a folder named masks."
    )
