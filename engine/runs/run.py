"""A run is a folder that holds all it needs. Only this class knows the names of its files."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from engine.base.errors import HeldError, InputError
from engine.base.storage import read_file, remove, write_file
from engine.data.interface import Interface
from engine.data.preparation import Encoding
from engine.onnx_tools.runner import checked_session
from engine.project import file, migration
from engine.project.data import SETS, SetName
from engine.project.document import Document
from engine.runs.files import ArrayFile, JsonFile
from engine.runs.history import History
from engine.runs.records import Evaluation, Importance, Proof, Record, Weights

MODEL_FILES = ("network.onnx", "preparation.onnx", "model.onnx")
_PROJECT, _CHECKPOINT = "project.convas", "checkpoint.npz"


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def title(self) -> str:
        name = self.record().name
        return f"Run {self.id} ({name})" if name else f"Run {self.id}"

    # What it was asked to do, and how that went

    def document(self) -> Document:
        return file.load(self.folder / _PROJECT)

    def save_document(self, document: Document) -> None:
        file.save(document, self.folder / _PROJECT)

    def record(self) -> Record:
        return self._record.read()

    def begin(self, record: Record) -> None:
        self._record.write(record)

    def update(self, **values: Any) -> None:
        with self.locked():
            self._record.write(self.record().changed(**values))

    def history(self) -> History:
        return self._history.get() or History()

    def save_history(self, history: History) -> None:
        self._history.write(history)

    # Its data

    @property
    def interface(self) -> JsonFile[Interface]:
        return JsonFile(self.folder / "interface.json", Interface, migration.interface)

    @property
    def encoding(self) -> JsonFile[Encoding]:
        return JsonFile(self.folder / "encoding.json", Encoding)

    @property
    def rosters(self) -> ArrayFile:
        return ArrayFile(self.folder / "samples.npz")

    # Its network

    @property
    def weights(self) -> ArrayFile:
        return ArrayFile(self.folder / "weights.npz")

    @property
    def checkpoint(self) -> ArrayFile:
        return ArrayFile(self.folder / _CHECKPOINT)

    @property
    def live_folder(self) -> Path:
        """Holds its model as it stands, while it trains."""
        return self.folder / "live"

    def keep_weights(self, weights: Weights) -> None:
        """And forgets all that was made from earlier ones."""
        with self.locked():
            remove(self.model_file)
            remove(self.network_file)
            self.proof.remove()
            self.importance.remove()
            for set_name in SETS:
                self.evaluation(set_name).remove()
                self.answers(set_name).remove()
            self.weights.write(weights)

    def kept_a_model(self) -> bool:
        try:
            return self.weights.exists and self.record().status != "failed"
        except InputError as error:  # an older run must not stand in for one that is only held
            return isinstance(error, HeldError)

    # Its model

    @property
    def model_file(self) -> Path:
        """The whole ONNX model. It is there only once it has agreed with Keras."""
        return self.folder / "model.onnx"

    @property
    def network_file(self) -> Path:
        """The bare network as ONNX, with every layer's output."""
        return self.folder / "network.onnx"

    @property
    def preparation_file(self) -> Path:
        return self.folder / "preparation.onnx"

    @property
    def proof(self) -> JsonFile[Proof]:
        return JsonFile(self.folder / "proof.json", Proof)

    def keep_models(self, proof: Proof, contents: dict[str, bytes]) -> None:
        sums = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
        with self.locked():
            self.proof.write(proof.changed(checksums=proof.checksums | sums))
            for name, content in contents.items():
                write_file(self.folder / name, content)

    def has_whole_model(self) -> bool:
        try:
            sums = self.proof.read().checksums
            return all(_is_whole(self.folder / name, sums.get(name)) for name in MODEL_FILES)
        except HeldError:
            raise
        except (InputError, OSError):
            return False

    # Its scores

    def evaluation(self, set_name: SetName) -> JsonFile[Evaluation]:
        return JsonFile(self.folder / f"{set_name}.json", Evaluation)

    def answers(self, set_name: SetName) -> ArrayFile:
        return ArrayFile(self.folder / f"{set_name}.npz")

    @property
    def shown_set(self) -> SetName:
        """A run on all training data, such as a study's winner, has only its test to show."""
        return "validation" if self.evaluation("validation").exists else "test"

    @property
    def importance(self) -> JsonFile[Importance]:
        return JsonFile(self.folder / "importance.json", Importance)

    @property
    def linear(self) -> ArrayFile:
        return ArrayFile(self.folder / "linear.npz")

    @property
    def trees(self) -> ArrayFile:
        return ArrayFile(self.folder / "trees.npz")

    @property
    def trivial(self) -> ArrayFile:
        return ArrayFile(self.folder / "trivial.npz")

    # Several processes

    def locked(self) -> FileLock:
        """For any change that reads first, or spans files: the window and its workers all write."""
        return FileLock(self.folder / ".write.lock")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Held while it trains. The system frees it when the process dies, which shows a kill."""
        try:
            with FileLock(self.folder / ".lock", timeout=0.3):
                for unfinished in self.folder.glob(".*.part.*"):
                    with suppress(OSError):
                        unfinished.unlink()
                yield
        except Timeout as error:
            raise InputError(f"Run {self.id} is being trained by another process.") from error

    def is_interrupted(self) -> bool:
        if self.record().status != "running":
            return False
        with suppress(Timeout), FileLock(self.folder / ".lock", timeout=0):
            return True
        return False

    def check_resumable(self, epochs: int | None) -> None:
        """`epochs` is the new total, if there is one."""
        record = self.record()
        if record.status != "running" and not self.checkpoint.exists:
            raise InputError(
                f"Run {self.id} has no checkpoint. Name it under Start from to continue with its weights."
            )
        if record.status == "finished" and (epochs or 0) <= record.epochs:
            raise InputError(
                f"Run {self.id} has finished its {record.epochs} epochs. "
                "Ask for more than that to continue training."
            )

    def packed(self, with_checkpoint: bool) -> dict[str, bytes]:
        """To send to another computer, where the document is at hand."""
        left_out = (_PROJECT,) if with_checkpoint else (_PROJECT, _CHECKPOINT)
        files = (each for each in self.folder.glob("[!.]*") if each.name not in left_out)
        return {each.name: each.read_bytes() for each in files}

    def unpack(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            write_file(self.folder / Path(name).name, content)

    @property
    def _record(self) -> JsonFile[Record]:
        upgrade = partial(migration.record, folder=self.folder)
        return JsonFile(self.folder / "run.json", Record, upgrade)

    @property
    def _history(self) -> JsonFile[History]:
        return JsonFile(self.folder / "history.json", History)


def _is_whole(path: Path, checksum: str | None) -> bool:
    content = read_file(path)
    if checksum:
        return hashlib.sha256(content).hexdigest() == checksum
    # Without a checksum, the metadata tells: it comes last, so a file that was cut short lacks it.
    metadata = checked_session(content, path.name).get_modelmeta().custom_metadata_map
    return path.name != "model.onnx" or "convas" in metadata
