"""The window. It never imports TensorFlow."""
