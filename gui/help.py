"""The manual, read offline, and the details that a bug report needs."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from engine.system.installation import versions
from engine.system.processes import log_file
from gui.state.training import TrainingState
from gui.widgets.basics import STRETCH, button, column, label, row
from gui.widgets.code import CodeView
from resources import MANUAL


def show_manual(parent: QWidget) -> QTextBrowser:
    pages = QTextBrowser(openExternalLinks=True)
    pages.setAccessibleName("Manual")
    pages.setSource(QUrl.fromLocalFile(MANUAL / "index.md"))
    _dialog(parent, "Manual").setLayout(
        column(
            row(button("Contents", pages.home), button("Back", pages.backward), STRETCH),
            pages,
            margin=16,
        )
    )
    return pages


def show_details(parent: QWidget, training: TrainingState) -> CodeView:
    lines = [f"{name} {version}" for name, version in versions().items()]
    if probe := training.probe:
        lines += [
            f"devices: {', '.join(each.label for each in probe.devices)}, on {probe.backend}",
            probe.why_no_gpu,
        ]
    log = (
        log_file().read_text(encoding="utf-8", errors="replace")[-20_000:]
        if log_file().exists()
        else ""
    )
    text = CodeView("Log and system details")
    text.show_code("\n".join([*lines, "", log]))
    copy = button(
        "Copy", lambda: QGuiApplication.clipboard().setText(text.toPlainText()), "primary"
    )
    note = label("The log may name your files. Read it before you share it.", "note")
    _dialog(parent, "Log and system details").setLayout(
        column(text, row(note, STRETCH, copy), margin=16)
    )
    return text


def _dialog(parent: QWidget, title: str) -> QDialog:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(820, 640)
    dialog.show()
    return dialog
