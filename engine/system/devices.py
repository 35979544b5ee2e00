"""What a network can be trained on."""

from engine.base.settings import Settings


class Device(Settings):
    id: str
    """`cpu`, `gpu:0`, `gpu:1`, …"""
    name: str
    memory: int | None = None
    bfloat16: bool = False
    """Whether its hardware multiplies in that type."""

    @property
    def kind(self) -> str:
        return self.id.partition(":")[0]

    @property
    def label(self) -> str:
        return "CPU" if self.id == "cpu" else f"GPU {self.id[4:]} ({self.name})"


CPU = Device(id="cpu", name="CPU")
