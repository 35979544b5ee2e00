"""A run's ONNX files, with the checksums that tell a damaged one from a whole one."""

import hashlib

from engine.errors import InputError
from engine.onnx_runner import checked_session
from engine.results.runs import Run
from engine.results.stored import Proof
from engine.storage import write_file

NAMES = ("network.onnx", "preparation.onnx", "model.onnx")


def write_model_files(run: Run, proof: Proof, contents: dict[str, bytes]) -> None:
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
    run.write("proof", proof.changed(checksums=proof.checksums | sums))
    for name, content in contents.items():
        write_file(run.folder / name, content)


def has_whole_model(run: Run) -> bool:
    try:
        sums = run.read("proof", Proof).checksums
        return all(_is_whole((run.folder / n).read_bytes(), n, sums.get(n)) for n in NAMES)
    except (InputError, OSError):
        return False


def _is_whole(content: bytes, name: str, checksum: str | None) -> bool:
    if checksum:
        return hashlib.sha256(content).hexdigest() == checksum
    # Format 1 stored none. The metadata comes last, so a file that was cut short lacks it.
    metadata = checked_session(content, name).get_modelmeta().custom_metadata_map
    return name != "model.onnx" or "convas" in metadata
