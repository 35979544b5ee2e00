import random

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.layers import LAYERS
from engine.project.document import Wire
from engine.project.templates import template
from tests import mouse
from tests.edits import random_edit

Key, Keys = Qt.Key, Qt.KeyboardModifier


def ids(window):
    return [step.id for step in window.project.graph.path]


def test_a_problem_shows_on_its_card_and_one_click_fixes_it(window):
    canvas = window.build.canvas
    mouse.click_card(window, "flatten_1")
    window.selection.delete()
    card = canvas.drawing.cards["dense_1"]
    assert (
        "needs a flat input but gets 7 × 7 × 64" in card.face.trouble
        and "1 error" in window.summary.text()
    )
    mouse.press(window.header, "Train")
    assert window.banner.notice.title == "Cannot train yet." and not window.training.busy
    mouse.drag(canvas.viewport(), [canvas.mapFromScene(card.pos() + QPointF(40, card.height - 22))])
    assert window.summary.text() == "41,066 parameters · no problems"


def test_dragging_a_card_reorders_or_moves_it_aside(window):
    viewport, start = window.build.canvas.viewport(), mouse.on_card(window, "dropout_1")
    mouse.drag(viewport, [start, mouse.on_card(window, "conv2d_2") - QPoint(0, 42)])
    assert ids(window)[:4] == ["conv2d_1", "maxpooling2d_1", "dropout_1", "conv2d_2"]
    start = mouse.on_card(window, "conv2d_1")
    mouse.drag(viewport, [start, start + QPoint(170, 0)])
    assert window.project.document.node("conv2d_1").offset == (170, 0)


def test_a_dragged_wire_merges_and_a_loop_is_refused(window):
    canvas = window.build.canvas

    def wire(source, target):
        mouse.drag(
            canvas.viewport(),
            [
                canvas.mapFromScene(canvas.drawing.cards[source].port()),
                mouse.on_card(window, target),
            ],
        )

    wire("conv2d_2", "conv2d_1")
    assert "loop" in window.banner.notice.text
    wire("maxpooling2d_1", "maxpooling2d_2")
    assert window.project.graph.shapes["concatenate_1"] == (14, 14, 80)
    assert (
        canvas.drawing.links[Wire("concatenate_1", "maxpooling2d_2")].label.text() == "14 × 14 × 80"
    )


def test_the_form_edits_and_refuses_in_place(window):
    mouse.click_card(window, "conv2d_1")
    form = window.build.inspector.forms[LAYERS["Conv2D"]]
    mouse.type_into(form.editors["kernel_size"], "5x3")
    mouse.pick(form.editors["activation"], "GELU")
    assert window.build.canvas.drawing.cards["conv2d_1"].face.detail == "16 filters · 5×3 · GELU"
    mouse.type_into(form.editors["filters"], "0")
    assert (
        "greater than or equal to 1" in form.help.text() and form.editors["filters"].text() == "16"
    )


def test_what_is_typed_stays_with_its_layer(window, qtbot):
    qtbot.waitUntil(window.isActiveWindow)
    mouse.click_card(window, "conv2d_1")
    line = window.build.inspector.forms[LAYERS["Conv2D"]].editors["filters"]
    line.setFocus()
    line.selectAll()
    QTest.keyClicks(line, "7")
    mouse.click_card(window, "conv2d_2")
    assert [
        window.project.document.node(name).layer.filters for name in ("conv2d_1", "conv2d_2")
    ] == [7, 64]


def test_every_layer_has_a_form_with_named_editors(window):
    for name, kind in LAYERS.items():
        window.selection.add(name)
        editors = window.build.inspector.forms[kind].editors
        assert editors.keys() == kind.model_fields.keys() and all(
            each.accessibleName() for each in editors.values()
        )


def test_the_keyboard_alone_builds(window, qtbot):
    qtbot.waitUntil(window.isActiveWindow)
    canvas = window.build.canvas
    for _ in range(2):
        QTest.keyClick(canvas, Key.Key_Down)
    QTest.keyClick(canvas, Key.Key_D, Keys.ControlModifier)
    QTest.keyClick(canvas, Key.Key_Down, Keys.AltModifier)
    QTest.keyClick(canvas, Key.Key_E, Keys.ControlModifier)
    assert not window.project.document.nodes[2].enabled
    QTest.keyClicks(canvas, "b")
    search = QApplication.activePopupWidget().search
    QTest.keyClicks(search, "atch")
    QTest.keyClick(search, Key.Key_Return)
    assert ids(window)[:3] == ["conv2d_1", "maxpooling2d_1", "batchnormalization_1"]


def test_a_block_copies_between_windows(open_window):
    first, second = open_window(), open_window()
    mouse.drop_layer(first, "Residual block", Wire("conv2d_1", "maxpooling2d_1"))
    first.selection.copy()
    mouse.click_card(second, "conv2d_1")
    second.selection.paste()
    assert (
        second.project.document.nodes == first.project.document.nodes
        and not second.project.problems
    )


def test_random_edits_are_drawn_and_undo_returns_to_the_start(window):
    rng, project = random.Random(0), window.project
    for _ in range(80):
        project.edit(random_edit(rng, project.document))
        assert window.build.canvas.drawing.links.keys() == set(project.document.wires())
    end = project.document
    for _ in range(80):
        project.undo()
    assert project.document == template("digits").changed(id=end.id)
    for _ in range(80):
        project.redo()
    assert project.document == end


def test_code_marks_the_selected_layer_and_the_summary_adds_up(window):
    mouse.press(window.build, "Code")
    mouse.click_card(window, "dropout_1")
    assert (
        window.build.code.extraSelections()[0].cursor.block().text() == "    layers.Dropout(0.25),"
    )
    mouse.press(window.build, "Summary")
    assert window.build.summary.rows.table[-1][2] == 41_066


def test_diagrams_and_plots_save(window, tmp_path):
    window.build.canvas.save_diagram(tmp_path / "a.png")
    window.build.canvas.save_diagram(tmp_path / "a.svg")
    window.build.training_panel.curves.plots["loss"].save(tmp_path / "b.svg")
    assert QImage(str(tmp_path / "a.png")).height() > 1000
    assert "Max pool" in (tmp_path / "a.svg").read_text(encoding="utf-8") and "<svg" in (
        tmp_path / "b.svg"
    ).read_text(encoding="utf-8")


def test_a_new_branch_leaves_its_trunk_in_view(window):
    canvas = window.build.canvas
    window.selection.branch("Dropout", source="conv2d_1")
    for name in ("conv2d_1", *window.selection.ids):
        card = canvas.mapFromScene(canvas.drawing.cards[name].body()).boundingRect()
        assert canvas.viewport().rect().contains(card)


def test_another_project_starts_with_nothing_selected(window):
    mouse.click_card(window, "conv2d_1")
    window.files.new("deep-cnn")
    assert not window.selection.ids
