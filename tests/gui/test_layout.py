"""What can be reached and read in the smallest window."""

import pytest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit

from engine.project import edits
from engine.runs.runs import Runs
from gui.header import PAGES
from gui.results.compare import Comparison
from gui.widgets.table import TableView
from tests import mouse, samples
from tests.helpers import duplicate_runs


@pytest.fixture
def small(open_window, digit_project, qtbot):
    runs = Runs.of(digit_project)
    duplicate_runs(runs)
    window = open_window(digit_project)
    window.resize(1280, 720)
    mouse.settle(qtbot, window)
    return window


def is_whole(widget):
    return widget.visibleRegion().boundingRect() == widget.rect()


def test_no_control_lies_over_another(small, qtbot):
    for name in PAGES:
        page = small.go_to(name)
        mouse.settle(qtbot, small)
        controls = [
            each
            for kind in (QAbstractButton, QComboBox, QLineEdit)
            for each in page.findChildren(kind)
            if is_whole(each)
        ]
        assert controls
        for each in controls:
            assert small.childAt(each.mapTo(small, each.rect().center())) is each, name


def test_two_models_are_compared_without_scrolling(small, qtbot):
    trying = small.build.trying
    assert is_whole(trying.choices[1]) and is_whole(trying.many)
    mouse.pick(trying.choices[1], "Built-in digits")
    mouse.draw(small, samples.SEVEN)
    mouse.settle(qtbot, small)
    assert all(map(is_whole, [trying.trials["images"].pad, *trying.answers, trying.many]))


def test_summary_and_code_do_not_scroll_sideways(small, qtbot):
    small.project.edit(
        lambda each: edits.configure(each, "conv2d_1", kernel_initializer="he_uniform")
    )
    for name, view in (("Summary", small.build.summary), ("Code", small.build.code)):
        mouse.press(small.build, name)
        qtbot.wait(5)
        assert not view.horizontalScrollBar().maximum()


def test_branches_stay_large_enough_to_read(small):
    small.selection.branch("Dropout", source="conv2d_1")
    assert small.build.canvas.transform().m11() > 0.75
    assert not small.build.canvas.horizontalScrollBar().maximum()


def test_a_selected_layer_brings_its_settings_into_view(small, qtbot):
    mouse.press(small.build.training_panel, "More")
    qtbot.wait(5)
    bar = small.build.widget(2).verticalScrollBar()
    bar.setValue(bar.maximum())
    assert not is_whole(small.build.inspector.title)
    mouse.click_card(small, "conv2d_1")
    assert is_whole(small.build.inspector.title)


def test_a_comparison_shows_the_classes_first(small, qtbot):
    page = small.go_to("Results")
    page.list.selectAll()
    qtbot.wait(5)
    classes = page.views[Comparison].classes
    assert is_whole(classes.viewport()) and [len(each.y) for each in classes.series] == [10, 10]


def test_a_column_is_as_wide_as_its_widest_cell_not_its_longest(window):
    table = TableView("Scores")
    table.show_table([("F1",), ("iiiiiii",), (0.8888,)])
    assert table.columnWidth(0) >= table.sizeHintForColumn(0)


def test_the_pad_is_square_and_leaves_no_gap_where_there_is_room(window, qtbot):
    mouse.settle(qtbot, window)
    images = window.build.trying.trials["images"]
    assert images.pad.height() == images.pad.width()
    assert images.height() < images.pad.height() + 50
