from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

Tone = Literal["plain", "info", "good", "advice", "error"]


@dataclass(frozen=True)
class Notice:
    """Something to tell the user in place, with what can be done about it."""

    text: str
    tone: Tone = "info"
    actions: dict[str, Callable[[], object]] = field(default_factory=dict)
    title: str = ""
