"""A table's file, and any test file, as one table."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.base.errors import InputError
from engine.base.lazy import pd
from engine.data import labels
from engine.data.decoding.table_text import open_table
from engine.data.decoding.tables import Table, read_in_pieces, read_table
from engine.data.interface import Interface
from engine.data.samples import FREE, TEST
from engine.data.sources import arrays
from engine.project.data import Data


def open_tables(
    paths: list[Path], data: Data, most_rows: int | None, like: Interface | None
) -> tuple[Table, np.ndarray, int]:
    """The table with any test rows below it, each row's given part, and a series' channels."""
    tables, parts, channels = list[Table](), [], 0
    for path in paths:
        if path.suffix.lower() == ".npz":
            x, y, given = arrays.read_npz(path)
            frame = pd.DataFrame(x.reshape(len(x), -1).astype(float)).rename(
                columns=lambda i: f"column_{i + 1}"
            )
            if y is not None:
                frame["target"] = y.astype(float) if y.dtype.kind in "biuf" else labels.as_texts(y)
            table, channels = Table(frame), x.shape[2] if x.ndim == 3 else 0
        else:
            expected = list(tables[0].frame if tables else filter(None, [data.target]))
            table = (
                _read_like(path, like, data.table.sheet)
                if like
                else read_table(path, data.table, expected, most_rows)
            )
            given = np.full(len(table.frame), FREE)
        parts.append(np.full_like(given, TEST) if tables else given)
        tables.append(table)
    main = tables[0]
    for test in tables[1:]:
        test.name_by_position(paths[1].name, list(main.frame))
        names = {own: name for name, own in test.find_all(main.frame).items()}
        if None in names:
            raise InputError(f"The test file {paths[1].name} has no column {names[None]}.")
        main.frame = pd.concat(
            [main.frame, test.frame.rename(columns=names)[list(main.frame)]], ignore_index=True
        )
        for name in main.frame.columns[main.frame.dtypes.map(lambda each: each.kind not in "if")]:
            main.frame[name] = main.frame[name].astype("str")
    return main, np.concatenate(parts), channels


def needed_by(model: Interface, table: Table, file_name: str) -> Table:
    """Its columns alone, in its order. An image model finds its own column of file names."""
    inputs = [each.name for each in model.inputs if model.kind == "table"]
    names = [*inputs, *model.value_columns, *filter(None, [model.date_column])] or list(table.frame)
    if model.target and (model.target in table.frame or model.task not in ("anomaly", "denoising")):
        names.append(model.target)
    if missing := [name for name in names if name not in table.frame]:
        listed = ", ".join(missing[:10]) + (", …" if len(missing) > 10 else "")
        raise InputError(f"{file_name} lacks the column{'s' if missing[1:] else ''} {listed}.")
    return replace(table, frame=table.frame[list(dict.fromkeys(names))])


def _read_like(path: Path, model: Interface, sheet: str | None) -> Table:
    """As a file to predict is read, with the model's own spelling of the names."""
    with open_table(path, None) as (_, sheets):
        reading = model.reading.changed(sheet=sheet if sheet in sheets else None)
    [table] = read_in_pieces(path, reading, model.table_columns, 2**31, to_predict=True)
    table.name_by_position(path.name, model.table_columns or list(table.frame))
    found = table.find_all(model.table_columns).items()
    table.frame = table.frame.rename(columns={own: name for name, own in found if own})
    return table
