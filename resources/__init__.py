"""Files that ship with Convas: templates, starter data, the built-in model and icons."""

from pathlib import Path

RESOURCES = Path(__file__).parent
