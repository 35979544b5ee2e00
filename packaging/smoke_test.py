"""Tries an installed Convas away from the checkout, with no Python on its path.

python packaging/smoke_test.py PATH/TO/convas
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SEVEN = {"strokes": [[[0, 0], [7, 0], [2, 10]]]}
TABLE = "size;kind\n" + "".join(f"{n},5;{'große' if n > 30 else 'kleine'}\n" for n in range(60))


def smoke_test(program: Path, folder: Path) -> None:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment = kept | {"PATH": str(folder), "CONVAS_HOME": str(folder / "home")}

    def convas(*arguments: str) -> Any:
        return json.loads(
            subprocess.check_output([program, *arguments, "--json"], cwd=folder, env=environment)
        )

    (folder / "seven.jsonl").write_text(json.dumps(SEVEN))
    (folder / "table.csv").write_text(TABLE, encoding="cp1252")
    assert convas("data", "table.csv")["samples"] == 60
    convas("new", "digits.convas")
    assert convas("train", "digits.convas", "--epochs", "3")["scores"]["accuracy"] > 0.9
    convas("export", "digits.convas", "digits.onnx")
    for model in ("digits", "digits.onnx"):
        assert convas("predict", model, "seven.jsonl")["predictions"][0]["label"] == "7"

    # The window has opened, and its helper has answered, once the data's pixels are cached anew.
    window_home = folder / "window"
    with subprocess.Popen(
        [program, "digits.convas"], cwd=folder, env=environment | {"CONVAS_HOME": str(window_home)}
    ) as window:
        deadline = time.monotonic() + 90
        while (
            not (ready := any(window_home.glob("pixels/*.classes.npy")))
            and window.poll() is None
            and time.monotonic() < deadline
        ):
            time.sleep(0.2)
        window.kill()
    assert ready, "the window did not open"
    print("It reads a table, trains, exports, classifies and opens its window.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        smoke_test(Path(sys.argv[1]).absolute(), Path(scratch))
