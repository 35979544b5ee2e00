"""The isolated digits or capitals of UNIPEN's train_r01_v07, as a strokes file.

    python packaging/digit_model/from_unipen.py digits|capitals OUT.jsonl FOLDER CONTRIBUTOR…

The folder holds `data` and `include`. Each contributor has writers and a device of its own.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from engine.data.decoding.strokes import Drawing

CATEGORIES = {"digits": "1a", "capitals": "1b"}
COMPONENT = re.compile(r"^\.PEN_(DOWN|UP)(.*?)(?=^\.[A-Z]|\Z)", re.M | re.S)
SEGMENT = re.compile(r'^\.SEGMENT +CHARACTER +(\d+)(?:-(\d+))? +\S+ +"(\w)"', re.M)
"""Leaves out the few characters that begin or end within a stroke."""


def drawings(file: Path, include: Path) -> Iterator[Drawing]:
    text = file.read_text("latin-1")
    ink = (include / re.findall(r"^\.INCLUDE +(\S+\.dat)", text, re.M)[0]).read_text("latin-1")
    # Segments count the pen's way through the air too, wherever it was recorded.
    components = [(pen, points) for pen, points in COMPONENT.findall(ink) if points.strip()]
    for first, last, label in SEGMENT.findall(text):
        strokes = [
            [(float(x), -float(y)) for x, y, *_ in map(str.split, points.strip().splitlines())]
            for pen, points in components[int(first) : int(last or first) + 1]
            if pen == "DOWN"
        ]
        if strokes:
            yield Drawing(
                label=label, writer=str(file.relative_to(include.parent)), strokes=strokes
            )


def main(kind: str, out: str, folder: str, *contributors: str) -> None:
    category = Path(folder, "data", CATEGORIES[kind])
    files = [file for each in contributors for file in sorted((category / each).rglob("*.dat"))]
    found = [each for file in files for each in drawings(file, Path(folder, "include"))]
    Path(out).write_text("".join(each.model_dump_json() + "\n" for each in found))


if __name__ == "__main__":
    main(*sys.argv[1:])
