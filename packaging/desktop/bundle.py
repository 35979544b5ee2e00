"""Builds this system's desktop bundle into `dist/`, from an environment that has PyInstaller."""

import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def main() -> None:
    (ROOT / "build").mkdir(exist_ok=True)
    icon = QImageReader(str(ROOT / "resources" / "icons" / "convas.svg"))
    icon.setScaledSize(QSize(512, 512))
    icon.read().save(str(ROOT / "build" / "convas.png"))
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--noconfirm", HERE / "convas.spec"],
        cwd=ROOT,
        check=True,
    )
    dist, name = ROOT / "dist", f"convas-{version('convas')}"
    if sys.platform == "win32":
        subprocess.run(["iscc", f"/DVersion={version('convas')}", HERE / "convas.iss"], check=True)
    elif sys.platform == "darwin":
        image = dist / f"{name}-macos.dmg"
        subprocess.run(
            [
                "hdiutil",
                "create",
                "-ov",
                "-volname",
                "Convas",
                "-srcfolder",
                dist / "Convas.app",
                image,
            ],
            check=True,
        )
    else:
        for file in (HERE / "install.sh", ROOT / "LICENSE"):
            shutil.copy(file, dist / "convas")
        subprocess.run(["tar", "-czf", f"{name}-linux.tar.gz", "convas"], cwd=dist, check=True)


if __name__ == "__main__":
    main()
