"""The Data page shows each guess about a column, and takes the user's word over it."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from gui.data.columns import Columns
from tests import mouse
from tests.helpers import saved

X = np.random.default_rng(0).normal(size=200).round(2)


@pytest.fixture
def select(window, qtbot, tmp_path):
    path = saved(
        tmp_path / "a.csv",
        patient=np.arange(200) // 5,
        level=np.where(np.arange(200) % 10, X, -999),
        walked=[f"{each} km" for each in range(5, 205)],
        ill=np.resize(["yes", "no", "NA"], 200),
    )
    window.files.use_data(str(path))
    window.go_to("Data")

    def selected(row):
        mouse.settle(qtbot, window)
        columns = window.findChild(Columns)
        columns.table.selectRow(row)
        return columns

    return selected


def retype(qtbot, line, text):
    line.selectAll()
    qtbot.keyClick(line, Qt.Key.Key_Delete)
    qtbot.keyClicks(line, text)
    qtbot.keyClick(line, Qt.Key.Key_Return)


def test_what_is_taken_off_the_missing_values_is_a_value(select, qtbot, window):
    for row, shown in ((1, "-999"), (3, "NA")):
        assert select(row).missing.text() == shown
        retype(qtbot, select(row).missing, "")
        assert select(row).current.missing == 0
    assert window.project.document.signature.classes == ("NA", "no", "yes")
    retype(qtbot, select(1).missing, "-999")
    assert select(1).current.missing == 20


def test_a_unit_can_be_changed(select, qtbot):
    assert select(2).current.read_as == "in km"
    retype(qtbot, select(2).format.editors["unit"], "m")
    assert select(2).current.spread == "5000 to 204000"


def test_a_subject_groups_the_split_until_it_is_made_an_input(select):
    for role in ("Input", "Groups", "Left out"):
        assert select(0).role.current != role
        select(0).role.chosen.emit(role)
        assert select(0).role.current == role
