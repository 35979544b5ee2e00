"""A model's opening Resizing layer, whose work the preparation of images takes over."""

from typing import NamedTuple

from engine.importing.layers import ONLY_WHILE_TRAINING
from engine.importing.nesting import ENTRY, Wired

_IN_ANY_ORDER = ("Rescaling", *ONLY_WHILE_TRAINING)
"""They predict the same before the resizing as after it."""


class Opening(NamedTuple):
    name: str
    size: tuple[int, int]
    fit: str

    def remark(self) -> str:
        return (
            f"The model's Resizing layer became the images' size, {self.size[0]} × {self.size[1]}. "
            "Convas smooths a photo as it shrinks it, so answers can differ a little from Keras's."
        )


def opening_resizing(layers: list[Wired]) -> Opening | None:
    """Only one that all of the network's input goes through."""
    source = ENTRY
    while len(takers := [each for each in layers if source in each.inputs]) == 1:
        source, description, _ = takers[0]
        kind, config = description["class_name"], description["config"]
        if kind == "Resizing" and config.get("data_format") != "channels_first":
            fits = (fit for fit in ("crop", "pad") if config.get(f"{fit}_to_aspect_ratio"))
            return Opening(source, (config["height"], config["width"]), next(fits, "stretch"))
        if kind not in _IN_ANY_ORDER:
            break
    return None
