"""Pictures and tables, saved from their menus through the real dialog."""

import sys
import threading

import pytest
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtGui import QAction, QContextMenuEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from gui import app
from gui.widgets.table import TableView
from tests import mouse
from tests.helpers import refusing

YES, NO = QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No
SAVES = [
    ("diagram", "a.png", b"PNG"),
    ("diagram", "a.svg", b"<svg"),
    ("plot", "a.png", b"PNG"),
    ("plot", "a.svg", b"<svg"),
    ("plot", "a.csv", b","),
    ("table", "a.csv", b"seven,7"),
]


def action(window, what):
    if what == "diagram":
        return next(each for each in window.findChildren(QAction) if "diagra&m" in each.text())
    if what == "plot":
        plot = window.build.training_panel.curves.plots["loss"]
        plot.contextMenuEvent(QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(), QPoint()))
    else:
        (table := TableView("Scores")).setParent(window)
        table.show_table([("name", "value"), ("seven", 7)])
        table.customContextMenuRequested.emit(QPoint())
    (menu := QApplication.activePopupWidget()).hide()
    return menu.actions()[0]


@pytest.fixture
def save(window, qtbot, monkeypatch):
    """Types that path into the dialog, and gives the questions that were asked."""

    def saved(what, path, answer=YES):
        questions, typed = [], []

        def reply():
            dialog = QApplication.activeModalWidget()
            if isinstance(dialog, QMessageBox):
                questions.append(dialog.text())
                dialog.button(answer).click()
            elif isinstance(dialog, QFileDialog) and not typed:
                typed.append(line := dialog.findChild(QLineEdit, "fileNameEdit"))
                line.setText(str(path))
                QTimer.singleShot(0, dialog.accept)  # it may ask, which this must answer

        (replies := QTimer(interval=10)).timeout.connect(reply)
        replies.start()
        monkeypatch.setattr(sys, "excepthook", app._tell_instead_of_crashing)
        QTimer.singleShot(0, action(window, what).trigger)
        qtbot.waitUntil(lambda: bool(typed), timeout=mouse.PATIENCE)
        replies.stop()
        return questions

    return saved


@pytest.fixture
def hold(monkeypatch):
    """Holds a file until what it returns is closed. On Windows, opening it is enough."""
    files = {}
    if sys.platform != "win32":
        refusing(monkeypatch, lambda _, path: path in files and not files[path].closed)
    yield lambda path: files.setdefault(path, path.open())
    for each in files.values():
        each.close()


@pytest.mark.parametrize(("what", "name", "content"), SAVES)
def test_a_held_file_is_named_and_stays_whole_until_it_is_free(
    what, name, content, window, save, hold, tmp_path, monkeypatch
):
    (path := tmp_path / name).write_text("old")
    held = hold(path)
    with monkeypatch.context() as hurried:
        hurried.setattr("engine.base.storage.patience", 0.02)
        save(what, path)
    assert f"{name} is in use by another program" in window.banner.notice.text
    assert (path.read_text(), [*tmp_path.iterdir()]) == ("old", [path])
    threading.Timer(1, held.close).start()
    save(what, path)
    assert content in path.read_bytes()


@pytest.mark.parametrize(
    ("given", "name", "content"),
    [
        ("a", "a.png", b"PNG"),
        ("a.svg", "a.svg", b"<svg"),
        ("a.svg.png", "a.svg", b"<svg"),  # as Wine's own dialog answers a typed a.svg
        ("a.v2.png", "a.v2.png", b"PNG"),
    ],
)
def test_a_typed_suffix_chooses_the_format(given, name, content, save, tmp_path):
    assert save("diagram", tmp_path / given) == []
    assert [*tmp_path.iterdir()] == [tmp_path / name] and content in (tmp_path / name).read_bytes()


def test_a_file_under_the_typed_name_is_not_replaced_unasked(save, tmp_path):
    (path := tmp_path / "a.svg").write_text("old")
    assert "a.svg already exists" in save("diagram", tmp_path / "a.svg.png", NO)[0]
    assert (path.read_text(), [*tmp_path.iterdir()]) == ("old", [path])
    save("diagram", tmp_path / "a.svg.png", YES)
    assert b"<svg" in path.read_bytes()
