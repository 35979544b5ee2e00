"""Sets up what is missing, and hands over to Convas or to its tests."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from set_up import linux_packages
from set_up.console import agrees, say
from set_up.environment import Environment, program

ROOT = Path(__file__).resolve().parents[2]


def gpu_packages(system: str, has_nvidia: bool) -> tuple[str, list[str]] | None:
    """Their size in words, and what to ask uv for."""
    if system == "darwin":
        return "about 100 MB", ["torch"]
    if has_nvidia and system == "win32":  # uv picks the build that the driver can run
        return "about 3 GB", ["torch", "--reinstall-package", "torch", "--torch-backend=auto"]
    return ("several GB", ["tensorflow[and-cuda]"]) if has_nvidia else None


def add_gpu_packages(environment: Environment, asks: bool) -> None:
    if not (found := gpu_packages(sys.platform, bool(shutil.which("nvidia-smi")))):
        return
    if asks and not agrees(
        f"Training can use this computer's GPU. Install its packages ({found[0]})?"
    ):
        say("Training on the CPU. Run this with `gpu` to add them later.")
    else:
        environment.install("Installing the GPU packages", *found[1], "-c", environment.pins)


def hand_over(*command: object) -> int:
    arguments = [str(each) for each in command]
    if os.name != "nt":
        os.execv(arguments[0], arguments)
    # Ctrl+C reaches both processes. This one must wait while the other saves its run.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(arguments)


def main(arguments: list[str]) -> int:
    environment, command = Environment(ROOT), arguments[0] if arguments else ""
    if not environment.has(environment.pins):
        is_first = not environment.has_been_set_up
        environment.set_up()
        if is_first and command != "gpu":
            add_gpu_packages(environment, asks=True)
    needs_qt = command in ("", "test") or command.endswith(".convas")
    if (
        sys.platform == "linux"
        and needs_qt
        and not linux_packages.install_for_qt(command == "test")
    ):
        return 1
    if command == "gpu":
        add_gpu_packages(environment, asks=False)
        arguments = ["doctor"]
    if command != "test":
        return hand_over(program(environment.folder, "convas"), *arguments)
    if not environment.has(pins := environment.pins.with_name("requirements-test.txt")):
        environment.add(pins)
    os.chdir(ROOT)
    return hand_over(
        environment.python, "-m", "pytest", "-n", "2", "--dist", "worksteal", *arguments[1:]
    )
