import json
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from engine.data.decoding.strokes import read_drawings
from engine.export import pictures
from engine.project import edits
from engine.project.data import Data
from engine.results.diagnosis import diagnose
from engine.runs.history import Epoch, History, Point
from engine.runs.runs import Runs
from engine.sources.reading import load
from gui import help
from gui.export.page import ONNX
from gui.header import PAGES
from gui.results.compare import Comparison
from gui.results.one_run import RunView
from gui.theme import theme
from gui.views.denoising.before_after import DenoisingView
from gui.views.images.layer_window import LayerWindow
from gui.views.images.teach import own_drawings
from gui.widgets.curves import Curves
from tests import mouse, samples
from tests.helpers import ROOT, duplicate_runs


def test_the_window_loads_nothing_heavy():
    code = (
        "import sys; from gui.app import start; w = start(); "
        "[w.go_to(p) for p in ('Data', 'Results', 'Export')]; w.close(); "
        "print(sorted(set(sys.modules) & {'tensorflow', 'keras', 'pandas', 'sklearn', 'onnx'}))"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT
        ).stdout
        == "[]\n"
    )


def test_the_pad_answers_before_any_training_and_while_the_pen_moves(window, qtbot):
    trying = window.build.trying
    mouse.draw(window, samples.SEVEN)
    assert trying.answers[0].best.text() == "7" and len(trying.answers[0].bars.bars) == 10
    assert not trying.answers[0].seen.pixmap().isNull()
    mouse.press(trying, "Undo")
    qtbot.waitUntil(lambda: trying.answers[0].sure.text() == "No answer yet")


def test_teaching_stays_on_offer_after_an_answer_behind_another_page(window, qtbot):
    mouse.settle(qtbot, window)
    window.go_to("Results")
    window.build.trying.trials["images"].answer()
    window.go_to("Build")
    assert window.build.trying.trials["images"].teacher.isVisible()


def test_a_corrected_drawing_joins_the_training_part(window, digits_file):
    mouse.draw(window, samples.SEVEN)
    mouse.press(window.build.trying, "Wrong? Teach it the right answer")
    mouse.type_into(window.build.trying.trials["images"].teacher.answer, "hook")
    assert [each.label for each in read_drawings(own_drawings())] == ["hook"]
    taught = load(Data(source=str(digits_file), drawings=str(own_drawings())))
    assert [taught.class_counts(rows)[-1] for rows in taught.sets] == [18, 0, 0]


def test_maps_show_on_the_canvas_and_a_layer_opens(open_window, digit_project):
    window = open_window(digit_project)
    trying, canvas = window.build.trying, window.build.canvas
    mouse.pick(trying.choices[1], "Built-in digits")
    mouse.draw(window, samples.SEVEN)
    assert [each.best.text() for each in trying.answers] == ["7", "7"] and len(
        canvas.drawing.cards["conv2d_1"].maps
    ) == 3
    mouse.drag(canvas.viewport(), [mouse.on_card(window, "conv2d_1") + QPoint(175, 0)])
    opened = window.findChild(LayerWindow)
    opened.point_at(7, 14)
    assert (
        len(opened.before.cells) == 25
        and f"{trying.trials['images'].maps['conv2d_1'][7, 14, opened.channels.currentRow()]:.4f}"
        in opened.sums.toPlainText()
    )


def test_results_use_validation_until_test_is_pressed(open_window, table_project, qtbot):
    window, run = open_window(table_project), Runs.of(table_project).with_model()
    view = window.go_to("Results").view(RunView)
    assert (
        view.overview.scores.rows.table[0][1:3]
        == (
            "Validation",
            "Baseline: majority",
        )
        and not run.evaluation("test").exists
    )
    mouse.press(view, "Test")
    mouse.settle(qtbot, window)
    assert view.overview.scores.rows.table[0][1:4] == ("Training", "Validation", "Test")

    mouse.press(view, "Classes")
    classes = view.views["Classes"]
    mouse.drag(classes.confusion, [classes.confusion.area(1, 1).center().toPoint()])
    mouse.settle(qtbot, window)
    assert len(classes.rows.rows.table) - 1 == classes.confusion.counts[1, 1]

    mouse.press(view, "Threshold")
    view.views["Threshold"].slider.setValue(40)
    mouse.press(view, "Keep in the model")
    mouse.settle(qtbot, window)
    assert (
        json.loads((run.folder / "interface.json").read_text(encoding="utf-8"))["threshold"] == 0.2
    )
    mouse.press(view, "Columns")
    mouse.settle(qtbot, window)
    assert view.views["Columns"].bars.bars[0][0] == "age"


def test_runs_are_named_compared_restored_and_survive_a_damaged_one(open_window, table_project):
    runs = Runs.of(table_project)
    for _ in range(2):
        duplicate_runs(runs)
    runs.get("4").save_document(edits.set_training(runs.get("4").document(), epochs=3))
    (runs.get("1").folder / "run.json").unlink()
    window = open_window(table_project)
    page = window.go_to("Results")
    mouse.type_into(page.view(RunView).name, "<b>short</b>")
    assert [row[1:] for row in page.list.rows.table[1::3]] == [
        (page.list.rows.table[2][1], "<b>short</b>"),
        ("damaged", ""),
    ]
    mouse.press(page, "Restore its design")
    assert window.project.document.training.epochs == 3
    page.list.setSelectionMode(page.list.SelectionMode.MultiSelection)
    page.list.selectRow(1)
    comparison = page.views[Comparison]
    assert (
        comparison.table.rows.table[1] == ("training.epochs", "100", "3")
        and "could well be noise" in comparison.verdict.notice.text
    )
    assert "<b>short" not in comparison.legend.text()


