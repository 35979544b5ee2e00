import shutil

import pandas as pd
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from engine.data.interface import Interface, Port
from engine.project.schema import InputSchema, Schema
from engine.runs.runs import Runs
from gui.results.one_run import RunView
from tests import mouse, samples
from tests.helpers import ROOT


def open_tab(window, qtbot, name):
    view = window.go_to("Results").view(RunView)
    mouse.press(view, name)
    mouse.settle(qtbot, window)
    return view.views[name]


def opened_form(window, qtbot):
    form = window.build.trying.trials["table"]
    qtbot.waitUntil(form.isVisible, timeout=mouse.PATIENCE)
    for _ in range(2):  # the model is loaded, and then asked
        mouse.settle(qtbot, window)
    return form


def test_a_mistake_opens_with_its_id_and_its_reasons(
    open_window, table_project, people_file, qtbot, tmp_path, monkeypatch
):
    window = open_window(table_project)
    classes = open_tab(window, qtbot, "Classes")
    classes.rows.selectRow(1)
    row = classes.scored.answers["rows"][classes.opener.places[1]]
    mouse.press(classes, "Try this row")
    form, person = opened_form(window, qtbot), samples.people().iloc[row]
    for name in ("customer_id", "remark", "bought", "joined", "age"):
        assert form.fields.editors[name].text() == str(person[name])
    assert form.fields.editors["customer_id"].isReadOnly()

    monkeypatch.setattr("gui.trying.panel.ask_to_open", lambda *_: people_file)
    monkeypatch.setattr("gui.trying.bulk.ask_to_save", lambda *_: tmp_path / "out.csv")
    mouse.press(window.build.trying, "With reasons…")
    mouse.settle(qtbot, window)
    written = pd.read_csv(tmp_path / "out.csv").iloc[row]
    shown = {f"effect_{name}": effect for name, effect, _ in form.reasons.bars.bars}
    assert shown == pytest.approx(dict(written.filter(like="effect_")), abs=1e-5)

    age = form.fields.editors["age"]
    before = age.mapTo(window, age.pos())
    mouse.type_into(age, "900")
    mouse.settle(qtbot, window)
    assert "age lies far outside" in form.doubt.text() and age.mapTo(window, age.pos()) == before
    mouse.press(form, "Reset")
    assert "customer_id" not in form.fields.editors


def test_a_regression_opens_its_largest_error_and_any_dot(open_window, known_project, qtbot):
    answers = Runs.of(known_project).with_model().answers("validation").read()
    ids = samples.known_effects()[0].order_id[answers["rows"]].tolist()
    window = open_window(known_project)
    errors = open_tab(window, qtbot, "Errors")
    assert "noise" in errors.rows.rows.table[1][-1]
    errors.rows.setCurrentIndex(errors.rows.rows.index(0, 0))
    QTest.keyClick(errors.rows, Qt.Key.Key_Return)
    worst = abs(answers["prediction"] - answers["targets"]).argmax()
    assert opened_form(window, qtbot).fields.texts["order_id"] == ids[worst]

    plot, place = open_tab(window, qtbot, "Errors").against, answers["prediction"].argmax()
    dot = QPointF(answers["targets"][place], answers["prediction"][place])
    dot = plot.mapFromScene(plot.getViewBox().mapViewToScene(dot))
    QTest.mouseDClick(plot.viewport(), mouse.LEFT, pos=dot)
    QTest.mouseRelease(plot.viewport(), mouse.LEFT, pos=dot)
    assert opened_form(window, qtbot).fields.texts["order_id"] == ids[place]


def test_a_released_run_gets_margins_and_curves(open_window, tmp_path, qtbot):
    shutil.unpack_archive(ROOT / "tests" / "released" / "format1.zip", tmp_path)
    shutil.rmtree(tmp_path / "table.runs" / "0002")
    columns = open_tab(open_window(tmp_path / "table.convas"), qtbot, "Columns")
    assert all(columns.bars.margins) and columns.plot.titles == ("y", "Mean probability of large")
    QTest.keyClick(columns.bars, Qt.Key.Key_Down)
    assert {*columns.plot.series[0].x_names} == {"red", "green"}


def test_the_form_reaches_every_column_and_every_category(window):
    form = window.build.trying.trials["table"]
    ports = [Port(name=f"x{n}", input=f"x{n}", type="number", dtype="float32") for n in range(300)]
    choices = [f"<b>part {n}" for n in range(5000)]
    ports.append(Port(name="x", input="x", type="category", dtype="object", choices=choices))
    schema = Schema(task_name="regression", inputs={"input": InputSchema(kind="table")})
    form.show_fields(Interface.of(schema, (301,), ports))
    form.fields.edited.disconnect()  # there is no model to ask
    assert len(form.fields.editors) == 60
    form.search.setText("X299")
    mouse.type_into(form.fields.editors["x299"], "7")
    form.search.setText("x")
    choice = form.fields.editors["x"]
    QTest.keyClicks(choice, "t 4321")
    assert choice.completer().currentCompletion() == choices[4321]
    mouse.pick(choice, choices[4321])
    form.search.clear()
    assert (form.fields.texts["x299"], form.fields.texts["x"]) == ("7", choices[4321])
