"""The tensors at which a model's parts are joined: preparation, network and answer."""

PACKED = "prepared/packed"
"""The compact form that training keeps in memory: bytes for pixels, indices for categories."""
FEATURES = "prepared/features"
"""What the network takes."""
LAST_LAYER = "network/output"


def layer_output(node_id: str) -> str:
    return f"network/{node_id}"
