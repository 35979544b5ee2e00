"""How slow work says where it is."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Takes what is being done and the share of it that is done. It raises Cancelled to end the work."""


class Cancelled(Exception):
    pass


def silent(doing: str, share: float) -> None:
    pass
