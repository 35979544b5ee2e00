"""The noise that a network is given, to learn to remove it."""

import numpy as np


def add_noise(samples: np.ndarray, deviation: float, rng: np.random.Generator) -> np.ndarray:
    """For images the deviation is a share of white, and the result is again an image."""
    noise = deviation * rng.standard_normal(samples.shape, np.float32)
    if samples.dtype == np.uint8:
        return np.clip(np.rint(samples + 255 * noise), 0, 255).astype(np.uint8)
    return np.asarray(samples + noise)
