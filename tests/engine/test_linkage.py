"""A run's samples are recognised after the edits that people make, and new ones are not."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from engine.data.samples import TRAINING
from engine.project.data import Data
from engine.sources.reading import load
from tests import samples


def customers(rows, seed=0):
    rng = np.random.default_rng(seed)
    seconds = rng.integers(0, 10**7, rows)
    return pd.DataFrame({
        "row_id": np.arange(1, rows + 1),
        "seen": np.datetime64("2024-01-13T00:00:00") + seconds,
        "months": rng.integers(1, 70, rows),
        "fee": rng.uniform(20, 120, rows).round(2),
        "total": rng.uniform(20, 8000, rows).round(2),
        "plan": rng.choice(["monthly", "yearly"], rows),
        "region": rng.choice(list("ABC"), rows),
        "phone": rng.choice(["yes", "no"], rows, p=[0.9, 0.1]),
        "left": rng.choice(["yes", "no"], rows),
    })  # fmt: skip


def trained_on(tmp_path, old, new):
    """Which new rows are taken for training rows, and which rows of the old table were."""
    datasets = []
    for name, table in (("old.csv", old), ("new.csv", new)):
        table.to_csv(tmp_path / name, index=False)
        datasets.append(load(Data(source=str(tmp_path / name), target="left")))
    roster, later = datasets[0].roster, datasets[1].samples
    return *roster.trained_on(later.keys, len(later)), roster.sets == TRAINING


EDITS = {
    "a month later": lambda t: t.assign(months=t.months + 1, total=t.total + t.fee),
    "a category renamed": lambda t: t.replace({"monthly": "each month"}),
    "no seconds": lambda t: t.assign(seen=t.seen.dt.strftime("%m/%d/%Y %H:%M")),
    "a column gone": lambda t: t.drop(columns="total"),
    "another unit, other labels": lambda t: t.assign(fee=t.fee * 100, left=t.left + "!"),
}


@pytest.mark.parametrize("with_ids", [True, False])
@pytest.mark.parametrize("edit", EDITS)
def test_edited_rows_are_recognised_among_new_ones(tmp_path, edit, with_ids):
    table = customers(900) if with_ids else customers(900).drop(columns="row_id")
    later = EDITS[edit](table).sample(frac=1, random_state=0)
    seen, sure, trained = trained_on(tmp_path, table[:600], later)
    assert sure and np.array_equal(seen, np.append(trained, [False] * 300)[later.index])


@pytest.mark.parametrize("order", ["kept", "shuffled"])
def test_rows_whose_blanks_were_filled_are_recognised(tmp_path, order):
    table = customers(600)[["months", "fee", "plan", "region", "phone", "left"]]
    table = table.assign(fee=table.fee.round(), months=table.months.mask(table.index % 5 == 0))
    later = (
        table.fillna(500).sample(frac=1, random_state=0)
        if order == "shuffled"
        else table.fillna(500)
    )
    seen, _, trained = trained_on(tmp_path, table, later)
    assert np.mean(seen == trained[later.index]) > 0.99


@pytest.mark.parametrize("known_by", ["id", "place"])
def test_a_few_corrected_rows_are_recognised(tmp_path, known_by):
    table = customers(200) if known_by == "id" else customers(200).drop(columns="row_id")
    seen, _, trained = trained_on(tmp_path, table, table.assign(fee=table.fee + (table.index < 3)))
    assert np.array_equal(seen, trained)


@pytest.mark.parametrize("seed", range(1, 6))
@pytest.mark.parametrize(
    "columns", [None, ["months", "fee", "plan", "phone"], ["row_id", "plan", "region", "phone"]]
)
def test_new_rows_are_new_though_their_ids_start_again(tmp_path, seed, columns):
    old, new = (customers(300, each) for each in (0, seed))
    kept = [*columns, "left"] if columns else list(old)
    seen, _, _ = trained_on(tmp_path, old[kept], new[kept])
    assert seen.sum() <= (columns is not None)  # two rows may be equal by chance


def test_rows_with_few_values_are_counted_off_or_called_uncertain(tmp_path):
    table = customers(900)[["plan", "region", "phone", "left"]]
    seen, sure, trained = trained_on(tmp_path, table[:600], table[:600].sort_values("left"))
    assert sure and seen.sum() == trained.sum()
    seen, sure, _ = trained_on(tmp_path, table[:600], table[600:])
    assert not sure and not seen.any()


def test_a_large_photo_is_recognised_when_only_its_metadata_changes(tmp_path):
    folder = samples.photos(tmp_path / "photos", 5)
    for file in folder.rglob("*.JPG"):
        Image.open(file).resize((500, 400)).save(file)
    roster = load(Data(source=str(folder))).roster
    for file in folder.rglob("*.JPG"):
        content = file.read_bytes()
        file.write_bytes(content[:2] + b"\xff\xfe\x00\x08tagged" + content[2:])
    later = load(Data(source=str(folder))).samples
    assert np.array_equal(roster.trained_on(later.keys, len(later))[0], roster.sets == TRAINING)
