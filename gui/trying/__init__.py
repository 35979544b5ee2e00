"""The Try panel: the pad, and what suits other tasks in its place."""
