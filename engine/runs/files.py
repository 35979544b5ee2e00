"""One file of a run, read and written as its type."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from engine.base.errors import HeldError, InputError, explain
from engine.base.storage import patiently, read_file, remove, replacing, write_file

Content = TypeVar("Content", bound=BaseModel)


@dataclass(frozen=True)
class RunFile:
    path: Path

    @property
    def exists(self) -> bool:
        return self.path.is_file()

    def remove(self) -> None:
        remove(self.path)

    def _damaged(self, reason: str) -> InputError:
        return InputError(f"Run {self.path.parent.name} is damaged: {self.path.name} {reason}.")


@dataclass(frozen=True)
class JsonFile(RunFile, Generic[Content]):
    kind: type[Content]
    upgrade: Callable[[Any], Any] | None = None
    """From any released format to today's."""

    def read(self) -> Content:
        try:
            content = read_file(self.path)
            if self.upgrade:
                return self.kind.model_validate(self.upgrade(json.loads(content)))
            return self.kind.model_validate_json(content)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            reason = explain(error) if isinstance(error, OSError | ValidationError) else error
            raise self._damaged(f"({reason})") from error

    def get(self) -> Content | None:
        return self.read() if self.exists else None

    def write(self, content: Content) -> None:
        write_file(self.path, content.model_dump_json())


class ArrayFile(RunFile):
    def read(self) -> dict[str, np.ndarray]:
        try:
            opened = partial(np.load, self.path, allow_pickle=False)
            with patiently(opened, self.path, only_reads=True) as arrays:
                return dict(arrays)
        except HeldError:
            raise
        except Exception as error:  # NumPy and zipfile raise many kinds for a damaged file
            raise self._damaged("cannot be read") from error

    def get(self) -> dict[str, np.ndarray]:
        return self.read() if self.exists else {}

    def write(self, arrays: dict[str, Any]) -> None:
        with replacing(self.path) as scratch:
            np.savez(scratch, **arrays)
