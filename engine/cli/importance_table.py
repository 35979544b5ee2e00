"""Each column's importance and effect, for a terminal."""

import numpy as np

from engine.results.tables import Grid, shown
from engine.runs.records import Dependence, Importance

_LEVELS = "▁▂▃▄▅▆▇█"


def importance_table(found: Importance) -> Grid:
    effects = found.effects or {}
    # One scale for all, so that a column which does little looks flat.
    span = max((float(np.ptp(_first(each)[1])) for each in effects.values()), default=0) or 1
    rows = [
        (
            name,
            rise,
            found.margins.get(name),
            _effect(effects[name], span) if name in effects else "",
        )
        for name, rise in found.rises.items()
    ]
    return [("Column", "Rise in loss when shuffled", "± (95%)", "Effect"), *rows]


def _effect(effect: Dependence, span: float) -> str:
    quantity, curve = _first(effect)
    levels = np.rint((curve - curve.min()) / span * (len(_LEVELS) - 1)).astype(int)
    ends = (0, -1) if effect.ordered else (curve.argmin(), curve.argmax())
    first, last = (
        f"{shown(curve[i])} at {shown(effect.values[i])[:30] or 'missing'}" for i in ends
    )
    line = "".join(_LEVELS[each] for each in (levels if effect.ordered else np.sort(levels)))
    return f"{line:15}  {quantity} {first}, {last}"


def _first(effect: Dependence) -> tuple[str, np.ndarray]:
    quantity, curve = next(iter(effect.curves.items()))
    return quantity, np.array(curve)
