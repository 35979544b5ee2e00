from gui.state.models import ModelSlot, Source
from gui.widgets.basics import Choice, ask_to_open

OPEN_FILE = "open a file"


class ModelPicker(Choice):
    """Fills a slot with the built-in model, a run or an ONNX file."""

    def __init__(self, name: str, slot: ModelSlot, optional: bool = False) -> None:
        super().__init__(name)
        self.slot, self.optional = slot, optional
        self.setMinimumWidth(150)
        self.chosen.connect(self._choose)

    def refresh(self) -> None:
        none = [("None", None)] if self.optional or not self.slot.wanted else []
        self.offer([*none, *self.slot.options(), ("An ONNX file…", OPEN_FILE)], self.slot.wanted)

    def _choose(self, source: Source) -> None:
        if source != OPEN_FILE:
            self.slot.choose(source)
        elif path := ask_to_open(self, "Try an ONNX model", "ONNX (*.onnx)"):
            self.slot.open_file(path)
        self.refresh()
