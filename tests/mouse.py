"""Driving the window with the events that a person's mouse would send."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE = 120_000


def drop(widget, place, data):
    """A real drag needs a display, so its events are sent as Qt would send them."""
    for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
        QApplication.sendEvent(
            widget, kind(QPointF(place), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS)
        )


def drop_layer(window, name, wire):
    canvas, palette = window.build.canvas, window.build.layers
    link = canvas.drawing.links[wire]
    drop(
        canvas.viewport(),
        canvas.mapFromScene(link.pos() + link.middle),
        palette.list.mimeData([palette.item(name)]),
    )


def drag(widget, points, keys=NO_KEYS):
    QTest.mousePress(widget, LEFT, keys, points[0])
    for point in points[1:]:
        QTest.mouseMove(widget, point)
    QTest.mouseRelease(widget, LEFT, keys, points[-1])
    QApplication.processEvents()


def on_card(window, name):
    canvas = window.build.canvas
    return canvas.mapFromScene(canvas.drawing.cards[name].pos() + QPointF(145, 27))


def click_card(window, name, keys=NO_KEYS):
    drag(window.build.canvas.viewport(), [on_card(window, name)], keys)


def draw(window, strokes):
    while not has_its_models(window):
        QTest.qWait(5)
    pad = window.build.trying.trials["images"].pad
    for stroke in strokes:
        drag(
            pad,
            [QPoint(*(np.array(point) * pad.height()).astype(int).tolist()) for point in stroke],
        )


def press(parent, text):
    QApplication.processEvents()
    (button,) = [
        each
        for each in parent.findChildren(QPushButton)
        if each.text() == text and each.isVisible()
    ]
    QTest.mouseClick(button, LEFT)


def type_into(line, text):
    line.setFocus()
    line.selectAll()
    QTest.keyClicks(line, text)
    QTest.keyClick(line, Qt.Key.Key_Return)


def pick(choice, text):
    choice.setCurrentText(text)
    assert choice.currentText() == text
    choice.activated.emit(choice.currentIndex())


def train(qtbot, window):
    with qtbot.waitSignal(window.training.finished, timeout=PATIENCE):
        press(window.header, "Train")
    settle(qtbot, window)


def settle(qtbot, window):
    qtbot.waitUntil(
        lambda: has_its_models(window) and not window.workspace.helper.current, timeout=PATIENCE
    )
    qtbot.wait(5)


def has_its_models(window):
    return not any(slot.loading for slot in window.build.trying.slots)
