"""Making and repairing `.venv`, with uv."""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from set_up import linux_packages
from set_up.computer import PYTHONS, Computer, obstacles, output, suits, this_computer
from set_up.console import agrees, run, say

UV = "uv==0.14.0"


def program(environment: Path, name: str) -> Path:
    return environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")


class Environment:
    def __init__(self, root: Path) -> None:
        self.root, self.folder = root, root / ".venv"
        self.python = program(self.folder, "python")
        self.pins = root / "packaging" / "requirements.txt"

    @property
    def has_been_set_up(self) -> bool:
        return self._stamp(self.pins).exists()

    def has(self, pins: Path) -> bool:
        stamp = self._stamp(pins)
        # On Windows, python.exe stays even if the Python behind it has been removed.
        starts = os.name != "nt" or output(str(self.python), "-c", "print(1)")
        parts = (self.python, program(self.folder, "convas"), self.folder / "pyvenv.cfg")
        whole = all(each.exists() for each in parts) and starts
        return bool(whole) and stamp.exists() and stamp.read_text() == self._digest(pins)

    def set_up(self) -> None:
        """One that was finished before is brought up to date, and keeps its GPU packages."""
        computer = this_computer(self.root)
        sound = (
            self.has_been_set_up
            and (self.folder / "pyvenv.cfg").exists()
            and suits(self.python, computer)
        )
        if found := [*obstacles(computer._replace(free_gb=float("inf")) if sound else computer)]:
            sys.exit("\n".join(found))
        if not sound:
            python = self._supported_python(computer)
            shutil.rmtree(self.folder, ignore_errors=True)
            self._uv(
                "Making the environment",
                "venv",
                "--seed",
                "--clear",
                "--python",
                python,
                self.folder,
            )
        self.install("Installing Convas, once", "--no-deps", "-r", self.pins, "-e", self.root)
        self._compile_what_is_used()
        self._mark(self.pins)

    def add(self, pins: Path) -> None:
        self.install(f"Installing what {pins.name} lists", "--no-deps", "-r", pins)
        self._mark(pins)

    def install(self, doing: str, *arguments: object) -> None:
        self._uv(doing, "pip", "install", "--python", self.python, *arguments)

    def _compile_what_is_used(self) -> None:
        """Importing writes the bytecode, and shows that it all loads. Most files are never used."""
        modules = "engine.training.conversion, engine.worker.server, pandas, sklearn.linear_model"
        check = [self.python, "-c", f"import {modules}"]
        run("Checking it", *check, PYTHONDONTWRITEBYTECODE="", CONVAS_BACKEND="tensorflow")

    def _supported_python(self, computer: Computer) -> str:
        if suits(sys.executable, computer):
            return sys.executable
        machine = {"arm64": "aarch64"}.get(computer.processor, computer.processor)
        system = {"win32": "windows", "darwin": "macos"}.get(computer.system, "linux")
        wanted = [f"cpython-{version}-{system}-{machine}" for version in PYTHONS]

        def find(request: str) -> str:
            found = output(
                str(self._uv_program()), "python", "find", "--system", "--no-project", request
            )
            return found if found and suits(found, computer) else ""

        if found := next(filter(None, map(find, wanted)), ""):
            say(f"Convas does not run on this Python, so it uses {found}.")
            return found
        needs = f"Convas needs a 64-bit Python from {min(PYTHONS)} to {max(PYTHONS)}, made for this processor."
        if agrees(f"{needs} Download {PYTHONS[0]} for it (about 30 MB)?"):
            self._uv(
                "Downloading Python", "python", "install", "--no-bin", "--no-registry", wanted[0]
            )
            found = find(wanted[0])
        return found or sys.exit(f"{needs} Install one, and run this again.")

    def _uv(self, doing: str, *arguments: object) -> None:
        """With pip's index and the system's certificates, which a school's network may need."""
        uv, settings = self._uv_program(), {"UV_NATIVE_TLS": "1"}
        pip = [str(program(uv.parents[1], "python")), "-m", "pip"]
        index = os.environ.get("PIP_INDEX_URL") or output(*pip, "config", "get", "global.index-url")
        if index and "UV_DEFAULT_INDEX" not in os.environ:
            settings["UV_DEFAULT_INDEX"] = index
        run(doing, uv, *arguments, **settings)

    def _uv_program(self) -> Path:
        folder = self.root / ".uv"
        uv = program(folder, "uv")
        if not output(str(uv), "--version"):
            if sys.platform == "linux" and not find_spec("ensurepip"):
                debian = f"python3.{sys.version_info[1]}-venv"
                linux_packages.install([(debian, "python3-pip", "python-pip")])
            run("Preparing", sys.executable, "-m", "venv", "--clear", folder)
            run("Getting the installer", program(folder, "python"), "-m", "pip", "install", UV)
        return uv

    def _stamp(self, pins: Path) -> Path:
        return self.folder / f"{pins.stem}.installed"

    def _digest(self, pins: Path) -> str:
        return hashlib.sha256(pins.read_bytes() + os.fsencode(self.root)).hexdigest()

    def _mark(self, pins: Path) -> None:
        self._stamp(pins).write_text(self._digest(pins))
