"""The digits in CROHME's handwritten formulas, as a strokes file with as many of each as it can.

    python packaging/digit_model/from_inkml.py OUT.jsonl FOLDER…

Each folder is one collection, with writers and a device of its own.
"""

import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from string import digits
from xml.etree import ElementTree

from engine.data.decoding.strokes import Drawing

MOST_OF_A_DIGIT = 150
"""In one collection. Formulas hold far more ones and twos than eights."""


def drawings(file: Path) -> Iterator[Drawing]:
    with suppress(ElementTree.ParseError):  # a few files are damaged
        root = ElementTree.parse(file)
        traces = {each.get("id"): each.text or "" for each in root.iterfind(".//{*}trace")}
        for group in root.iterfind(".//{*}traceGroup/{*}traceGroup"):
            label = group.findtext("{*}annotation", "").strip()
            texts = [
                traces.get(view.get("traceDataRef")) for view in group.iterfind("{*}traceView")
            ]
            if label in set(digits) and texts and all(texts):
                strokes = [[point.split()[:2] for point in str(text).split(",")] for text in texts]
                yield Drawing(label=label, writer=file.parent.name, strokes=strokes)


def main(out: Path, *folders: Path) -> None:
    chosen: list[Drawing] = []
    for folder in folders:
        found = [each for file in sorted(folder.glob("*.inkml")) for each in drawings(file)]
        random.Random(0).shuffle(found)
        for digit in digits:
            chosen += [each for each in found if each.label == digit][:MOST_OF_A_DIGIT]
    out.write_text("".join(each.model_dump_json() + "\n" for each in chosen))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
