"""A project with all that belongs to it: opening it, making it, and saving it under another name."""

import filecmp
import re
import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from itertools import count
from pathlib import Path

from engine.base.errors import InputError
from engine.base.storage import move, user_folder, wait_for
from engine.project import file
from engine.project.document import Document
from engine.runs.guard import check_output
from engine.runs.run import Run
from engine.runs.runs import Runs


def open_project(path: Path) -> Document:
    """Afterwards the runs under its name are its own, whatever was renamed or replaced."""
    document, runs = file.load(path), Runs.of(path)
    if _owner(runs) not in (None, document.id):
        _set_aside(path, with_its_file=False)
    if document.id and not runs.folder.exists() and (left := _left_behind(document.id, path)):
        with suppress(OSError):  # a read-only folder
            move(left.folder, runs.folder)
    return document


def with_new_id(document: Document) -> Document:
    return document.changed(id=uuid.uuid4().hex)


def create_project(document: Document, path: Path) -> tuple[Document, Path | None]:
    """Also gives the name under which an earlier project's runs were set aside."""
    check_output(path, data=document.data.paths().values(), is_project=True)
    document, aside = with_new_id(document), _set_aside(path, with_its_file=True)
    file.save(document, path)
    return document, aside


def save_as(
    document: Document, old: Path, new: Path
) -> tuple[Callable[[Document], Document], Path | None]:
    """Copies the project with its runs, studies and drawings.

    Gives what turns a document of the old project into one of the new, and what was set aside.
    """
    check_output(new, old, is_project=True)
    runs, own_id = Runs.of(old), with_new_id(document).id
    place = cache(partial(_taken_along, old=old, new=new))

    def moved(each: Document) -> Document:
        return file.with_paths(each, place).changed(id=own_id)

    # As deep as the folder that it becomes, so that relative paths hold.
    staged = new.with_name(f".{own_id}.runs")
    try:
        if runs.folder.is_dir():
            passing = shutil.ignore_patterns("*.lock", ".new-*")
            shutil.copytree(runs.folder, staged, ignore=passing, copy_function=_copy)
        for run, its_document in runs.documents():
            Run(staged / run.folder.relative_to(runs.folder)).save_document(moved(its_document))
        aside = _set_aside(new, with_its_file=True)
        file.save(moved(document), new)
        if staged.exists():
            move(staged, Runs.of(new).folder)
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return moved, aside


def aside_in_words(aside: Path | None) -> str:
    return f"The runs of the project that had this name are kept in {aside.name}." if aside else ""


def keep_drawings(drawings: Path, project: Path) -> Path:
    """A copy beside the project that is never written again, since runs are trained on it."""
    copies = (project.with_name(f"{project.stem} drawings {n}.jsonl") for n in count(1))
    copy = next(each for each in copies if not each.exists() or filecmp.cmp(each, drawings, False))
    return copy if copy.exists() else shutil.copyfile(drawings, copy)


def _copy(source: str, target: str) -> None:
    wait_for(Path(source))
    shutil.copy2(source, target)


def _taken_along(source: str, old: Path, new: Path) -> str:
    path = Path(source)
    taught = re.fullmatch(r".* drawings \d+\.jsonl", path.name) and path.is_file()
    if taught and path.parent in (old.parent, user_folder("drawings")):
        return str(keep_drawings(path, new))
    return source


def _owner(runs: Runs) -> str | None:
    return next((document.id for _, document in runs.documents()), None)


def _left_behind(project_id: str, path: Path) -> Runs | None:
    """The runs of a project whose file alone was renamed. A copy of the file gets none."""
    for folder in path.absolute().parent.glob("[!.]*.runs"):
        if _owner(runs := Runs(folder)) == project_id:
            with suppress(InputError):
                if file.load(folder.with_suffix(file.SUFFIX)).id == project_id:
                    continue
            return runs
    return None


def _set_aside(path: Path, with_its_file: bool) -> Path | None:
    """The runs under this name become a project of their own, which can still be opened."""
    runs = Runs.of(path)
    if not runs.folder.exists():
        return None
    names = (path.with_name(f"{path.stem} (replaced {n}){file.SUFFIX}") for n in count(1))
    aside = next(each for each in names if not each.exists() and not Runs.of(each).folder.exists())
    document = next((each for _, each in runs.documents()), None)
    with suppress(InputError):
        if with_its_file and (own := file.load(path)).id == (document or own).id:
            document = own
    move(runs.folder, Runs.of(aside).folder)
    if document:
        file.save(document, aside)
    return aside
