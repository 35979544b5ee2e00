"""From a file dropped on the window to answers."""

import pandas as pd
from PySide6.QtCore import QMimeData, QPoint, QUrl

from engine.layers import Pretrained
from gui.export.page import OTHERS
from gui.results.one_run import RunView
from gui.results.study import StudyView
from tests import mouse, samples


def drop_file(qtbot, window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    mouse.drop(window, QPoint(400, 300), data)
    qtbot.waitUntil(lambda: window.project.document.data.source == str(path))
    mouse.settle(qtbot, window)
    return window.pages["Data"]


def test_a_messy_spreadsheet_becomes_predictions_a_report_and_a_study(
    window, qtbot, tmp_path, monkeypatch
):
    frame = samples.people()[["customer_id", "bought", "income", "city", "age"]]
    (path := tmp_path / "people.csv").write_text(
        "Customers\n\n" + frame.to_csv(index=False, sep=";", decimal=","), "cp1252"
    )
    page = drop_file(qtbot, window, path)
    mouse.pick(page.settings.task.editors["target"], "age")
    mouse.settle(qtbot, window)
    assert window.project.document.signature.task.name == "regression"
    mouse.pick(page.settings.task.editors["target"], "bought")
    mouse.settle(qtbot, window)
    assert (
        window.project.document.signature.classes == ("no", "yes") and not window.project.problems
    )
    mouse.train(qtbot, window)
    qtbot.waitUntil(lambda: "trees" in window.training.scored.baselines, timeout=mouse.PATIENCE)

    window.go_to("Build")
    trying = window.build.trying
    for age, answer in (("79", "yes"), ("19", "no")):
        mouse.type_into(trying.trials["table"].fields.editors["age"], age)
        mouse.settle(qtbot, window)
        assert trying.answers[0].best.text() == answer
    monkeypatch.setattr("gui.trying.bulk.ask_to_save", lambda *_: tmp_path / "out.csv")
    window.files.take(path, to_try=True)
    window.go_to("Export").save(
        next(each for each in OTHERS if each.title == "Report"), tmp_path / "report.html"
    )
    mouse.settle(qtbot, window)
    written = pd.read_csv(tmp_path / "out.csv")
    assert (written.label == written.bought).mean() > 0.85
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "It predicts bought from income, city, age." in report and "Baseline: linear" in report

    results = window.go_to("Results")
    mouse.press(results, "Studies")
    study = results.views[StudyView]
    mouse.type_into(results.setup.form.editors["folds"], "2")
    mouse.pick(results.setup.part, window.project.graph.label("dropout_1"))
    mouse.pick(results.setup.setting, "On or off")
    mouse.press(results, "Add")
    mouse.press(results, "Start 4 runs")
    qtbot.waitUntil(lambda: not window.workspace.trainer.current, timeout=mouse.PATIENCE)
    assert [row[4] for row in study.table.rows.table[1:]] == ["2 of 2"] * 2
    mouse.press(study, "Retrain the winner and test it")
    qtbot.waitUntil(
        lambda: bool(window.banner.notice and "On the test set" in window.banner.notice.text),
        timeout=mouse.PATIENCE,
    )
    mouse.press(results, "Runs")
    mouse.press(results, "Classes")
    assert results.views[RunView].views["Classes"].heading.text().startswith("Test samples")


def test_a_photo_folder_gets_thumbnails_a_suggestion_and_an_augmentation_preview(
    window, qtbot, tmp_path
):
    folder = samples.photos(tmp_path / "photos")
    page = drop_file(qtbot, window, folder)
    assert (
        isinstance(window.project.document.nodes[0].layer, Pretrained)
        and "downloads" in page.suggestion.notice.text
    )
    mouse.press(page, "Use one from scratch")
    mouse.settle(qtbot, window)
    mouse.pick(page.preview.own["images"].only, "rød")
    assert (
        len(page.preview.own["images"].thumbnails.rows) == 20
        and len(page.preview.own["images"].augmented.rows) == 16
    )
    assert window.project.document.signature.shape == (64, 64, 3) and not window.project.problems
    for _ in range(2):
        window.project.undo()
    assert window.project.graph.parameters == 41_066
