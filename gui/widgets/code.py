import re

from PySide6.QtGui import QColor, QFontDatabase, QSyntaxHighlighter, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from gui.theme import theme

_TOKENS = {
    "second": r"\b\d[\d.]*(e-?\d+)?\b",
    "accent": r"\b(import|from|True|False|None|if|else)\b",
    "good": r"\"[^\"]*\"|'[^']*'",
    "muted": r"  # .*",
}


class Python(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        for colour, pattern in _TOKENS.items():
            for found in re.finditer(pattern, text):
                self.setFormat(found.start(), len(found[0]), QColor(getattr(theme.colours, colour)))


class CodeView(QPlainTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setReadOnly(True)
        self.setTabChangesFocus(True)
        self.setAccessibleName(name)
        self.setProperty("role", "code")
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        fixed.setPixelSize(12)
        self.setFont(fixed)
        self.highlighter = Python(self.document())
        theme.changed.connect(self.highlighter.rehighlight)

    def show_code(self, code: str, marked: list[int] | None = None) -> None:
        if code != self.toPlainText():
            self.setPlainText(code)
        selections = []
        for line in marked or []:
            selection = QTextEdit.ExtraSelection()
            selection.format.setBackground(QColor(theme.colours.accent_wash))
            selection.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            selection.cursor = QTextCursor(self.document().findBlockByNumber(line))
            selections.append(selection)
        self.setExtraSelections(selections)
        if selections:
            self.setTextCursor(selections[0].cursor)
