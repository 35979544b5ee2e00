"""The system packages that Qt and the tests need on Linux."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys

from set_up.computer import has_library
from set_up.console import agrees, say

MANAGERS = {
    "apt-get": "apt-get update && apt-get install -y",
    "dnf": "dnf install -y",
    "pacman": "pacman -S --needed --noconfirm",
}
# What Qt loads or the tests run, and its package for each of the managers above.
LIBRARIES = {
    "libEGL.so.1": ("libegl1", "mesa-libEGL", "libglvnd"),
    "libGL.so.1": ("libgl1", "mesa-libGL", "libglvnd"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
}
TEST_PROGRAMS = {
    "Xvfb": ("xvfb", "xorg-x11-server-Xvfb", "xorg-server-xvfb"),
    "xdotool": ("xdotool", "xdotool", "xdotool"),
}


def install(missing: list[tuple[str, str, str]]) -> bool:
    """At once as root, otherwise after asking. Says what to run if it may not."""
    if not missing:
        return True
    for index, (manager, install) in enumerate(MANAGERS.items()):
        if shutil.which(manager):
            line = f"{install} {' '.join(sorted({names[index] for names in missing}))}"
            if os.geteuid() == 0:
                return not subprocess.call(["sh", "-c", line], stdout=sys.stderr)
            say(
                f"Some system packages are missing. This installs them:\n\n    sudo sh -c '{line}'\n"
            )
            return agrees("Run it now?") and not subprocess.call(["sudo", "sh", "-c", line])
    say(f"Install the packages that Debian calls {', '.join(names[0] for names in missing)}.")
    return False


def install_for_qt(testing: bool) -> bool:
    if not install([names for file, names in LIBRARIES.items() if not has_library(file)]):
        return False
    # Without these, the one test that needs a real display is skipped.
    install([names for tool, names in TEST_PROGRAMS.items() if testing and not shutil.which(tool)])
    return True
