"""Files to pixels, strokes to ink, text to values. Training and prediction share all of it."""
