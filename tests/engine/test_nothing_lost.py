"""No output replaces data, a project or a run, and a project only ever has its own runs."""

import os
import shutil
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from engine.base.errors import InputError
from engine.base.storage import write_file
from engine.project import file
from engine.runs.guard import check_output
from engine.runs.runs import Runs
from tests import samples
from tests.helpers import convas, plain_onnx, refusal


def soft_link(link, target):
    try:
        link.symlink_to(target, target.is_dir())
    except OSError as error:
        if getattr(error, "winerror", None) != 1314:
            raise
        pytest.skip("Windows makes symbolic links only for administrators or in developer mode")
    if not link.is_symlink():
        pytest.skip("Wine makes no symbolic links: CreateSymbolicLink succeeds and does nothing")
    return link


@pytest.fixture
def own_data(table_project, people_file):
    """The project's data, where a test that fails spoils it for no other."""
    data = table_project.with_name("data.csv")
    shutil.copy(people_file, data)
    convas("set", table_project, f"data.source={data}")
    return data


def contents(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def test_predictions_never_replace_the_data(table_project, own_data, people_file, tmp_path):
    convas("export", table_project, tmp_path / "model.onnx")
    before = contents(tmp_path)
    for model in (table_project, tmp_path / "model.onnx"):
        assert "data.csv is data" in refusal("predict", model, people_file, "-o", own_data)
    assert "project" in refusal("predict", table_project, own_data, "-o", table_project)
    assert contents(tmp_path) == before


def test_a_hard_link_does_not_hide_the_data(table_project, own_data, tmp_path):
    (tmp_path / "hard.csv").hardlink_to(own_data)
    assert "is data" in refusal("export", table_project, tmp_path / "hard.csv")
    assert (tmp_path / "hard.csv").read_bytes() == own_data.read_bytes()


def test_symbolic_links_do_not_hide_the_data(table_project, own_data, tmp_path):
    soft_link(tmp_path / "linked", tmp_path)
    soft_link(tmp_path / "soft.csv", own_data)
    before = own_data.read_bytes()
    for name in ("linked/data.csv", "soft.csv"):
        assert "is data" in refusal("export", table_project, tmp_path / name)
    assert own_data.read_bytes() == before


def test_earlier_data_is_guarded_too(table_project, own_data, people_file):
    """No run was trained on it, so only the project knows that it once was its data."""
    convas("set", table_project, f"data.source={people_file}")
    assert "is data" in refusal("export", table_project, own_data)
    assert own_data.read_bytes() == people_file.read_bytes()


def test_no_output_lands_among_the_runs(table_project, people_file):
    run = Runs.of(table_project).with_model()
    before = contents(run.folder)
    assert "among the runs" in refusal("export", table_project, run.model_file, "--network-only")
    assert "among the runs" in refusal(
        "predict", table_project, people_file, "-o", run.folder / "run.json"
    )
    assert contents(run.folder) == before


def test_another_labelled_table_is_not_replaced(table_project, people_file, tmp_path):
    samples.people(50).to_csv(march := tmp_path / "march.csv", index=False, sep=";")
    assert "holds data" in refusal("export", table_project, march)
    assert "holds data" in refusal("predict", table_project, people_file, "-o", march)


def test_an_earlier_output_is_replaced(table_project, people_file, tmp_path):
    (output := tmp_path / "answers.csv").write_text("yesterday's")
    for _ in range(2):
        convas("predict", table_project, people_file, "-o", output)
    assert len(output.read_text(encoding="utf-8-sig").splitlines()) == 401


@pytest.mark.parametrize("deleted", [False, True])
def test_a_new_project_does_not_inherit_runs(table_project, people_file, tmp_path, deleted):
    model = Runs.of(table_project).with_model().model_file.read_bytes()
    if deleted:
        table_project.unlink()
    convas("new", table_project, "--data", people_file, "--target", "city", "--force")
    assert "no trained model" in refusal("export", table_project, tmp_path / "model.onnx")
    convas("export", tmp_path / "people (replaced 1).convas", tmp_path / "model.onnx")
    assert (tmp_path / "model.onnx").read_bytes() == model


def test_a_project_copied_over_another_does_not_inherit_runs(table_project, people_file, tmp_path):
    convas("new", tmp_path / "other.convas", "--data", people_file, "--target", "city")
    shutil.copy(tmp_path / "other.convas", table_project)
    assert "no trained model" in refusal("export", table_project, tmp_path / "model.onnx")
    assert file.load(tmp_path / "people (replaced 1).convas").data.target == "bought"


def test_runs_follow_a_project_whose_file_alone_was_renamed(table_project, tmp_path):
    renamed = table_project.rename(tmp_path / "buyers.convas")
    assert convas("export", renamed, tmp_path / "model.onnx")["run"] == "0001"


def test_a_run_keeps_updates_that_come_at_once(table_project):
    run = Runs.of(table_project).with_model()

    def count_up(field, kind):
        for number in range(1, 101):
            run.update(**{field: kind(number)})
            assert getattr(run.record(), field) == kind(number)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(count_up, ["notes", "epochs"], [str, int]))
    assert (run.record().notes, run.record().epochs) == ("100", 100)


def test_replacing_keeps_a_link(tmp_path):
    (real := tmp_path / "real").touch()
    write_file(link := soft_link(tmp_path / "link", real), "new")
    assert link.is_symlink() and real.read_text() == "new"


def test_replacing_respects_a_mode(tmp_path):
    (path := tmp_path / "a").write_text("old")
    if os.name == "posix":
        path.chmod(0o640)
        write_file(path, "new")
        assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o640)
    else:  # the only mode that Windows has
        path.chmod(stat.S_IREAD)
        with pytest.raises(InputError, match="read-only"):
            write_file(path, "new")
        assert path.read_text() == "old"


def test_a_pipe_or_device_is_written_into(tmp_path):
    if os.name == "posix":
        os.mkfifo(pipe := tmp_path / "pipe")
        heard = []
        reader = threading.Thread(target=lambda: heard.append(pipe.read_text()), daemon=True)
        reader.start()
        write_file(pipe, "through")
        reader.join(10)
        assert pipe.is_fifo() and heard == ["through"]
    else:  # Windows has no pipes among its files
        write_file(device := Path(os.devnull), "through")
        assert device.is_char_device() and device.read_text() == ""


def test_a_damaged_model_is_made_again(table_project, people_file, tmp_path):
    run = Runs.of(table_project).with_model()
    before = convas("predict", table_project, people_file)["predictions"]
    run.model_file.write_bytes(run.model_file.read_bytes()[:2000])
    convas("export", table_project, tmp_path / "model.onnx")
    assert plain_onnx(tmp_path / "model.onnx")[1]["labels"] == ["no", "yes"]
    assert convas("predict", tmp_path / "model.onnx", people_file)["predictions"] == before


def test_a_photo_of_the_data_is_not_replaced(tmp_path):
    folder = samples.photos(tmp_path / "photos", 4)
    convas("new", tmp_path / "a.convas", "--data", folder, "--from-scratch")
    with pytest.raises(InputError, match="is data of the project a"):
        check_output(folder / "rød" / "1.png", tmp_path / "a.convas")
