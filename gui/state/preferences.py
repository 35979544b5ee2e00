from PySide6.QtCore import QSettings

from engine.base.storage import user_folder


def preferences() -> QSettings:
    """The layout, the theme and the recent projects."""
    return QSettings(str(user_folder("settings") / "convas.ini"), QSettings.Format.IniFormat)
