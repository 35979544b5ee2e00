"""Any damage to a file that we read ourselves gets a clear error, or does no harm."""

import gzip
import json
import random
import struct

import pytest

from engine.base.errors import InputError
from engine.project import file
from engine.project.checks import problems
from engine.project.data import Data
from engine.project.graph import trace
from engine.project.templates import template
from engine.results.stored import stored_answers
from engine.runs.runs import Runs
from engine.sources.reading import load
from tests import samples


def damaged(content, rng):
    content, at = bytearray(content), rng.randrange(min(len(content), rng.choice([20, 10**9])))
    match rng.randrange(4):
        case 0:
            del content[at:]
        case 1:
            content[at] = rng.randrange(256)
        case 2:
            content[at:at] = rng.choice([b"9" * 30, b"-", b"[" * 5000, b"null", b'"', b"\n,;"])
        case 3:
            del content[at : at + rng.randrange(1, 40)]
    return bytes(content)


def fuzz(path, read, turns=150):
    whole, rng, refused = path.read_bytes(), random.Random(0), 0
    for _ in range(turns):
        path.write_bytes(damaged(whole, rng))
        try:
            read(path)
        except InputError:
            refused += 1
    assert refused
    path.write_bytes(whole)


def as_data(path):
    return load(Data(source=str(path))).packed


def test_projects(tmp_path):
    file.save(template("residual"), path := tmp_path / "a.convas")
    fuzz(path, lambda each: problems(trace(file.load(each))), 600)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_strokes(name, tmp_path):
    text = "\n".join(
        json.dumps({"label": n, "strokes": each})
        for n, each in ((7, samples.SEVEN), (2, samples.TWO))
    ).encode()
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
    fuzz(tmp_path / name, as_data)


def test_idx_and_npz(tmp_path):
    x, y = samples.starter(12)
    for name, array in (("images-idx3-ubyte", x), ("labels-idx1-ubyte", y)):
        (tmp_path / name).write_bytes(
            struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()
        )
    for path in (
        tmp_path / "images-idx3-ubyte",
        tmp_path / "labels-idx1-ubyte",
        samples.digits(tmp_path / "a.npz", 12),
    ):
        fuzz(path, as_data, 80)


def test_tables(tmp_path):
    samples.people(12).to_csv(tmp_path / "a.csv", index=False)
    fuzz(tmp_path / "a.csv", as_data)
    for name in ("a.csv.gz", "a.csv.zip"):
        samples.people(12).to_csv(tmp_path / name, index=False)
        fuzz(tmp_path / name, as_data, 40)


def test_runs(table_project):
    run = Runs.of(table_project).with_model()
    for name in ("run.json", "history.json", "interface.json", "validation.npz", "weights.npz"):
        fuzz(
            run.folder / name,
            lambda _: (
                run.record(),
                run.history(),
                stored_answers(run, "validation"),
                run.weights.read(),
            ),
            40,
        )
