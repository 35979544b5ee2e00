"""A file to predict gets the same answers however it is saved, or a message that says why not."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from engine.runs.runs import Runs
from tests import samples
from tests.helpers import convas, refusal

NEW = samples.people(12).drop(columns="bought")
DAYS = pd.to_datetime(NEW.joined)
SERIALS = (DAYS - pd.Timestamp("1899-12-30")).dt.days


def answers(project, path, frame=None, **saving):
    if frame is not None:
        frame.to_csv(path, index=False, **saving)
    return convas("predict", project, path)["predictions"]


@pytest.fixture(scope="module")
def prices(tmp_path_factory):
    """A regression with columns of months, codes, fractions and percentages."""
    folder = tmp_path_factory.mktemp("prices")
    frame = samples.people(80)[["age", "city"]].assign(
        area=["007", "030"] * 40, sold=[201001 + 100 * (i // 12) + i % 12 for i in range(80)]
    )
    frame = frame.assign(off=np.arange(80) % 9 / 100, tax=[f"{i % 7 + 2}%" for i in range(80)])
    frame.assign(price=frame.age * 1000.5).to_csv(folder / "a.csv", index=False)
    convas("new", folder / "a", "--data", folder / "a.csv")
    convas("train", folder / "a", "--epochs", 1)
    return folder / "a.convas"


@pytest.mark.parametrize(
    "changes",
    [
        {"joined": SERIALS},
        {"joined": SERIALS.astype(str).where(NEW.index % 2 == 0, NEW.joined)},
        {"joined": DAYS.dt.strftime("%Y%m%d")},
        {"city": NEW.city.str.swapcase()},
    ],
    ids=["day numbers", "some day numbers", "digits", "odd capitals"],
)
def test_other_spellings_get_the_same_answers(changes, table_project, tmp_path):
    clean = answers(table_project, tmp_path / "a.csv", NEW)
    assert answers(table_project, tmp_path / "b.csv", NEW.assign(**changes)) == clean


def test_compressed_tables_get_the_same_answers(table_project, tmp_path):
    clean = answers(table_project, tmp_path / "a.csv", NEW)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress((tmp_path / "a.csv").read_bytes()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.csv", "a.csv")
    for name in ("a.csv.gz", "a.zip"):
        assert answers(table_project, tmp_path / name) == clean


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"joined": "01/02/2021"}, "as in 2024-01-31"), ({"income": "1,234"}, "as in 1234.5")],
)
def test_what_could_mean_two_things_is_refused(changes, words, table_project, tmp_path):
    NEW.assign(**changes).to_csv(tmp_path / "a.csv", index=False, sep=";")
    message = refusal("predict", table_project, tmp_path / "a.csv")
    assert words in message and "--set" not in message


def test_an_unknown_category_is_noted(table_project, tmp_path):
    found = answers(table_project, tmp_path / "a.csv", NEW[:2].assign(city=["Oslo", "Olso"]))
    assert "note" not in found[0] and "Olso" in found[1]["note"]


def test_a_value_far_outside_the_data_is_noted(table_project, tmp_path):
    found = answers(table_project, tmp_path / "a.csv", NEW[:2].assign(income=[80, 40_000]))
    assert "note" not in found[0] and "income lies far outside" in found[1]["note"]


def test_a_row_without_inputs_is_noted(table_project, tmp_path):
    rows = pd.concat([NEW[:1], NEW.iloc[1:2, :1]])  # the second keeps only its id
    found = answers(table_project, tmp_path / "a.csv", rows)
    assert "note" not in found[0] and "Every input is missing" in found[1]["note"]


def test_a_last_row_that_looks_like_a_total_is_answered(table_project, tmp_path):
    rows = NEW[:3].assign(city=["Oslo", "Oslo", "Average"]).set_index("city").reset_index()
    found = answers(table_project, tmp_path / "a.csv", rows)
    assert len(found) == 3 and "Average" in found[2]["note"]


def test_percentages_and_fractions_are_not_mixed_up(prices, tmp_path):
    frame, path = pd.read_csv(prices.with_name("a.csv")), tmp_path / "a.csv"
    clean = answers(prices, path, frame)
    assert answers(prices, path, frame.assign(off=frame.off.map("{:.0%}".format))) == clean
    frame.assign(tax=0.05).to_csv(path, index=False)
    assert "percent sign" in refusal("predict", prices, path)


def test_names_in_other_letter_forms_are_found(table_project, tmp_path):
    wide = NEW.rename(columns={"age": "\uff41ge"})
    clean = answers(table_project, tmp_path / "a.csv", NEW)
    assert answers(table_project, tmp_path / "b.csv", wide) == clean


def test_an_earlier_output_outlives_an_input_of_errors(table_project, tmp_path):
    NEW.assign(age="old").to_csv(tmp_path / "a.csv", index=False)
    (output := tmp_path / "b.csv").write_text("earlier")
    assert "old" in refusal("predict", table_project, tmp_path / "a.csv", "-o", output)
    assert output.read_text() == "earlier"


def test_a_number_is_written_under_its_targets_name(prices, tmp_path):
    found = convas("predict", prices, prices.with_name("a.csv"), "-o", tmp_path / "b.csv")
    written = pd.read_csv(tmp_path / "b.csv").predicted_price
    np.testing.assert_allclose(written, [each["value"] for each in found["predictions"]], 1e-6)


def test_files_with_their_columns_in_other_orders_share_an_output(table_project, tmp_path):
    NEW.to_csv(tmp_path / "a.csv", index=False)
    NEW.iloc[:, ::-1].to_csv(tmp_path / "b.csv", index=False)
    convas("predict", table_project, tmp_path / "a.csv", tmp_path / "b.csv", "-o", tmp_path / "c")
    assert pd.read_csv(tmp_path / "c").age.tolist() == NEW.age.tolist() * 2


def test_codes_that_lost_their_zeros_are_known(prices, tmp_path):
    resaved = pd.read_csv(prices.with_name("a.csv"))
    assert resaved.area[0] == 7
    assert answers(prices, tmp_path / "b.csv", resaved) == answers(
        prices, prices.with_name("a.csv")
    )


def test_evaluate_says_what_units_its_loss_has(prices):
    facts = convas("evaluate", prices)
    assert facts["metrics"]["loss"] == pytest.approx(facts["metrics"]["rmse"] ** 2)
    assert "own units" in facts["note"]


def test_a_run_keeps_its_reading_when_guesses_change(tmp_path):
    frame = samples.people(60)[["age", "bought"]].assign(month=[202001 + i % 12 for i in range(60)])
    frame.to_csv(tmp_path / "a.csv", index=False)
    choices = ("--target", "bought", "--column", "month=number")
    convas("new", tmp_path / "a", "--data", tmp_path / "a.csv", *choices)
    convas("train", tmp_path / "a", "--epochs", 1)
    before, run = convas("evaluate", tmp_path / "a"), Runs.of(tmp_path / "a").with_model()
    document = run.document()  # as if the number had been a guess
    (run.folder / "test.json").unlink()  # a stored score would stand in
    run.save_document(document.changed(data=document.data.changed(columns={})))
    assert convas("evaluate", tmp_path / "a")["metrics"] == before["metrics"]
