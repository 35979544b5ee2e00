"""The menus, and with them every shortcut."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu

from engine.project import edits
from engine.project.templates import template
from gui import help
from gui.canvas.popups import ask_for_layer
from gui.files import Files
from gui.frame import Frame
from gui.header import PAGES
from gui.theme import theme
from gui.widgets.basics import ask_to_open, ask_to_save

Entry = tuple[str, str, Callable[[], object]] | None
"""A title, its shortcuts and what it does. None is a separator."""


def add_menus(window: Frame, files: Files) -> None:
    project, selection, canvas = window.project, window.selection, window.build.canvas

    def use_data(kinds: str | None) -> None:
        if path := ask_to_open(window, "Choose data", kinds):
            files.use_data(str(path))

    def save_diagram() -> None:
        if path := ask_to_save(
            window,
            "Save the diagram",
            project.folder / f"{project.path.stem}.png",
            "PNG (*.png);;SVG (*.svg)",
        ):
            canvas.save_diagram(path)

    def new_window() -> None:
        other = type(window)()
        other.project.start(template("digits"))
        other.show()

    file_menu = _menu(window, "&File", [
        ("&New…", "Ctrl+N", files.choose_template),
        ("New &window", "Ctrl+Shift+N", new_window),
        ("&Open…", "Ctrl+O", files.open),
        None,
        ("&Save", "Ctrl+S", files.save),
        ("Save &as…", "Ctrl+Shift+S", files.save_as),
        None,
        ("Use a &data file…", "Ctrl+Shift+O", partial(use_data, "")),
        ("Use a data &folder…", "", partial(use_data, None)),
        ("&Import a Keras model…", "Ctrl+I", files.import_model),
        ("Save the diagra&m…", "", save_diagram),
        None,
        ("&Close", "Ctrl+W", window.close),
        ("&Quit", "Ctrl+Q", QApplication.closeAllWindows),
    ])  # fmt: skip
    recent = QMenu("&Recent", file_menu)
    file_menu.insertMenu(file_menu.actions()[3], recent)
    recent.aboutToShow.connect(partial(_list_recent, files, recent))

    edit_menu = _menu(
        window,
        "&Edit",
        [("&Undo", "Ctrl+Z", project.undo), ("&Redo", "Ctrl+Shift+Z; Ctrl+Y", project.redo), None],
    )
    on_canvas = _add(edit_menu, [
        ("Add a &layer…", "Ctrl+K", partial(ask_for_layer, canvas, selection.add)),
        ("Cu&t", "Ctrl+X", selection.cut),
        ("&Copy", "Ctrl+C", selection.copy),
        ("&Paste", "Ctrl+V", selection.paste),
        ("&Duplicate", "Ctrl+D", selection.duplicate),
        ("D&elete", "Del; Backspace", selection.delete),
        ("Select &all", "Ctrl+A", selection.select_all),
        ("Re&name", "F2", window.build.inspector.start_renaming),
        ("&Switch on or off", "Ctrl+E", selection.switch),
        ("Move up", "Alt+Up", partial(selection.shift, -1)),
        ("Move down", "Alt+Down", partial(selection.shift, 1)),
    ])  # fmt: skip
    for action in on_canvas:  # elsewhere these keys belong to text fields and lists
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    canvas.addActions(on_canvas)

    view_menu = _menu(window, "&View", [
        *(
            (f"&{name}", f"Ctrl+{number}", partial(window.go_to, name))
            for number, name in enumerate(PAGES, 1)
        ),
        None,
        ("Zoom &in", "Ctrl++; Ctrl+=", partial(canvas.zoom, 1.2)),
        ("Zoom &out", "Ctrl+-", partial(canvas.zoom, 1 / 1.2)),
        ("&Fit", "Ctrl+0", canvas.fit),
        ("&Tidy the layout", "Ctrl+T", partial(project.edit, edits.tidy)),
        None,
    ])  # fmt: skip
    themes = QActionGroup(window)
    for choice in ("system", "light", "dark"):
        (action,) = _add(
            view_menu,
            [(f"{choice.capitalize()} theme", "", partial(_choose_theme, window, choice))],
        )
        action.setCheckable(True)
        action.setChecked(theme.choice == choice)
        themes.addAction(action)

    _menu(window, "&Train", [
        ("&Train, or stop and keep", "F5; Ctrl+R", window.header.train_or_stop),
        ("&Pause or resume", "F6", window.training.pause),
        ("&Find a learning rate", "", window.build.training_panel.find_rate),
    ])  # fmt: skip
    _menu(window, "&Help", [
        ("&Manual", "F1", partial(help.show_manual, window)),
        ("&Log and system details", "", partial(help.show_details, window, window.training)),
    ])  # fmt: skip


def _menu(window: Frame, title: str, entries: list[Entry]) -> QMenu:
    menu = QMenu(title, window)
    window.menuBar().addMenu(menu)
    _add(menu, entries)
    return menu


def _add(menu: QMenu, entries: list[Entry]) -> list[QAction]:
    actions = []
    for entry in entries:
        if entry is None:
            menu.addSeparator()
            continue
        action = QAction(entry[0], menu)
        action.setShortcuts(QKeySequence.listFromString(entry[1]))
        action.triggered.connect(lambda _=False, act=entry[2]: act())
        menu.addAction(action)
        actions.append(action)
    return actions


def _list_recent(files: Files, menu: QMenu) -> None:
    menu.clear()
    for path in files.recent()[:30]:
        _add(
            menu,
            [
                (
                    f"{path.stem} ({path.parent.name[:16]})".replace("&", "&&"),
                    "",
                    partial(files.open, path),
                )
            ],
        )
    if menu.isEmpty():
        menu.addAction("No projects yet").setEnabled(False)


def _choose_theme(window: Frame, choice: str) -> None:
    window.preferences.setValue("theme", choice)
    theme.choose(choice)
