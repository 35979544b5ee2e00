"""The window, when a project is saved elsewhere or its data changes."""

import shutil

import pytest
from PySide6.QtWidgets import QLabel

from engine.layers import Dropout
from engine.project import edits, file
from engine.project.data import ColumnChoice
from engine.runs.runs import Runs
from gui.results import page as results_page
from gui.results.compare import Comparison
from gui.results.one_run import RunView
from tests import mouse, samples
from tests.helpers import convas, refusing


def words(widget):
    return " ".join(each.text() for each in widget.findChildren(QLabel) if each.isVisible())


def choose(qtbot, window, source):
    window.files.use_data(str(source))
    mouse.settle(qtbot, window)


def compare_all(window):
    page = window.go_to("Results")
    page.list.selectAll()
    return page


@pytest.fixture
def two_days(tmp_path):
    """Run 1 is on the first day's rows. Run 2 is on others, with a threshold of its own."""
    project, data = tmp_path / "a.convas", tmp_path / "data.csv"
    samples.readings(0, 200).to_csv(data, index=False)
    convas("new", project, "--data", data, "--target", "size")
    convas("train", project, "--epochs", 2)
    samples.readings(200, 500).to_csv(data, index=False)
    convas("train", project, "--epochs", 2)
    convas("evaluate", project, "--threshold", 0.3)
    return project


def test_saving_an_untitled_project_takes_its_runs_and_studies(
    window, qtbot, people_file, tmp_path
):
    choose(qtbot, window, people_file)
    window.project.keep()
    convas("train", window.project.path, "--epochs", 1)
    convas("study", window.project.path, "--folds", 2, "--epochs", 1)
    window.build.trying.slots[0].choose(window.project.runs.with_model())
    mouse.settle(qtbot, window)
    told = []
    window.workspace.noticed.connect(told.append)
    window.files.save_as(tmp_path / "kept.convas")
    mouse.settle(qtbot, window)
    assert not any(told)
    assert convas("study", tmp_path / "kept.convas", "--resume")["study"] == "0001"
    assert convas("evaluate", tmp_path / "kept.convas")["samples"]


def test_saving_a_trained_untitled_table_says_nothing(window, qtbot, people_file, tmp_path):
    choose(qtbot, window, people_file)
    window.go_to("Build")
    window.project.edit(lambda document: edits.set_training(document, epochs=1))
    mouse.train(qtbot, window)
    told = []
    window.workspace.noticed.connect(told.append)
    window.files.save_as(tmp_path / "kept.convas")
    mouse.settle(qtbot, window)
    assert not any(told)
    assert window.build.trying.tried.source == Runs.of(tmp_path / "kept.convas").with_model()


