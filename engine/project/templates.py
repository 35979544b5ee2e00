"""The ready-made projects in `resources/templates`."""

import tomllib

from engine.base.errors import InputError
from engine.project import file
from engine.project.document import Document
from resources import RESOURCES

FOLDER = RESOURCES / "templates"


def descriptions() -> dict[str, str]:
    return tomllib.loads((FOLDER / "index.toml").read_text(encoding="utf-8"))


def template(name: str) -> Document:
    if name not in descriptions():
        raise InputError(f"There is no template {name}. Choose from {', '.join(descriptions())}.")
    return file.load(FOLDER / f"{name}{file.SUFFIX}")
