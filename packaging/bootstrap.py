"""Sets Convas up on a machine that has only Python, then opens it or runs its tests.

    python3 packaging/bootstrap.py             opens the app
    python3 packaging/bootstrap.py test        runs the tests
    python3 packaging/bootstrap.py COMMAND …   runs a command, such as `doctor`

Everything goes into `.venv` in this checkout, except for Qt's system libraries on Linux.
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PINS = ROOT / "packaging" / "requirements.txt"
# Without compiled bytecode, Keras takes three times as long to load.
PIP = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--compile"]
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


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def agrees(question: str) -> bool:
    return sys.stdin.isatty() and input(f"{question} [Y/n] ").strip().lower() in ("", "y", "yes")


def run(*command: object) -> None:
    if subprocess.call([str(each) for each in command], stdout=sys.stderr):
        sys.exit("The set-up failed at the step above. Running this again takes it up from there.")


def has_library(name: str) -> bool:
    try:
        return bool(ctypes.CDLL(name))
    except OSError:
        return False


def install_system_packages(missing: list[tuple[str, str, str]]) -> bool:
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


def install(pins: Path) -> bool:
    """Whether there was anything to do."""
    wanted = hashlib.sha256(pins.read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"{pins.stem}.installed"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return False
    say(f"Installing what {pins.name} lists. This takes a few minutes, once.")
    if not PYTHON.exists() or not PYTHON.with_stem("pip").exists():
        if sys.platform == "linux" and not find_spec("ensurepip"):
            debian = f"python3.{sys.version_info[1]}-venv"
            install_system_packages([(debian, "python3-pip", "python-pip")])
        run(sys.executable, "-m", "venv", "--clear", ENVIRONMENT)
    run(*PIP, "--no-deps", "-r", pins, "-e", ROOT)
    run(PYTHON, "-m", "compileall", "-q", ROOT / "engine", ROOT / "gui")
    stamp.write_text(wanted)
    return True


def offer_gpu_packages() -> None:
    if sys.platform != "linux" or not shutil.which("nvidia-smi"):
        return
    if agrees("There is an NVIDIA driver. Install the GPU packages too (several GB)?"):
        run(*PIP, "-e", f"{ROOT}[cuda]", "-c", PINS)
    else:
        say("Training on the CPU. The command `doctor` says how to add the GPU later.")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Convas needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    testing = arguments[:1] == ["test"]
    needs_qt = testing or not arguments or arguments[0].endswith(".convas")
    if sys.platform == "linux" and needs_qt:
        if not install_system_packages(
            [names for file, names in LIBRARIES.items() if not has_library(file)]
        ):
            return 1
        # Without these, the one test that needs a real display is skipped.
        install_system_packages(
            [names for tool, names in TEST_PROGRAMS.items() if testing and not shutil.which(tool)]
        )
    if install(PINS):
        offer_gpu_packages()
    if testing:
        install(PINS.with_stem("requirements-test"))
        return subprocess.call(
            [PYTHON, "-m", "pytest", "-n", "2", "--dist", "worksteal", *arguments[1:]], cwd=ROOT
        )
    convas = str(PYTHON.with_stem("convas"))
    if os.name != "nt":
        os.execv(convas, [convas, *arguments])
    return subprocess.call([convas, *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
