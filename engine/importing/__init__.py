"""Keras model files onto the canvas. They are read as plain JSON and arrays: no code in one runs."""
