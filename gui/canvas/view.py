"""The canvas: it turns mouse, keys and drops into gestures and edits."""

from pathlib import Path

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QGuiApplication,
    QKeyEvent,
    QMouseEvent,
    QPainter,
)

from engine.onnx_tools.runner import Feed
from gui.canvas import gestures
from gui.canvas.faces import faces
from gui.canvas.gestures import Stage
from gui.canvas.palette import LAYER_MIME
from gui.canvas.popups import ask_for_layer, card_menu
from gui.canvas.scene import Scene
from gui.state.selection import Selection
from gui.state.training import TrainingState
from gui.theme import font, theme
from gui.widgets.pictures import save_picture

Key, Modifiers = Qt.Key, Qt.KeyboardModifier


class Canvas(Stage):
    opened = Signal(str)
    """A card was double-clicked, or its feature maps were clicked."""

    def __init__(self, selection: Selection, training: TrainingState) -> None:
        super().__init__()
        self.selection, self.project, self.training = selection, selection.project, training
        self.drawing = Scene(self)
        self.gesture: gestures.Gesture | None = None
        self.hovered: str | None = None
        self.setScene(self.drawing)
        self.setAccessibleName("Canvas")
        self.setAcceptDrops(True)
        self.setMouseTracking(True)
        self.setMinimumWidth(300)
        self.project.changed.connect(self.redraw)
        self.project.replaced.connect(self._follow_project)
        training.changed.connect(self.redraw)
        selection.changed.connect(self._follow_selection)

    def redraw(self) -> None:
        self._end_gesture()
        trained = {node.id: node.layer for node in self.training.document.nodes}
        same = {
            node.id
            for node in self.project.document.nodes
            if self.training.health and trained.get(node.id) == node.layer
        }
        health = [each for each in self.training.health if each.node in same]
        self.drawing.show_graph(
            self.project.graph, faces(self.project.graph, self.project.problems, health)
        )
        self.fit_width()
        self._light()

    def show_maps(self, maps: Feed) -> None:
        self.drawing.show_maps(maps, self.in_view().adjusted(0, -400, 0, 400))

    def save_diagram(self, path: Path) -> None:
        self.drawing.light([], None, None)
        extent = self.sceneRect()
        save_picture(
            path,
            extent.size().toSize(),
            theme.colours.panel,
            lambda painter, area: self.drawing.render(painter, area, extent),
        )
        self._light()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._end_gesture()
        self.setFocus()
        place, selection = self.mapToScene(event.position().toPoint()), self.selection
        name, part = self.drawing.card_at(place)
        adds = bool(event.modifiers() & (Modifiers.ControlModifier | Modifiers.ShiftModifier))
        if event.button() == Qt.MouseButton.MiddleButton:
            self.gesture = gestures.Pan(self, place)
        elif event.button() != Qt.MouseButton.LeftButton:
            return
        elif name is None:
            selection.select(selection.ids if adds else [], self.drawing.wire_at(place))
            self.gesture = gestures.SelectArea(self, place)
        elif part == "port":
            self.gesture = gestures.DrawWire(self, place, name)
        elif adds:
            selection.select({*selection.ids} ^ {name})
        elif part == "body":
            selection.select(selection.ids if name in selection.ids else [name])
            self.gesture = gestures.MoveCards(self, place)
        else:
            selection.select([name])
            selection.apply_fix() if part == "fix" else self.opened.emit(name)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = self.mapToScene(event.position().toPoint())
        if self.gesture:
            self.gesture.move(place)
            if not isinstance(self.gesture, gestures.Pan) and not self.viewport().rect().contains(
                event.position().toPoint()
            ):
                self.ensureVisible(QRectF(place, place), 1, 1)
            self.viewport().update()
            return
        super().mouseMoveEvent(event)  # which notes the place to zoom around
        self.hovered, part = self.drawing.card_at(place)
        shapes = {
            "port": Qt.CursorShape.CrossCursor,
            "fix": Qt.CursorShape.PointingHandCursor,
            "maps": Qt.CursorShape.PointingHandCursor,
        }
        self.viewport().setCursor(shapes.get(part or "", Qt.CursorShape.ArrowCursor))
        self._light()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if gesture := self._end_gesture():
            gesture.finish(self.mapToScene(event.position().toPoint()), event.modifiers())
            self._light()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        place = self.mapToScene(event.position().toPoint())
        name, part = self.drawing.card_at(place)
        if name is None:
            wire = self.drawing.nearest_wire(place)
            ask_for_layer(self, lambda chosen: self.selection.add(chosen, wire), place)
        elif part == "body":
            self.opened.emit(name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        by = {Key.Key_Up: -1, Key.Key_Down: 1}.get(Key(event.key()))
        if by:
            self.selection.step(by, extend=bool(event.modifiers() & Modifiers.ShiftModifier))
        elif event.key() in (Key.Key_Return, Key.Key_Enter):
            self.selection.apply_fix()
        elif event.key() == Key.Key_Escape:
            self._end_gesture()
            self.selection.select([])
        elif event.text().isalpha() and not event.modifiers() & (
            Modifiers.ControlModifier | Modifiers.AltModifier
        ):
            ask_for_layer(self, self.selection.add, typed=event.text())
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        name, _ = self.drawing.card_at(self.mapToScene(event.pos()))
        if (
            name
            and name not in self.selection.ids
            and event.reason() == QContextMenuEvent.Reason.Mouse
        ):
            self.selection.select([name])
        card_menu(self, self.selection).popup(event.globalPos())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(LAYER_MIME))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        place = self.mapToScene(event.position().toPoint())
        self.drawing.light([], None, self.drawing.nearest_wire(place))
        self.ensureVisible(QRectF(place, place), 0, 20)
        event.accept()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._light()

    def dropEvent(self, event: QDropEvent) -> None:
        wire = self.drawing.nearest_wire(self.mapToScene(event.position().toPoint()))
        self.selection.add(bytes(event.mimeData().data(LAYER_MIME).data()).decode(), wire)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.setFocus()

    def drawForeground(self, painter: QPainter, area: QRectF | QRect) -> None:
        if self.gesture and self.gesture.hint:
            painter.resetTransform()
            strip = self.viewport().rect().adjusted(0, self.viewport().height() - 44, 0, 0)
            painter.fillRect(strip, QColor(theme.colours.accent_wash))
            painter.setFont(font(12))
            painter.setPen(QColor(theme.colours.text))
            painter.drawText(
                strip.adjusted(12, 0, -12, 0),
                Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap,
                self.gesture.hint,
            )

    def _end_gesture(self) -> gestures.Gesture | None:
        gesture, self.gesture = self.gesture, None
        if gesture:
            gesture.tidy_up()
            self.viewport().update()
        return gesture

    def _follow_project(self) -> None:
        if not self.project.past:  # another project, not this one under a new name
            self.look_at_start()

    def _light(self) -> None:
        self.drawing.light(set(self.selection.ids), self.hovered, self.selection.wire)

    def _follow_selection(self) -> None:
        self._light()
        cards = [
            self.drawing.cards[name] for name in self.selection.ids if name in self.drawing.cards
        ]
        if len(cards) == 1 and not QGuiApplication.mouseButtons().value:
            self.ensureVisible(cards[0].body(), 10, 30)
        self.setAccessibleDescription(
            ". ".join(f"{c.face.title}, {c.face.detail}. {c.face.trouble}" for c in cards[:3])
        )
