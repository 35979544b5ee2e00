"""No edit is ever lost."""

import shutil

from engine.project import edits, file
from engine.project.templates import template
from engine.runs.runs import Runs
from tests import mouse
from tests.helpers import refusing


def edit(window, epochs):
    window.project.edit(lambda document: edits.set_training(document, epochs=epochs))


def test_an_untitled_project_is_on_disk_at_once_and_comes_back(open_window, qtbot):
    first = open_window()
    edit(first, 77)
    qtbot.waitUntil(first.project.path.exists)
    assert file.load(first.project.path).training.epochs == 77  # what a kill would leave
    first.close()
    assert open_window().project.document.training.epochs == 77


def test_save_as_takes_the_runs_along(open_window, table_project, tmp_path):
    window, elsewhere = open_window(table_project), tmp_path / "far" / "away"
    elsewhere.mkdir(parents=True)
    window.files.save_as(elsewhere / "b.convas")
    assert (
        Runs.of(elsewhere / "b.convas").with_model().document().data
        == file.load(table_project).data
    )
    assert window.windowTitle().startswith("b ") and Runs.of(table_project).all()


def test_a_second_window_gets_a_copy(open_window, table_project):
    first, second = open_window(table_project), open_window(table_project)
    assert "open in another window" in second.banner.notice.text
    edit(second, 5)
    second.project.save()
    assert second.project.untitled and file.load(table_project) == first.project.document


def test_a_change_on_disk_is_shown_and_can_be_taken_back(open_window, table_project, qtbot):
    window = open_window(table_project)
    edit(window, 5)
    window.project.save()
    file.save(edits.set_training(window.project.document, epochs=9), table_project)
    qtbot.waitUntil(lambda: window.project.document.training.epochs == 9)
    mouse.press(window.banner, "Keep mine")
    qtbot.waitUntil(lambda: file.load(table_project).training.epochs == 5)


def test_edits_go_on_in_a_copy_when_the_file_cannot_be_written(open_window, tmp_path):
    (folder := tmp_path / "stick").mkdir()
    file.save(template("digits"), folder / "a.convas")
    window = open_window(folder / "a.convas")
    shutil.rmtree(folder)
    edit(window, 5)
    window.project.save()
    assert (
        "Your edits are safe" in window.banner.notice.text
        and file.load(window.project.path).training.epochs == 5
    )


def test_a_damaged_project_is_named_and_left_alone(open_window, tmp_path):
    (path := tmp_path / "bad.convas").write_text("{")
    window = open_window(path)
    edit(window, 5)
    window.project.save()
    assert "bad.convas is damaged" in window.banner.notice.text and path.read_text() == "{"


def test_missing_data_asks_for_its_new_place(open_window, tmp_path, digits_file, qtbot):
    file.save(
        edits.set_data(template("digits"), source=str(tmp_path / "gone.npz")), tmp_path / "a.convas"
    )
    window = open_window(tmp_path / "a.convas")
    mouse.settle(qtbot, window)
    assert (
        "gone.npz" in window.banner.notice.text and "Find the file…" in window.banner.notice.actions
    )
    window.data.relocate(str(digits_file))
    mouse.settle(qtbot, window)
    assert window.project.document.signature.samples == 600


def test_a_project_opens_though_its_edits_set_aside_are_damaged(
    open_window, table_project, monkeypatch
):
    first = open_window(table_project)
    with monkeypatch.context() as held:
        held.setattr("engine.base.storage.patience", 0.02)
        refusing(held, lambda _, path: path == table_project)
        edit(first, 77)
        first.close()
    first.project.path.write_text("{")
    window = open_window(table_project)
    assert window.project.path == table_project
    assert "people copy.convas is damaged" in window.banner.notice.text
