from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.data.interface import Interface
from engine.inference.reasons import signed, why_unexplained
from engine.layers.base import count
from engine.results.tables import shown
from engine.tasks.base import Prediction
from gui.views.table.bars import SignedBars
from gui.widgets.basics import STRETCH, column, label, tooltip

MOST_BARS, PITCH = 6, 19
_HELP = (
    "Shapley values: how far each column moves the answer from the average for typical rows. "
    "They add up to the difference."
)


class Reasons(QWidget):
    """The columns that moved an answer most. Its height stays, so the form below it does too."""

    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.bars, self.note = SignedBars("Reasons", PITCH), label(role="note", wrap=True)
        self.columns: list[str] = []
        heading = label("Why this answer", "heading")
        heading.setToolTip(tooltip(_HELP))
        self.setLayout(column(heading, self.note, self.bars, STRETCH, spacing=3))
        self.bars.picked.connect(self._pick)

    def use(self, interface: Interface) -> None:
        self.in_percent, self.obstacle = interface.task.classifies, why_unexplained(interface)
        self.setFixedHeight(
            58 + PITCH * (1 if self.obstacle else min(len(interface.ports), MOST_BARS))
        )
        self.show_reasons({})

    def show_reasons(self, prediction: Prediction) -> None:
        reasons = [(each["column"], each["effect"]) for each in prediction.get("reasons", ())]
        self.columns = [name for name, _ in reasons[: MOST_BARS - (len(reasons) > MOST_BARS)]]
        if others := [effect for _, effect in reasons[len(self.columns) :]]:
            reasons[len(self.columns) :] = [(count(len(others), "other"), sum(others))]
        self.bars.show_bars([(name, effect, self._effect(effect)) for name, effect in reasons])
        text = self.obstacle or "The columns that move the answer most appear here."
        if reasons:
            base, quantity = prediction["base"], prediction["explained"]
            answer = base + sum(effect for _, effect in reasons)
            name = quantity[0].upper() + (
                quantity[1:] if len(quantity) <= 28 else f"{quantity[1:27]}…"
            )
            text = f"{name}: {self._value(answer)}\nFor typical rows: {self._value(base)}"
            self.note.setToolTip(tooltip(f"The bars are effects on the {quantity}."))
        self.note.setText(text)

    def _value(self, value: float) -> str:
        return f"{abs(value):.1%}" if self.in_percent else shown(value)

    def _effect(self, effect: float) -> str:
        return (f"{effect:+z.1%}" if self.in_percent else signed(effect)).replace("-", "−")

    def _pick(self, index: int) -> None:
        if index < len(self.columns):
            self.picked.emit(self.columns[index])