def test_taught_drawings_travel_with_the_project(window, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(window.training, "train", lambda *_: None)
    mouse.draw(window, samples.SEVEN)
    mouse.press(window.build.trying, "Wrong? Teach it the right answer")
    mouse.type_into(window.build.trying.trials["images"].teacher.answer, "hook")
    mouse.press(window.banner, "Train on them too")
    mouse.settle(qtbot, window)
    (tmp_path / "home").mkdir()
    window.files.save_as(tmp_path / "home" / "a.convas")
    window.close()
    (tmp_path / "stick").mkdir()
    moved = (tmp_path / "home").rename(tmp_path / "stick" / "school") / "a.convas"
    assert file.load(moved).data.drawings.startswith(str(moved.parent))
    convas("set", moved, "data.split.seed=1")
    assert "hook" in file.load(moved).signature.classes


def test_save_as_onto_a_project_sets_its_runs_aside(window, table_project, tmp_path):
    window.files.save_as(table_project)
    assert not window.project.runs.all()
    assert "people (replaced 1).convas" in window.banner.notice.text
    assert convas("evaluate", tmp_path / "people (replaced 1).convas")["run"] == "0001"


def test_an_edit_while_the_data_loads_is_kept(window, qtbot, people_file):
    window.files.use_data(str(people_file))
    window.project.edit(lambda document: edits.append(document, Dropout(rate=0.37)))
    mouse.settle(qtbot, window)
    assert window.project.document.nodes[-1].layer == Dropout(rate=0.37)
    assert window.project.document.signature.main.kind == "table"


def test_next_months_file_keeps_the_choices(open_window, table_project, qtbot, tmp_path):
    convas("set", table_project, "data.split.test=0.3", "data.positive=no", "data.threshold=0.3")
    window = open_window(table_project)
    columns = {"income": ColumnChoice(used=False), "age": ColumnChoice(type="category")}
    window.project.edit(lambda document: edits.set_data(document, columns=columns))
    mouse.settle(qtbot, window)
    before = window.project.document
    samples.people(300).to_csv(tmp_path / "next.csv", index=False)
    choose(qtbot, window, tmp_path / "next.csv")
    after = window.project.document
    schema = before.data.source_schema.changed(file_name="next.csv")
    assert after.data == before.data.changed(
        source=str(tmp_path / "next.csv"), source_schema=schema
    )
    assert (after.signature.samples, after.nodes) == (300, before.nodes)


def test_another_table_gets_no_choices_that_were_made_for_the_last(
    open_window, table_project, qtbot, tmp_path
):
    convas("set", table_project, "data.positive=no", "data.threshold=0.3")
    window = open_window(table_project)
    mouse.settle(qtbot, window)
    samples.readings(0, 100).to_csv(tmp_path / "other.csv", index=False)
    choose(qtbot, window, tmp_path / "other.csv")
    data = window.project.document.data
    assert (data.positive, data.threshold, window.data.failure) == (None, None, None)


def test_the_same_photos_again_keep_their_size(open_window, qtbot, tmp_path):
    folder, project = samples.photos(tmp_path / "photos", 6), tmp_path / "a.convas"
    convas("new", project, "--data", folder, "--from-scratch", "--set", "data.images.size=[96,96]")
    window = open_window(project)
    mouse.settle(qtbot, window)
    choose(qtbot, window, folder)
    assert window.project.document.signature.shape == (96, 96, 3)


def test_a_new_class_folder_is_noticed(open_window, qtbot, tmp_path):
    folder, project = samples.photos(tmp_path / "photos", 6), tmp_path / "a.convas"
    convas("new", project, "--data", folder, "--from-scratch")
    window = open_window(project)
    mouse.settle(qtbot, window)
    shutil.copytree(samples.photos(tmp_path / "more", 9) / "blå", folder / "grøn")
    qtbot.waitUntil(lambda: len(window.project.document.signature.classes) == 3, timeout=20_000)
    assert "21 samples in 3 classes" in window.banner.notice.text


def test_runs_of_other_days_show_their_own_rows_and_all_that_differs(
    open_window, two_days, qtbot, monkeypatch, tmp_path
):
    window = open_window(two_days)
    page = window.go_to("Results")
    view, shown = page.view(RunView), []
    mouse.press(view, "Classes")
    for row in (0, 1):
        page.list.selectRow(row)
        mouse.settle(qtbot, window)
        shown.append([each[-1] for each in view.views["Classes"].rows.rows.table[1:]])
    assert shown[0] and not {*shown[0]} & {*shown[1]}
    assert len(shown[1]) == view.views["Classes"].confusion.counts.sum()

    differs = {row[0]: row[1:] for row in compare_all(window).views[Comparison].table.rows.table}
    assert differs["data.threshold"] == ("0.5", "0.3")
    assert "200 samples" in differs["data"][0] and "300 samples" in differs["data"][1]

    samples.readings(500, 560).to_csv(tmp_path / "later.csv", index=False)
    monkeypatch.setattr(results_page, "ask_to_open", lambda *_: tmp_path / "later.csv")
    mouse.press(page, "Score on a file…")
    mouse.settle(qtbot, window)
    table = page.stack.currentWidget().table.rows.table
    assert table[0][1:3] == ("Run 0001", "Run 0002") and table[-1][1:3] == (60, 60)


def test_runs_with_and_without_a_subset_are_paired(open_window, table_project):
    convas("train", table_project, "--epochs", 1, "--set", "data.split.subset=30")
    page = compare_all(open_window(table_project))
    assert "alone is right on" in words(page.views[Comparison])


def test_a_project_that_is_held_for_a_while_is_saved_later_in_its_place(
    open_window, table_project, qtbot, monkeypatch
):
    window, held = open_window(table_project), [table_project]
    monkeypatch.setattr("engine.base.storage.patience", 0.02)
    monkeypatch.setattr("gui.state.project.RETRY_MS", 50)
    refusing(monkeypatch, lambda _, path: path in held)
    window.project.edit(lambda document: edits.set_training(document, epochs=77))
    window.project.save()
    assert window.project.unsaved and window.project.path == table_project
    held.clear()
    qtbot.waitUntil(lambda: file.load(table_project).training.epochs == 77)


def test_edits_that_could_not_be_saved_on_closing_are_offered_on_opening(
    open_window, table_project, monkeypatch
):
    window, held, notices = open_window(table_project), [table_project], []
    monkeypatch.setattr("engine.base.storage.patience", 0.02)
    refusing(monkeypatch, lambda _, path: path in held)
    window.project.edit(lambda document: edits.set_training(document, epochs=77))
    window.project.start(window.project.document)
    held.clear()
    window.project.noticed.connect(notices.append)
    window.project.open(table_project)
    assert window.project.document.training.epochs != 77
    notices[-1].actions["Bring them back"]()
    assert window.project.document.training.epochs == 77
