"""What opens over the canvas: a search for a layer, and the menu of a card."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QGraphicsView, QMenu

from engine.project.document import OUTPUT
from gui.canvas.palette import Palette
from gui.state.selection import Selection

SEARCH_WIDTH, SEARCH_HEIGHT, MOST_TARGETS = 230, 320, 40


def ask_for_layer(
    view: QGraphicsView,
    chosen: Callable[[str], object],
    place: QPointF | None = None,
    typed: str = "",
) -> None:
    popup = Palette()
    popup.setParent(view, Qt.WindowType.Popup)
    popup.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    popup.setProperty("role", "popup")
    popup.picked.connect(lambda name: (popup.close(), chosen(name)))
    popup.list.itemClicked.connect(popup.list.itemActivated)
    centred = view.viewport().rect().center() - QPoint(SEARCH_WIDTH // 2, SEARCH_HEIGHT // 2)
    corner = view.mapFromScene(place) if place else centred
    corner.setY(min(corner.y(), view.height() - SEARCH_HEIGHT))
    popup.move(view.viewport().mapToGlobal(corner))
    popup.resize(SEARCH_WIDTH, SEARCH_HEIGHT)
    popup.search.setText(typed)
    popup.show()
    popup.search.setFocus()


def card_menu(view: QGraphicsView, selection: Selection) -> QMenu:
    """The view's own actions, and for the keyboard what the mouse does by dragging a wire."""
    menu, project = QMenu(view), selection.project
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.addActions(view.actions())
    if selection.ids and (source := selection.ids[0]) != OUTPUT:
        menu.addSeparator()
        branch = partial(selection.branch, source=source)
        menu.addAction("Start a branch here…", partial(ask_for_layer, view, branch))
        targets, above = menu.addMenu("Lead a wire into"), project.document.upstream(source)
        for node in [each for each in project.document.nodes if each.id not in above][
            :MOST_TARGETS
        ]:
            title = project.graph.label(node.id).replace("&", "&&")
            targets.addAction(title, partial(selection.connect_to, source, node.id))
    return menu
