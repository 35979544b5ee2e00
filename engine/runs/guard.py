"""The one check, before any output is written, that it destroys no data, project or run."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from engine.base.errors import InputError
from engine.data.decoding.images import is_image
from engine.data.decoding.layout import LOOKED_AT, TOP, plain_name
from engine.project import file
from engine.runs.runs import Runs

LARGEST_LIST = 200_000_000
"""Bytes of a table that is searched for an image's name."""


def check_output(
    path: Path, *near: Path, data: Iterable[Path | str] = (), is_project: bool = False
) -> None:
    """Refuses a place in any runs folder, any project, and what a project has had as its data.

    `near` names the project or model at work. The projects beside those, and beside the output,
    count too, since an exported model does not say where it came from. `data` is a job's own input.
    """
    real = Path(os.path.realpath(path))
    if runs := next((each for each in real.parents if _holds_runs(each)), None):
        raise InputError(
            f"{path.name} would lie among the runs in {runs.name}. Choose another place."
        )
    if not real.is_file():
        return
    if real.suffix.lower() == file.SUFFIX and not is_project:
        raise InputError(f"{path.name} is a project. Choose another name.")
    if any(_belongs_to(real, Path(source)) for source in data):
        raise InputError(f"{path.name} is this job's own input. Choose another name.")
    for project in _projects([*near, path, real]):
        if _same(real, project) and not is_project:
            raise InputError(f"{path.name} is a project. Choose another name.")
        if any(_belongs_to(real, Path(source)) for source in _sources(project)):
            raise InputError(
                f"{path.name} is data of the project {project.stem}. Choose another name."
            )


def check_table_output(path: Path, columns: Collection[str]) -> None:
    """Refuses to replace any other table with a model's columns, unless it holds predictions."""
    if not path.is_file():
        return
    with path.open(errors="replace") as table:
        top = table.read(LOOKED_AT).replace("\0", "").splitlines()[:TOP]
    own = {*map(plain_name, columns)}
    for line in top:
        names = {plain_name(name.strip('"')) for name in re.split(r"[,;|\t]", line)}
        if 2 * len(own & names) > len(own) and not {"error", "predictederror"} & names:
            raise InputError(f"{path.name} holds data like the model's. Choose another name.")


def _holds_runs(folder: Path) -> bool:
    runs = Runs(folder)
    return folder.suffix.lower() == ".runs" and bool(runs.all() or runs.studies.all())


def _projects(places: list[Path]) -> Iterator[Path]:
    """A folder of runs counts even when its project's file is gone."""
    for folder in dict.fromkeys([Path.cwd(), *(each.absolute().parent for each in places)]):
        found = [*folder.glob(f"*{file.SUFFIX}"), *folder.glob("*.runs")]
        yield from {each.with_suffix(file.SUFFIX) for each in found}


def _sources(project: Path) -> set[str]:
    documents = [document for _, document in Runs.of(project).documents()]
    with suppress(InputError, OSError):
        documents.append(file.load(project))
    tables = {str(table) for each in documents if (table := each.data.label_table())}
    return tables | {
        source for each in documents for source in (*each.data.paths().values(), *each.earlier_data)
    }


def _belongs_to(real: Path, source: Path) -> bool:
    """Whether it is that file, or an image of that folder or of that table's list."""
    if _same(real, source):
        return True
    if not is_image(real.name):
        return False
    if source.is_dir():
        # A class folder, or an image, may be a link to somewhere else.
        linked = (each for each in source.rglob("*") if each.is_symlink())
        return any(
            _same(root, each) for root in (source, *linked) for each in (real, *real.parents)
        )
    beside = source.is_file() and any(_same(source.parent, each) for each in real.parents)
    return (
        beside
        and source.stat().st_size < LARGEST_LIST
        and bytes(Path(real.name)) in source.read_bytes()
    )


def _same(first: Path, second: Path) -> bool:
    """Through links of either kind, and in whatever letter case the file system ignores."""
    with suppress(OSError):
        return first.samefile(second)
    return False
