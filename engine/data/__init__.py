"""From a source on disk to the tensors that a network trains on."""
