import re

from PySide6.QtGui import (
    QColor,
    QFontDatabase,
    QSyntaxHighlighter,
    QTextBlockFormat,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QTextEdit

from gui.theme import theme

HANGING = 58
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


class CodeView(QTextEdit):
    def __init__(self, name: str, wrap: bool = False, fitted: bool = False) -> None:
        """A fitted view is as tall as its lines."""
        super().__init__()
        self.setReadOnly(True)
        self.setTabChangesFocus(True)
        self.setAccessibleName(name)
        self.setProperty("role", "code")
        if not wrap:
            self.setLineWrapMode(QTextEdit.LineWrapMode.NoWrap)
        if fitted:
            self.document().documentLayout().documentSizeChanged.connect(
                lambda size: self.setFixedHeight(int(size.height()) + 20)
            )
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        fixed.setPixelSize(12)
        self.setFont(fixed)
        self.highlighter = Python(self.document())
        theme.changed.connect(self.highlighter.rehighlight)

    def show_code(self, code: str, marked: list[int] | None = None) -> None:
        if code != self.toPlainText():
            self.setPlainText(code)
            lines, cursor = QTextBlockFormat(), QTextCursor(self.document())
            lines.setBottomMargin(2)
            # What is wrapped hangs in, so that each statement still stands out.
            lines.setLeftMargin(HANGING)
            lines.setTextIndent(-HANGING)
            cursor.select(QTextCursor.SelectionType.Document)
            cursor.mergeBlockFormat(lines)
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
