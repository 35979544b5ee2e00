# PyInstaller's recipe for all three systems. bundle.py runs it.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

ROOT = Path(SPECPATH).parents[1]
ICON = str(ROOT / "build" / "convas.png")
VERSIONED = ["convas", "keras", "tensorflow", "tf2onnx", "onnx", "onnxruntime", "numpy", "PySide6-Essentials"]

analysis = Analysis(
    ["start.py"],
    pathex=[str(ROOT)],
    # Jobs and commands are imported by name.
    hiddenimports=collect_submodules("engine", lambda name: not name.startswith("engine.training")) + collect_submodules("arro3") + collect_submodules("chardet") + collect_submodules("tf2onnx"),
    datas=[
        (str(ROOT / "resources"), "resources"),
        (str(ROOT / "docs"), "resources/docs"),
        (str(ROOT / "engine" / "training" / "backbones.py"), "engine/training"),  # goes into scripts
        *(entry for name in VERSIONED for entry in copy_metadata(name)),
        *collect_data_files("chardet"),
    ],
    excludes=["cv2", "dask", "distributed", "mypy", "pytest", "tkinter", "torch"],
)
analysis.datas = [entry for entry in analysis.datas if "tensorflow/include" not in Path(entry[0]).as_posix()]
archive = PYZ(analysis.pure)
# The worker needs a console program for its pipes, and the window should open without a console.
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=name == "convas", icon=None if sys.platform == "linux" else ICON)
    for name in ("convas-window", "convas")
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="convas")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Convas.app",
        icon=ICON,
        bundle_identifier="app.convas",
        info_plist={
            "LSBackgroundOnly": False,
            "CFBundleDocumentTypes": [
                {"CFBundleTypeName": "Convas project", "CFBundleTypeExtensions": ["convas"], "CFBundleTypeRole": "Editor"}
            ],
        },
    )
