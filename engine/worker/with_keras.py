"""The modules that import Keras. A job reaches them only once its input has passed."""

from typing import TYPE_CHECKING

from engine.base.lazy import Lazy

__all__ = ["converter", "devices", "publish", "rate_finder", "runner", "warm_up"]

if TYPE_CHECKING:
    from engine.training import converter, devices, publish, rate_finder, runner, warm_up
else:
    converter, devices, publish, rate_finder, runner, warm_up = (
        Lazy(f"engine.training.{name}") for name in __all__
    )
