"""The tensors at which a model's parts are joined: preparation, network and answer."""

from collections.abc import Iterable

PACKED = "prepared/packed"
"""The compact form that training keeps in memory: bytes for pixels, indices for categories."""
FEATURES = "prepared/features"
"""What the network takes, unless it embeds a table's columns."""
LAST_LAYER = "network/output"


def layer_output(node_id: str) -> str:
    return f"network/{node_id}"


def features_of(inputs: Iterable[str], embedded: bool = False) -> list[str]:
    """What the network takes for each named input. The first keeps the plain name."""
    first = PACKED if embedded else FEATURES
    return [f"{FEATURES}/{name}" if place else first for place, name in enumerate(inputs)]
