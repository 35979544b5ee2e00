"""One folder for each kind of data. Nothing outside asks which kind it has."""

from engine.base.errors import InputError
from engine.kinds.base import Kind
from engine.kinds.images.kind import Images
from engine.kinds.series.kind import TimeSeries
from engine.kinds.table.kind import Records
from engine.project.signature import HasInputs

__all__ = ["KINDS", "Kind", "kind_of"]

KINDS: dict[str, Kind] = {each.name: each for each in (Images(), TimeSeries(), Records())}
"""In the order in which they are offered a source. Images take any folder, and records any table."""


def kind_of(model: HasInputs) -> Kind:
    """Of a signature's or an interface's first input."""
    if model.main.kind not in KINDS:
        raise InputError(f"This Convas knows no data of the kind {model.main.kind}.")
    return KINDS[model.main.kind]
