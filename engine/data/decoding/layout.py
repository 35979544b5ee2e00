"""Finding a table in text: its separator, its header and where its rows begin."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import zip_longest

from engine.base.errors import InputError
from engine.data.decoding import cells

SPACES = r"\s+"
SEPARATORS = ("\t", ";", "|", ",", SPACES)
"""The comma comes late because it also stands inside numbers."""
MOST_COLUMNS = 20_000
LOOKED_AT = 1_000_000
"""Characters at the top of a file."""
SAMPLE_CELLS = 10_000
TOP = 30
"""Titles and export details are looked for in so many rows."""
_UNIT = re.compile(r"[(\[].*[)\]]|[^\w\s]?\w{0,3}(/\w{1,3})?")


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str] | None
    start: int
    """The place in the text where the first row of data begins."""
    sample: list[tuple[str, ...]]
    """The first cells of each column."""


def find_layout(text: str, header: str, known: Collection[str] = ()) -> Layout:
    """`known` holds column names, as `plain_name` gives them, that mark a row as the header."""
    lines = list(io.StringIO(text[:LOOKED_AT], newline=""))
    lines = lines[:-1] if len(text) > LOOKED_AT else lines
    longest = max((len(line) for line in lines[: 2 * TOP]), default=1)
    lines = lines[: max(2 * TOP, min(300, 6 * SAMPLE_CELLS // longest))]
    candidates = ("\t",) if header == "declared" else SEPARATORS
    splits = {separator: _split(lines, separator) for separator in candidates}
    separator = max(splits, key=lambda each: _evenness(splits[each][0], each))
    if separator in (",", SPACES) and _is_one_column(lines, separator, known):
        separator = ";"
    rows, first_lines = splits[separator]
    if max(map(len, rows), default=0) > MOST_COLUMNS:
        raise InputError(f"The table has more than {MOST_COLUMNS:,} columns.")
    if not any(map(any, rows)):
        raise InputError("The file is empty.")
    above, first = (0, 1) if header == "declared" else _find_start(rows, header, known)
    body = [[cells.clean(cell) for cell in row] for row in rows[first:] if any(row)]
    start = sum(map(len, lines[: first_lines[first]]))
    sample = list(zip_longest(*body, fillvalue=""))
    names = None if above is None else _aligned(rows[above], sample, separator)
    return Layout(separator, names, start, sample)


def plain_name(name: str) -> str:
    """A column's name without what differs between exports: case, spacing and letter forms."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def _is_one_column(lines: list[str], separator: str, known: Collection[str]) -> bool:
    """One name above cells that hold the separator: decimal commas, dates with times, or words."""
    name, *below = [*filter(None, map(str.strip, lines))] or [""]
    if separator == ",":
        values = (re.fullmatch(r"-?\d+(,\d+)?", each) or cells.is_date(each) for each in below)
        return bool(below) and "," not in name and all(values)
    stamps = (
        re.fullmatch(r"\S+ [\d:.+Z-]+( [AP]M)?", each) and cells.is_date(each) for each in below
    )
    return plain_name(name) in known or all(stamps)


