"""Sets that several pages use."""
