"""How a source is read. It is inferred once and stored, and reading then follows it strictly."""

from collections.abc import Iterable
from itertools import chain
from typing import Annotated, Literal, Self

from pydantic import Field

from engine.base.settings import MORE, Settings, Unset
from engine.tasks import TaskName

INPUT = "input"
"""The name of a network's first input."""
FOLDERS, NAMES = "folders", "names"
"""What labels a folder's photos, unless a table does."""
RowKind = Literal["auto", "records", "pixels", "series"]
ColumnType = Literal["number", "category", "date", "time", "text", "id"]
Encoding = Literal[
    "western", "central_european", "cyrillic", "greek", "turkish", "baltic", "hebrew", "arabic",
    "thai", "vietnamese", "japanese", "chinese", "traditional_chinese", "korean", "mac_roman",
    "detect",
]  # fmt: skip


class TableReading(Settings):
    sheet: Annotated[str | None, Unset("First")] = Field(None, description="The sheet to read")
    rows: RowKind = Field(
        "auto", title="Each row is", description="A record, an image's pixels, or a whole series"
    )
    header: Annotated[Literal["auto", "yes", "no"], MORE] = Field(
        "auto", description="Whether the first row names the columns"
    )
    decimal: Annotated[Literal["auto", "point", "comma"], MORE] = Field(
        "auto", title="Decimal mark", description="Whether a half is written 0.5 or 0,5"
    )
    dates: Annotated[Literal["auto", "day_first", "month_first"], MORE] = Field(
        "auto", description="Whether 01/02/2024 is in February or in January"
    )
    encoding: Annotated[Encoding, MORE] = Field(
        "western", description="The alphabet of a file that is not saved as UTF-8 or UTF-16"
    )


class ColumnFormat(Settings):
    """How a column's cells are written."""

    unit: str = Field("", description="What the numbers are counted in, such as km or min")
    verbatim: bool = Field(
        False, title="Exact spelling", description="Keep 250.1 and 250.10 apart, or hid and hId"
    )
    last_year: int = Field(
        2040, ge=1900, le=2200, description="The latest year that two digits can stand for"
    )
    local: bool = Field(
        False, title="Local time", description="Take times as the clock showed them, not as UTC"
    )
    currency: str = ""
    """Amounts in another are no numbers of this column."""
    offset: int = 0
    """Minutes that bring a time written in UTC to the local clock."""
    missing: tuple[str, ...] = ()
    """Codes for a missing value, such as -999."""
    kept: tuple[str, ...] = ()
    """Cells such as NA that are values here, though they mostly mean that one is missing."""
    remarks: tuple[str, ...] = ()
    """What is passed over beside a number, such as turbo or +. Alone, it means a missing one."""
    masked: bool = False
    """Email addresses and phone numbers among its categories are not told apart."""


class InputSchema(Settings):
    """Where one input's values are in the source."""

    kind: str
    form: str = ""
    """How a table holds it, in the kind's own terms."""
    columns: tuple[str, ...] = ()
    time_column: str | None = None
    shape: tuple[int, ...] = ()
    """Of one sample, where the columns do not settle that."""
    fit: str = ""
    """How images reach that shape."""


class Schema(Settings):
    task_name: TaskName
    inputs: dict[str, InputSchema] = Field(min_length=1)
    target: str | None = None
    labels: str = ""
    """Of a folder's photos: FOLDERS, NAMES, or a table's path from that folder."""
    columns: dict[str, ColumnType] = {}
    """All of a table's, in order. They also name those of a file without a header."""
    formats: dict[str, ColumnFormat] = {}
    """Of the columns that are not written plainly."""
    date_parts: dict[str, dict[str, str]] = {}
    """For each date that is spread over several columns: which has its year, month and so on."""
    former_names: dict[str, tuple[str, ...]] = {}
    """Of the columns that were renamed, the latest first. The user's choices follow them."""
    has_subtotals: bool = False
    group: str | None = None
    """The column whose rows stay together in one set."""
    subjects: tuple[str, ...] = ()
    """The columns that name a subject, such as a shop or a customer."""
    reading: TableReading = TableReading()
    """Settles what a small file leaves open, such as 01/02/2024."""
    file_name: str = ""
    asked: TableReading = TableReading()
    chosen: tuple[str, ...] = ()
    """What the user chose here. The rest was guessed, and stands while the same is `asked`."""

    @property
    def main(self) -> InputSchema:
        return next(iter(self.inputs.values()))

    def with_main(self, **values: object) -> Self:
        name = next(iter(self.inputs))
        return self.changed(inputs=self.inputs | {name: self.main.changed(**values)})

    def needed(self) -> dict[str, ColumnType]:
        """The columns that the inputs are made of."""
        names = (n for each in self.inputs.values() for n in (*each.columns, each.time_column))
        return {name: self.columns[name] for name in names if name}

    def format_of(self, name: str) -> ColumnFormat:
        return self.formats.get(name) or ColumnFormat()

    def written(self, names: Iterable[str]) -> list[str]:
        """Those columns as a file has them: a joined date as its parts."""
        each = ([*self.date_parts[n].values()] if n in self.date_parts else [n] for n in names)
        return [*dict.fromkeys(chain.from_iterable(each))]
