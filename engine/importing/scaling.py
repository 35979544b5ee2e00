"""The range that an imported model takes its pixels in. No file states it, so it is a card."""

import re
from collections.abc import Iterable
from itertools import takewhile
from math import prod, sqrt
from statistics import fmean
from typing import NamedTuple

from engine.layers.shape import Normalization, Rescaling
from engine.project import edits
from engine.project.document import Document, Node
from engine.project.graph import Graph
from engine.runs.run import Run
from engine.runs.runs import Runs


class PixelRange(NamedTuple):
    black: float
    white: float

    def __str__(self) -> str:
        return f"{self.black:g} to {self.white:g}"


UNIT, SIGNED, BYTES = USUAL_RANGES = PixelRange(0, 1), PixelRange(-1, 1), PixelRange(0, 255)
SCALING_CARD = Node(id="input_scaling", name="Input scaling", layer=Rescaling(scale=1))
"""The first layer of an imported image model. It is given pixels from 0 to 1."""


def scaling_card(document: Document) -> Node | None:
    return next((node for node in document.nodes if node.id == SCALING_CARD.id), None)


def with_pixel_range(document: Document, pixels: PixelRange) -> Document:
    layer = Rescaling(scale=pixels.white - pixels.black, offset=pixels.black)
    return edits.update(document, [SCALING_CARD.id], layer=layer, enabled=True)


def is_teachable_machine(names: Iterable[str]) -> bool:
    """It trains its head in TensorFlow.js, which names layers in its own way."""
    return any(re.search(r"/dense_Dense\d+$", name) for name in names)


def likely_pixel_range(graph: Graph, names: list[str]) -> tuple[PixelRange, str]:
    """And the reason. `names` are those of the file's layers."""
    front = takewhile(lambda step: not step.parameters, graph.path[1:])
    layers = [step.layer for step in front]
    factors = [abs(each.scale) for each in layers if isinstance(each, Rescaling)]
    divisors = [sqrt(fmean(each.variance)) for each in layers if isinstance(each, Normalization)]
    if factors or divisors:
        # Of the two ranges, the one that the model's own layers bring nearer to a size of 1.
        is_for_bytes = prod(divisors) > sqrt(255) * prod(factors)
        return BYTES if is_for_bytes else UNIT, "which suits the model's own rescaling"
    if is_teachable_machine(names):
        return SIGNED, "as Teachable Machine's models take them"
    if any(name.endswith(("expanded_conv_depthwise", "conv_dw_1")) for name in names):
        return SIGNED, "as MobileNets usually take them"
    return UNIT, "as most models take them"


def follow_scaling(document: Document, runs: Runs) -> Run | None:
    """A new run with the project's scaling card, if the latest model was imported with another.

    Any other edit needs training, but this one only corrects how the same weights are fed.
    """
    latest, card = runs.latest_model(), scaling_card(document)
    if not (card and latest and latest.record().status == "imported"):
        return None
    before, record = latest.document(), latest.record()
    after = edits.update(before, [card.id], layer=card.layer, enabled=card.enabled)
    if after == before:
        return None
    run = runs.create(after, status="imported", name=record.name, parameters=record.parameters)
    if latest.encoding.exists:
        run.encoding.write(latest.encoding.read())
    run.weights.write(latest.weights.read())
    return run
