"""The network and settings that the data's kind suggests."""

from engine.base.downloads import is_fetched
from engine.data.summary import Summary
from engine.kinds import kind_of
from engine.layers import Pretrained
from engine.layers.pretrained import BACKBONES
from engine.project import edits
from engine.project.document import Document
from engine.project.schema import INPUT
from engine.project.training import Training


def suits_pretrained(summary: Summary) -> bool:
    return kind_of(summary.signature).suits_pretrained(summary)


def has_pretrained_weights() -> bool:
    return is_fetched(BACKBONES[Pretrained().model].download, Pretrained().model)


def suggest(document: Document, summary: Summary, pretrained: bool = False) -> Document:
    """Replaces the layers and the training settings, and keeps the data."""
    signature, samples, kind = summary.signature, summary.sets[0], kind_of(summary.signature)
    empty = document.changed(nodes=(), output=INPUT, signature=signature, training=Training())
    if any(isinstance(node.layer, Pretrained) for node in document.nodes):
        empty = kind.without_pretrained(empty)
    make = kind.transfer if pretrained and kind.suits_pretrained(summary) else kind.suggest
    suggested, counts = make(empty, samples), summary.class_counts
    if signature.task.classifies and max(counts) > 10 * min(counts):
        return edits.set_training(suggested, class_weights="mild", metrics=("precision", "recall"))
    return suggested
