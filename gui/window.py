"""The main window: a frame, with its menus and its files."""

from PySide6.QtGui import QCloseEvent

from gui.files import Files
from gui.frame import Frame
from gui.importing import ScalingFollower
from gui.menus import add_menus


class Window(Frame):
    open_windows: list["Window"] = []

    def __init__(self) -> None:
        super().__init__()
        self.files = Files(self)
        self.scaling = ScalingFollower(self)
        self.data_chosen.connect(self.files.use_data)
        self.dropped.connect(self.files.take)
        add_menus(self, self.files)
        Window.open_windows.append(self)

    def closeEvent(self, event: QCloseEvent) -> None:
        super().closeEvent(event)
        if self in Window.open_windows:
            Window.open_windows.remove(self)
