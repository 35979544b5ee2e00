"""Photos, drawings and arrays of pixels."""
