"""Why a GPU is not in use, and a cure that works for the way that Convas was installed."""

import platform
import shutil
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from engine.system.installation import nvidia_gpus

CHECKOUT = Path(__file__).parents[2]


def why_no_gpu(backend: str) -> str:
    """For when the backend lists none."""
    if sys.platform == "darwin":
        if platform.machine() != "arm64":
            return "This Mac has no GPU that Keras can use."
        if backend == "torch":
            return "PyTorch finds no Metal device. A virtual machine has none."
        if find_spec("torch"):
            return "CONVAS_BACKEND chooses TensorFlow, which uses no GPU on a Mac. Unset it."
        return f"On a Mac, Keras reaches the GPU through PyTorch. {_install('torch')}"
    if not nvidia_gpus():
        if shutil.which("nvidia-smi"):
            return "The NVIDIA driver does not answer. Run nvidia-smi to see why; a restart often cures it."
        return (
            "No NVIDIA driver is installed. If this computer has an NVIDIA GPU, install its driver."
        )
    if sys.platform == "win32" and backend != "torch" and find_spec("torch"):
        return "CONVAS_BACKEND chooses TensorFlow, which uses no GPU on Windows. Unset it."
    if sys.platform == "win32" or backend == "torch":
        cure = _install(
            "torch --reinstall-package torch --torch-backend=auto", sys.platform == "win32"
        )
        return f"This needs a build of PyTorch that suits the NVIDIA driver. {cure}"
    if getattr(sys, "frozen", False) or not find_spec("nvidia"):
        package = f'"tensorflow[and-cuda]=={metadata.version("tensorflow")}"'
        return f"TensorFlow lacks its CUDA libraries. {_install(package)}"
    folder = metadata.distribution("tensorflow").locate_file("tensorflow")
    return (
        "TensorFlow cannot load CUDA. Update the NVIDIA driver, and check CUDA_VISIBLE_DEVICES. "
        f'If it still fails, show it the libraries: cd "{folder}" && ln -sf ../nvidia/*/lib/*.so* .'
    )


def _install(packages: str, set_up_offers_it: bool = True) -> str:
    if getattr(sys, "frozen", False):
        return (
            "The desktop bundle trains on the CPU only. Set Convas up from its source to add that."
        )
    if set_up_offers_it and Path(sys.prefix) == CHECKOUT / ".venv":
        python = "py" if sys.platform == "win32" else "python3"
        return f'Run: {python} "{CHECKOUT / "packaging" / "bootstrap.py"}" gpu'
    # uv needs no pip in the environment, and no shell needs a special form to start it.
    first = "Run" if shutil.which("uv") else "Install uv, then run"
    return f'{first}: uv pip install --python "{sys.executable}" {packages}'
