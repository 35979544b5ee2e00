"""What this computer has. Nothing here imports Keras."""

import hashlib
import platform
import shutil
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path

from engine.system.devices import Device

_PACKAGES = (
    "convas",
    "keras",
    "tensorflow",
    "torch",
    "tf2onnx",
    "onnx",
    "onnxruntime",
    "numpy",
    "PySide6-Essentials",
)


def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "system": platform.platform()}
    installed = {name: next(iter(metadata.distributions(name=name)), None) for name in _PACKAGES}
    return found | {name: each.version for name, each in installed.items() if each}


@cache
def source_digest() -> str:
    """Names the engine's code and Keras's version, which a cluster's workers must share."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    code = "".join(path.read_text(encoding="utf-8") for path in sources).encode()
    return f"Convas {hashlib.sha256(code).hexdigest()[:8]} on Keras {metadata.version('keras')}"


@cache
def cpu_has_bfloat16() -> bool:
    flags = Path("/proc/cpuinfo")
    return flags.exists() and "avx512_bf16" in flags.read_text()


@cache
def nvidia_gpus() -> list[Device]:
    """As the driver lists them, whether or not a backend can use them."""
    if not (tool := shutil.which("nvidia-smi")):
        return []
    query = [tool, "--query-gpu=name,memory.total", "--format=csv,noheader,nounits"]
    unseen = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # Windows would open a console for it
    try:
        lines = subprocess.check_output(
            query, text=True, timeout=10, creationflags=unseen
        ).splitlines()
    except (OSError, subprocess.SubprocessError):
        return []
    cards = [line.rpartition(", ") for line in lines]
    return [
        Device(id=f"gpu:{i}", name=name, memory=int(mib) << 20 if mib.isdecimal() else None)
        for i, (name, _, mib) in enumerate(cards)
    ]