def _aligned(names: list[str], sample: list[tuple[str, ...]], separator: str) -> list[str]:
    """NumPy puts a # before the names, and R writes none above its row names."""
    if separator == SPACES and names[0] == "#" and len(names) == len(sample) + 1:
        return names[1:]
    if len(names) == len(sample) - 1 and any(sample[-1]) and len({*sample[0]}) == len(sample[0]):
        filled = sum(map(bool, sample[-1])) > len(sample[-1]) / 2
        return ["", *names] if filled else names
    return names


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each begins."""
    if separator == SPACES:
        lines, separator = [line.strip() for line in lines], " "
    reader = csv.reader(
        (line.replace("\0", "") for line in lines), delimiter=separator, skipinitialspace=True
    )
    rows, first_lines = [], [0]
    try:
        for row in reader:
            rows.append([" ".join(cell.split()) for cell in row])
            first_lines.append(reader.line_num)
    except csv.Error:
        pass  # a wrong separator can make one enormous cell
    return rows, first_lines


def _evenness(rows: list[list[str]], separator: str) -> float:
    """How well a separator cuts the rows into equal widths."""
    widths = Counter(len(row) for row in rows if any(row))
    width, times = max(widths.items(), key=lambda pair: pair[::-1], default=(1, 0))
    if width == 1:
        return 0.2 if separator == "\t" else 0
    share = round(times / widths.total(), 1)
    return share / 2 if separator == SPACES else min(share, 0.8)


def _find_start(
    rows: list[list[str]], header: str, known: Collection[str]
) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row of data."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    several = [index for index in filled if sum(map(bool, rows[index])) > 1]
    body = several if 3 * len(several) > len(filled) else filled  # without long footnotes
    late = [rows[index] for index in body[len(body) // 2 :]]
    typed = [
        index
        for index, column in enumerate(zip_longest(*late, fillvalue=""))
        if _typed(column) > 0.8
    ]
    usual = sorted(sum(map(bool, row)) for row in late)[len(late) // 2]

    def is_wide(row: list[str]) -> bool:
        # "Exported:" introduces the cell beside it. "width:" beside "height:" is a name.
        introduces = row[0].endswith(":") and not "".join(row[1:2]).endswith(":")
        note = introduces or row[0].lower().startswith(("sep=", "```"))
        return not note and sum(map(bool, row)) > (usual > 1) + (usual > 4)

    def is_words(row: list[str]) -> bool:
        values = [row[index] for index in typed if index < len(row) and cells.clean(row[index])]
        return bool(values) and (_typed(values) < 0.5 or _counts_up(values))

    def stands_out(index: int) -> bool:
        """Among rows of text, names are what the columns below do not repeat."""
        columns = list(zip(*(rows[each] for each in wide if each >= index), strict=False))
        columns = [each for each in columns if sum(map(bool, each)) > len(each) / 10]
        new = [column[0] not in column[1:] for column in columns]
        few = [each[0] not in each[1:] for each in columns if len({*each}) < len(each) / 4]
        return not typed and (all(new) or sum(few) > max(1, len(few) / 2))

    def rank(index: int) -> tuple[bool, bool, int, float]:
        row = rows[index]
        remark = row[0].startswith("# ") and not row[0].startswith("# of ")
        return index in named, not remark, len({*row} - {""}), _wordiness(row)

    wide = [index for index in filled if is_wide(rows[index])] or filled
    # What stands above an empty row is a preamble, if a header follows.
    fresh = [i for i in wide[:TOP] if i and not any(rows[i - 1])]
    fresh = [i for i in fresh if is_words(rows[i]) or (len(wide) > 2 * TOP and stands_out(i))]
    wide = [index for index in wide if index >= max(fresh, default=0)]
    first = next((index for index in wide if not is_words(rows[index])), len(rows))
    above = [index for index in wide if index < first]
    if header == "no":
        return None, wide[0]
    named = [i for i in wide[:TOP] if any(plain_name(cell) in known for cell in rows[i])]
    if above:
        return max(above, key=rank), max(above) + 1
    unlike_rest = stands_out(wide[0]) and (not known or len(wide) > TOP)
    if header == "yes" or named[:1] == wide[:1] or unlike_rest:
        return wide[0], wide[0] + 1
    return None, wide[0]


def _typed(texts: Collection[str]) -> float:
    """The share of the filled cells that are numbers or dates."""
    filled = [text for text in map(cells.clean, texts) if text]
    return sum(cells.is_number(text) or cells.is_date(text) for text in filled) / max(
        len(filled), 1
    )


def _counts_up(texts: list[str]) -> bool:
    """Names such as 0, 1, 2, 3 or 2021, 2022, 2023."""
    first = int(texts[0]) if texts[0].isdecimal() and len(texts[0]) < 5 else -1
    enough = len(texts) > (
        3 if first == 0 else 7 if first == 1 else 2 if first > 1800 else MOST_COLUMNS
    )
    return enough and texts == [str(first + index) for index in range(len(texts))]


def _wordiness(row: list[str]) -> float:
    """Tells names from a row of units."""
    return sum(not _UNIT.fullmatch(cell) for cell in row)