def test_a_refresh_keeps_the_chosen_runs_and_what_is_being_typed(open_window, table_project):
    runs = Runs.of(table_project)
    duplicate_runs(runs)
    window = open_window(table_project)
    page = window.go_to("Results")
    notes = page.view(RunView).notes
    QTest.keyClicks(notes, "half a thou")
    window.workspace.runs_changed.emit()
    assert notes.text() == "half a thou"
    page.list.selectRow(1)
    assert (runs.get("2").record().notes, notes.text()) == ("half a thou", "")
    page.list.selectAll()
    window.workspace.runs_changed.emit()
    assert len(page.chosen) == 2 and page.stack.currentWidget() is page.views[Comparison]


def test_the_overview_follows_the_run_in_progress(open_window, table_project, qtbot):
    window = open_window(table_project)
    loss = window.go_to("Results").view(RunView).overview.curves.plots["loss"]
    training, before = window.training, len(loss.series[2].x)
    training.phase = "training"
    training.history.epochs.append(training.history.epochs[-1])
    training.advanced.emit()
    qtbot.waitUntil(lambda: len(loss.series[2].x) == before + 1)
    training.phase = "idle"


@pytest.mark.parametrize("length", [8, 1000])
def test_the_plot_shows_the_values_that_the_reading_names(window, length):
    rng, curves = np.random.default_rng(length), window.findChild(Curves)
    share = np.linspace(0, 1, length)
    losses, watched = np.exp(-5 * share), 0.3 + (share - 0.37) ** 2 + rng.normal(0, 0.002, length)
    history = History(
        epochs=[
            Epoch(loss=a, val_loss=b, learning_rate=0.001, seconds=1)
            for a, b in zip(losses, watched, strict=True)
        ],
        points=[Point(epoch=i / 2, loss=rng.random()) for i in range(1, 2 * length + 1)],
    )
    reading = diagnose(history, window.project.document, 1.0, ended=True)
    curves.show_history(history, History(), length, False, reading)
    assert reading.evidence == (watched.argmin() + 1, length)
    for series, values in zip(curves.plots["loss"].series[1:], (losses, watched), strict=True):
        plotted = dict(zip(series.x, series.y, strict=True))
        assert all(plotted[epoch] == values[epoch - 1] for epoch in reading.evidence)


def test_the_export_page_predicts_a_file(
    open_window, table_project, people_file, qtbot, monkeypatch
):
    window, output = open_window(table_project), table_project.with_name("answers.csv")
    monkeypatch.setattr("gui.export.page.ask_to_open", lambda *_: people_file)
    monkeypatch.setattr("gui.trying.bulk.ask_to_save", lambda *_: output)
    mouse.press(window.go_to("Export"), "A file…")
    mouse.settle(qtbot, window)
    assert len(output.read_bytes().splitlines()) == len(people_file.read_bytes().splitlines())


def test_the_code_to_copy_names_the_file_that_was_saved(open_window, table_project, qtbot):
    window = open_window(table_project)
    page = window.go_to("Export")
    page.save(ONNX, table_project.with_name("buyers.onnx"))
    mouse.settle(qtbot, window)
    assert "buyers.onnx" in page.code.toPlainText()


def test_axes_keep_their_numbers_when_the_theme_changes(window):
    plot = window.build.training_panel.curves.plots["accuracy"]
    plot.setYRange(0.8, 0.95)
    for choice in ("dark", "light"):
        theme.choose(choice)
        assert plot.getAxis("left").autoSIPrefixScale == 1


def test_the_pad_is_repainted_with_each_answer(window, monkeypatch):
    trying, painted = window.build.trying, []
    mouse.draw(window, samples.SEVEN)
    monkeypatch.setattr(
        trying.trials["images"].pad,
        "update",
        lambda: painted.append(trying.trials["images"].pad.boxes),
    )
    trying.trials["images"].answer()
    assert [text for _, text in painted[-1]] == ["7"]


def test_the_diagram_stays_in_view_beside_summary_and_code(window):
    for name in ("Summary", "Code"):
        mouse.press(window.build, name)
        QApplication.processEvents()
        assert window.build.canvas.height() > 200


def test_every_page_is_whole_at_1280_by_720_in_both_themes(open_window, digit_project, qtbot):
    window = open_window(digit_project)
    mouse.settle(qtbot, window)
    for choice in ("dark", "light"):
        theme.choose(choice)
        for name in PAGES:
            window.go_to(name)
            window.resize(1280, 720)
            qtbot.wait(5)
            assert (window.width(), window.height()) == (1280, 720)
            assert (window.grab().toImage().pixelColor(700, 30).lightness() < 100) == (
                choice == "dark"
            )
    assert not [
        each.text()
        for each in window.findChildren(QLabel)
        if each.textFormat().name == "AutoText" and each.text()
    ]


def test_before_and_after_stay_on_one_row_at_any_width(window):
    view = DenoisingView(window.workspace)
    for width in (700, 1000, 1150):
        view.images.viewport().resize(width, 400)
        assert view.images.columns % 3 == 0


def test_help_opens_offline(window):
    assert "first model" in help.show_manual(window).toPlainText()
    assert "onnxruntime" in help.show_details(window, window.training).toPlainText()


def test_one_epoch_shows_as_a_point_in_the_report(digit_project):
    history = Runs.of(digit_project).with_model().history()
    del history.epochs[1:]
    assert pictures.curves(history, "loss").count("<circle") == 2
