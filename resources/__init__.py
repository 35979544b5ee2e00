"""Files that ship with Convas: templates, starter data, the built-in model and icons."""

from pathlib import Path

RESOURCES = Path(__file__).parent
MANUAL = RESOURCES / "docs" if (RESOURCES / "docs").is_dir() else RESOURCES.parent / "docs"
"""A wheel or a bundle carries the docs in here. A checkout has them at its top."""
