"""The layers as cards on wires, and the gestures that edit them."""
