"""Whether Convas can work on this computer, found out before anything is installed."""

from __future__ import annotations

import ctypes
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PYTHONS = ("3.13", "3.12", "3.14", "3.11")
"""Those for which all pinned packages exist, the best tried first."""
OLDEST = {
    "win32 x86_64": (10,),
    "darwin arm64": (14,),
    "linux x86_64": (2, 34),
    "linux arm64": (2, 39),
}
"""Of Windows, macOS and glibc."""
NEEDED_GB = 4
LONGEST_WINDOWS_FOLDER = 39
"""TensorFlow's longest path takes the rest of the 260 characters that Windows allows."""
_DESCRIBE = """
import platform, sys, sysconfig
usual = sys.maxsize > 2**32 and not sysconfig.get_config_var("Py_GIL_DISABLED")
print(platform.python_implementation(), "%d.%d" % sys.version_info[:2], platform.machine(), usual)
"""


class Computer(NamedTuple):
    system: str
    processor: str
    version: tuple[int, ...]
    folder: str
    free_gb: float
    has_avx: bool = True
    has_long_paths: bool = True
    has_cpp_runtime: bool = True


def this_computer(folder: Path) -> Computer:
    free = shutil.disk_usage(folder).free / 1e9
    machine = platform.machine().lower()
    processor = {"amd64": "x86_64", "aarch64": "arm64"}.get(machine, machine)
    if sys.platform == "win32":
        import winreg

        try:
            key = winreg.OpenKey(
                winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem"
            )
            long_paths = bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
        except OSError:
            long_paths = False
        windows = sys.getwindowsversion()
        # Before this build, Windows cannot be asked about AVX.
        avx = windows.build < 19041 or bool(ctypes.windll.kernel32.IsProcessorFeaturePresent(39))
        runtime = has_library("msvcp140.dll") and has_library("msvcp140_1.dll")
        return Computer(
            "win32", processor, (windows.major,), str(folder), free, avx, long_paths, runtime
        )
    if sys.platform == "darwin":
        # A Python made for Intel Macs sees neither the real processor nor the real version.
        processor = "arm64" if output("sysctl", "-n", "hw.optional.arm64") == "1" else processor
        version = output("sw_vers", "-productVersion", SYSTEM_VERSION_COMPAT="0")
        return Computer("darwin", processor, _numbers(version), str(folder), free)
    flags, (library, version) = Path("/proc/cpuinfo"), platform.libc_ver()
    avx = processor != "x86_64" or not flags.exists() or " avx" in flags.read_text()
    glibc = _numbers(version if library == "glibc" else "")
    return Computer(sys.platform, processor, glibc, str(folder), free, avx)


def obstacles(computer: Computer) -> Iterator[str]:
    """Each with its cure, if there is one."""
    name = {"win32": "Windows", "darwin": "macOS", "linux": "Linux with glibc"}.get(computer.system)
    oldest = OLDEST.get(f"{computer.system} {computer.processor}")
    if not oldest:
        yield (
            f"Convas cannot run on {name or computer.system} with an {computer.processor} processor, "
            "since TensorFlow is not made for that. It needs Windows on Intel or AMD, a Mac with "
            "Apple silicon, or Linux."
        )
        return
    if computer.version < oldest:
        yield f"Convas needs {name} {'.'.join(map(str, oldest))} or newer. Update the system."
    if not computer.has_avx:
        yield "TensorFlow needs a processor with AVX, which this one lacks or its virtual machine hides."
    if computer.free_gb < NEEDED_GB:
        yield f"The set-up needs {NEEDED_GB} GB of disk, and {computer.free_gb:.1f} GB are free."
    if not computer.has_long_paths and len(computer.folder) > LONGEST_WINDOWS_FOLDER:
        yield (
            f"The path {computer.folder} is too long for TensorFlow's files. Move the folder to a "
            r"short one, such as C:\convas, or turn on long paths in Windows's settings."
        )
    if not computer.has_cpp_runtime:
        yield (
            "TensorFlow needs Microsoft's Visual C++ runtime. Install it with: "
            "winget install Microsoft.VCRedist.2015+.x64"
        )


def suits(python: str | Path, computer: Computer) -> bool:
    """Whether it starts, has a supported version, and is made for this processor."""
    kind, version, machine, usual = (output(str(python), "-c", _DESCRIBE).split() + [""] * 4)[:4]
    native = computer.system != "darwin" or machine == computer.processor
    return kind == "CPython" and version in PYTHONS and usual == "True" and native


def has_library(name: str) -> bool:
    try:
        return bool(ctypes.CDLL(name))
    except OSError:
        return False


def output(*command: str, **environment: str) -> str:
    try:
        done = subprocess.run(
            command,
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
    except OSError:
        return ""
    return done.stdout.strip()


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(each) for each in version.split(".") if each.isdecimal())
