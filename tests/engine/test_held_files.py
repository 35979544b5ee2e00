"""On Windows, a virus scanner, OneDrive or a reader can hold any file. That must cost nothing."""

import os
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

from engine.base import storage
from engine.base.errors import HeldError
from engine.project import file
from engine.project.data import Data
from engine.runs.projects import save_as
from engine.runs.runs import Runs
from engine.sources.reading import load
from tests import samples
from tests.helpers import ROOT, convas, duplicate_runs, on_windows, refusal, refusing


@pytest.fixture
def scanner(monkeypatch):
    """Every file is refused the first time that it is replaced, moved or deleted."""
    tries = Counter()

    def is_held(name, path):
        tries[name, path] += 1
        return tries[name, path] % 2 and not path.name.endswith("lock")

    refusing(monkeypatch, is_held)
    yield
    assert tries


def test_a_whole_day_of_work_outlasts_a_scanner(people_file, digits_file, tmp_path, scanner):
    project = tmp_path / "p.convas"
    convas("new", project, "--data", people_file, "--set", "training.epochs=2")
    convas("train", project)
    convas("train", project, "--resume", "--epochs", 3)
    convas("study", project, "--repeats", 2, "--epochs", 1)
    convas("evaluate", project, "--run", 1, "--threshold", 0.4, "--importance")
    for suffix in ("onnx", "keras", "py", "html", "md", "csv"):
        for _ in range(2):
            convas("export", project, tmp_path / f"out.{suffix}", "--run", 1)
    convas("predict", project, people_file, "--output", tmp_path / "answers.csv")
    save_as(file.load(project), project, tmp_path / "copy.convas")
    convas("new", project, "--data", digits_file, "--force")
    for name in ("copy", "p (replaced 1)"):
        record = Runs.of(tmp_path / f"{name}.convas").get("1").record()
        assert (record.status, record.epochs) == ("finished", 3)
    assert not [*tmp_path.rglob("*.part.*")]


def test_a_checkpoint_that_stays_held_does_not_cost_the_run(table_project, monkeypatch):
    monkeypatch.setattr(storage, "patience", 0.02)
    name = Runs.of(table_project).with_model().checkpoint.path.name
    refusing(monkeypatch, lambda _, path: path.name == name)
    assert convas("train", table_project, "--epochs", 2)["status"] == "finished"
    assert convas("evaluate", table_project)["run"] == "0002"


def test_a_file_that_stays_open_is_named_and_stays_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "patience", 0.02)
    (path := tmp_path / "a.csv").write_text("old")
    refusing(monkeypatch, lambda _, held: held == path)
    with pytest.raises(HeldError, match="in use by another program"):
        storage.write_file(path, "new")
    assert (path.read_text(), [*tmp_path.iterdir()]) == ("old", [path])


@pytest.mark.parametrize("read", [storage.read_file, storage.wait_for])
def test_a_held_file_in_a_read_only_folder_is_waited_for(read, tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text("old")
    refusals = [PermissionError(13, "Permission denied", str(path))] * 2

    def open_when_free(path, *arguments, real=Path.open, **keywords):
        if refusals:
            raise refusals.pop()
        return real(path, *arguments, **keywords)

    # Not by its mode, which means nothing to root or to Windows.
    monkeypatch.setattr(os, "access", lambda each, mode: (each, mode) != (tmp_path, os.W_OK))
    monkeypatch.setattr(Path, "open", open_when_free)
    read(path)
    assert not refusals
    refusing(monkeypatch, lambda _, held: held == path)
    with pytest.raises(PermissionError):  # no waiting would let it be removed
        storage.remove(path)


@on_windows
def test_a_file_that_is_really_open_is_written_once_it_is_closed(tmp_path):
    (path := tmp_path / "a.csv").write_text("old")
    threading.Timer(0.3, path.open().close).start()
    storage.write_file(path, "new")
    assert path.read_text() == "new"


@on_windows
@pytest.mark.parametrize("name", ["con.convas", "Aux.x.convas", "what?.convas", "a|b.convas"])
def test_a_name_that_windows_reserves_is_refused(name, tmp_path):
    assert "Windows allows no file" in refusal("new", tmp_path / name)


def test_images_that_are_mapped_can_be_prepared_again(tmp_path, monkeypatch):
    data = Data(source=str(samples.photos(tmp_path / "photos", 6)))
    dataset = load(data)
    mapped, cached = dataset.samples.inputs.packed(dataset.preparation), dataset.samples.inputs.file
    cached.with_suffix(".json").unlink()
    refusing(monkeypatch, lambda _, path: path == cached)
    assert (load(data).packed == mapped).all()


def test_names_in_any_alphabet_pass_through_paths_and_pipes(people_file, tmp_path):
    (folder := tmp_path / "Мои данные 数据").mkdir()
    data = folder / "größe & co.csv"
    data.write_text(people_file.read_text("utf-8").replace("bought", "购买"), "utf-8")
    environment = os.environ | {"CONVAS_HOME": str(folder / "home")}
    said = [
        subprocess.check_output(
            [sys.executable, "-m", "gui", *arguments], cwd=ROOT, env=environment
        )
        for arguments in (
            ["data", data],
            ["new", folder / "模型.convas", "--data", data],
            ["train", folder / "模型.convas", "--epochs", "1"],
            ["export", folder / "模型.convas", folder / "модель.keras"],
            ["predict", folder / "模型.convas", data, "--output", folder / "答案.csv"],
        )
    ]
    assert "购买".encode() in said[0] and (folder / "答案.csv").stat().st_size > 1000


@pytest.mark.parametrize("name", ["run.json", "model.onnx", "people.csv"])
def test_a_file_that_cannot_be_read_is_named_and_no_other_stands_in(
    name, table_project, people_file, monkeypatch
):
    duplicate_runs(Runs.of(table_project))
    held = people_file if name == "people.csv" else Runs.of(table_project).get("2").folder / name
    monkeypatch.setattr(storage, "patience", 0.02)

    def open_unless_held(path, *arguments, real=Path.open, **keywords):
        if path == held:
            raise PermissionError(13, "Permission denied", str(path))
        return real(path, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", open_unless_held)
    output = table_project.with_name("answers.csv")
    assert f"{name} is in use" in refusal("predict", table_project, people_file, "--output", output)
