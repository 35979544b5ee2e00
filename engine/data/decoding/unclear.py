"""A cell that can be read in two ways."""

from engine.base.errors import InputError

_CHOICES = {
    "decimal": ("Decimal mark", "point or comma"),
    "dates": ("Dates", "day_first or month_first"),
}
_PLAINLY = {"decimal": "numbers as in 1234.5", "dates": "dates as in 2024-01-31"}


class UnclearError(InputError):
    def __init__(self, cause: str, setting: str) -> None:
        title, values = _CHOICES[setting]
        super().__init__(
            f"{cause} Choose under {title}, or pass --set data.table.{setting}={values}."
        )
        self.without_settings = f"{cause} Save the file with {_PLAINLY[setting]}."
        """The message for a file to predict, which no setting applies to."""
