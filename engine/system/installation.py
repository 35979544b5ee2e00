"""What this computer has, and why a GPU is not in use. Nothing here imports Keras."""

import hashlib
import platform
import shutil
import subprocess
import sys
from functools import cache
from importlib import metadata
from importlib.util import find_spec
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
    try:
        lines = subprocess.run(
            query, capture_output=True, text=True, timeout=10, check=True
        ).stdout.splitlines()
    except (OSError, subprocess.SubprocessError):
        return []
    cards = [line.rpartition(", ") for line in lines]
    return [
        Device(id=f"gpu:{i}", name=name, memory=int(mib) << 20 if mib.isdecimal() else None)
        for i, (name, _, mib) in enumerate(cards)
    ]


def why_no_gpu(backend: str) -> str:
    """For when the backend lists none."""
    pip = f'"{sys.executable}" -m pip install'
    if sys.platform == "darwin":
        if platform.machine() != "arm64":
            return "This Mac has no GPU that Keras can use."
        return f"On a Mac, Keras reaches the GPU through PyTorch. Run: {pip} torch"
    if not nvidia_gpus():
        if shutil.which("nvidia-smi"):
            return "The NVIDIA driver does not answer. Run nvidia-smi to see why; a restart often cures it."
        return (
            "No NVIDIA driver is installed. If this computer has an NVIDIA GPU, install its driver."
        )
    if sys.platform == "win32" or backend == "torch":
        return "This needs PyTorch's CUDA build. Install it as pytorch.org says, with: " + pip
    if not find_spec("nvidia"):
        package = f"tensorflow[and-cuda]=={metadata.version('tensorflow')}"
        return f'TensorFlow lacks its CUDA libraries. Run: {pip} "{package}"'
    folder = metadata.distribution("tensorflow").locate_file("tensorflow")
    return (
        "TensorFlow cannot load CUDA. Update the NVIDIA driver, and check CUDA_VISIBLE_DEVICES. "
        f'If it still fails, show it the libraries: cd "{folder}" && ln -sf ../nvidia/*/lib/*.so* .'
    )
