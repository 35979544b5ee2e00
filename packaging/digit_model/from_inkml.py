"""The digits or capitals in CROHME's handwritten formulas, as a strokes file.

    python packaging/digit_model/from_inkml.py digits|capitals OUT.jsonl FOLDER…

Each folder is one collection, with writers and a device of its own.
"""

import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from string import ascii_uppercase, digits
from xml.etree import ElementTree

from engine.data.decoding.strokes import Drawing

KINDS = {"digits": digits, "capitals": ascii_uppercase}
MOST_OF_EACH = 150
"""In one collection. Formulas hold far more ones and twos than eights."""


def drawings(file: Path, labels: str) -> Iterator[Drawing]:
    with suppress(ElementTree.ParseError):  # a few files are damaged
        root = ElementTree.parse(file)
        traces = {each.get("id"): each.text or "" for each in root.iterfind(".//{*}trace")}
        for group in root.iterfind(".//{*}traceGroup/{*}traceGroup"):
            label = group.findtext("{*}annotation", "").strip()
            texts = [
                traces.get(view.get("traceDataRef")) for view in group.iterfind("{*}traceView")
            ]
            if label in set(labels) and texts and all(texts):
                strokes = [[point.split()[:2] for point in str(text).split(",")] for text in texts]
                yield Drawing(label=label, writer=file.parent.name, strokes=strokes)


def main(labels: str, out: Path, *folders: Path) -> None:
    chosen: list[Drawing] = []
    for folder in folders:
        found = [each for file in sorted(folder.glob("*.inkml")) for each in drawings(file, labels)]
        random.Random(0).shuffle(found)
        for label in labels:
            chosen += [each for each in found if each.label == label][:MOST_OF_EACH]
    out.write_text("".join(each.model_dump_json() + "\n" for each in chosen))


if __name__ == "__main__":
    main(KINDS[sys.argv[1]], *map(Path, sys.argv[2:]))
