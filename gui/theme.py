"""Colours and type, light and dark, for widgets, canvas and plots alike."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from engine.layers import Family
from resources import RESOURCES


@dataclass(frozen=True)
class Colours:
    panel: str
    canvas: str
    card: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_wash: str
    second: str
    good: str
    good_wash: str
    warning: str
    warning_wash: str
    error: str
    error_wash: str
    track: str
    pad: str


LIGHT = Colours(
    panel="#ffffff", canvas="#f5f7fa", card="#ffffff", border="#dde2e9", text="#1c2430",
    muted="#5a6678", faint="#a3adbb", accent="#2f6fdf", accent_wash="#e8effd", second="#d9822b",
    good="#17805c", good_wash="#e7f5ef", warning="#9a6100", warning_wash="#fdf3de",
    error="#c3362f", error_wash="#fdeceb", track="#edf0f5", pad="#151b2d",
)  # fmt: skip
DARK = Colours(
    panel="#1b202b", canvas="#141821", card="#252c3a", border="#343d4f", text="#e6eaf1",
    muted="#9ba7ba", faint="#5d6980", accent="#5b93f5", accent_wash="#233452", second="#eda04f",
    good="#4fcba0", good_wash="#1b3530", warning="#f0b95a", warning_wash="#3b311c",
    error="#f58b84", error_wash="#42252a", track="#2b3343", pad="#0c101b",
)  # fmt: skip
FAMILY_COLOURS = {
    Family.CONVOLUTION: "#2f6fdf",
    Family.POOLING: "#1f9e74",
    Family.DENSE: "#d9822b",
    Family.REGULARISE: "#8a63d2",
    Family.ACTIVATION: "#cc5a93",
    Family.SHAPE: "#7d8898",
    Family.PRETRAINED: "#1c9bb8",
}
SERIES_COLOURS = ("#2f7fdf", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
"""After Okabe and Ito, whose colours stay apart for colour-blind eyes."""


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colours = LIGHT
        self.choice = "system"

    def install(self, app: QApplication) -> None:
        for file in (RESOURCES / "fonts").glob("*.otf"):
            QFontDatabase.addApplicationFont(str(file))
        app.setStyle("Fusion")
        app.setFont(font())
        app.styleHints().colorSchemeChanged.connect(lambda: self.choose(self.choice))
        self.choose(self.choice)

    def choose(self, choice: str) -> None:
        """`system`, `light` or `dark`."""
        dark_system = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.choice = choice
        self.colours = c = (
            DARK if choice == "dark" or (choice == "system" and dark_system) else LIGHT
        )
        palette, role = QPalette(QColor(c.card), QColor(c.panel)), QPalette.ColorRole
        for colour, roles in (
            (c.text, [role.WindowText, role.Text, role.ButtonText, role.HighlightedText]),
            (c.panel, [role.Base]),
            (c.accent_wash, [role.Highlight]),
            (c.accent, [role.Link, role.Accent]),
            (c.muted, [role.PlaceholderText]),
        ):
            for each in roles:
                palette.setColor(each, QColor(colour))
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.setPalette(palette)
        sheet = Template((RESOURCES / "style.qss").read_text(encoding="utf-8"))
        app.setStyleSheet(sheet.substitute(asdict(c), icons=(RESOURCES / "icons").as_posix()))
        self.changed.emit()


def font(size: int = 13, strong: bool = False) -> QFont:
    made = QFont("Inter")
    made.setPixelSize(size)
    made.setWeight(QFont.Weight.DemiBold if strong else QFont.Weight.Normal)
    return made


theme = Theme()
