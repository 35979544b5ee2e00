"""A package that will not load. This imports none itself."""

import sys
from pathlib import Path


def damaged_installation(error: ImportError) -> str:
    """Says what to do. Without its stamps, the bootstrap script sets a clone's `.venv` up anew."""
    stamps = [*Path(sys.prefix).glob("requirements*.installed")]
    for stamp in stamps:
        stamp.unlink()
    cure = "Run packaging/bootstrap.py again, which repairs it." if stamps else "Install it again."
    return f"A part of Convas is missing or damaged ({error}). {cure}"
