"""A table saved in any ordinary way reads as the clean one does."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from engine.project.data import ColumnChoice, Data, Split
from engine.sources.reading import load
from tests import samples
from tests.helpers import SHARED, convas, needs_shared, refusal

PEOPLE = samples.people(120)
CLEAN = PEOPLE.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)


def dated(layout):
    return PEOPLE.assign(joined=pd.to_datetime(PEOPLE.joined).dt.strftime(layout)).to_csv(
        index=False
    )


SAVED_AS = {
    "semicolons and decimal commas": PEOPLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": PEOPLE.to_csv(index=False, decimal=","),
    "tabs": PEOPLE.to_csv(index=False, sep="\t"),
    "all quoted": PEOPLE.to_csv(index=False, quoting=1),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-8 with a mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "a title": "Customers, by year\n\n" + CLEAN,
    "export details": "sep=,\nExported:,2024-01-01,,,,,\n,,,,,,\n" + CLEAN,
    "a row of groups": "Who,,About,,,,\n" + CLEAN,
    "a row of units": f"{HEADER}\n,,(years),k€,,,\n{BODY}",
    "empty rows and columns": CLEAN.replace("\n", ",,\n\n") + ",,,,,,,,\n",
    "a totals row": CLEAN + "Total,,5000,4000.5,,,\n",
    "NA": PEOPLE.to_csv(index=False, na_rep="NA"),
    "question marks": PEOPLE.to_csv(index=False, na_rep="?"),
    "capitals in the header": f"{HEADER.upper()}\n{BODY}",
    "a header without underscores": f"{HEADER.upper().replace('_', '')}\n{BODY}",
    "capitals in a value": CLEAN.replace("Oslo", " OSLO ", 1).replace(",yes", ",Yes", 1),
    "currency signs": PEOPLE.assign(income=PEOPLE.income.map("${:.2f}".format, "ignore")).to_csv(
        index=False
    ),
    "a remark": "# made by us, on Monday, for you, and, others, too, here\n" + CLEAN,
    "the header again": CLEAN.replace("\n1050,", f"\n{HEADER}\n1050,"),
    "row names as R writes them": PEOPLE.to_csv(index_label=False),
    "an index without a name": PEOPLE.set_index(np.arange(120) * 7 % 121).to_csv(),
    "a word for gaps": PEOPLE.to_csv(index=False, na_rep="unknown"),
    "full-width letters": CLEAN.replace("Oslo", "\uff2fslo", 1),
    "weekdays": dated("%A, %B %d, %Y"),
    "a zone's name": dated("%Y-%m-%d 00:00 CET"),
    "days first": dated("%d/%m/%Y"),
    "months first": dated("%m/%d/%y"),
    "months by name": dated("%d %b %Y"),
}


def read(path, content, **settings):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load(Data(source=str(path), **settings))


@pytest.mark.parametrize("way", SAVED_AS)
def test_reads_as_the_clean_file(way, tmp_path):
    clean, saved = read(tmp_path / "a.csv", CLEAN), read(tmp_path / "b.csv", SAVED_AS[way])
    assert saved.signature == clean.signature
    np.testing.assert_array_equal(saved.samples.targets, clean.samples.targets)
    np.testing.assert_allclose(saved.packed, clean.packed, atol=1e-5)


def test_a_workbook_reads_as_the_clean_file(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": []}).to_excel(book, sheet_name="Cover", index=False)
        PEOPLE.assign(joined=pd.to_datetime(PEOPLE.joined)).to_excel(
            book, sheet_name="People", index=False, startrow=2, startcol=1
        )
    book = load(Data(source=str(tmp_path / "a.xlsx")))
    np.testing.assert_allclose(book.packed, read(tmp_path / "a.csv", CLEAN).packed, atol=1e-5)
    assert book.samples.sheets == ("Cover", "People")


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_compressed_table_reads_as_the_clean_file(tmp_path):
    clean = read(tmp_path / "a.csv", CLEAN).packed
    PEOPLE.to_excel(tmp_path / "a.xlsx", index=False)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode("utf-16")))
    for path in (
        tmp_path / "a.csv.gz",
        zipped(tmp_path / "a.zip", {"README.txt": "Hi", "in/a.csv": CLEAN, "__MACOSX/a.csv": ""}),
        zipped(tmp_path / "b.zip", {"a.xlsx": (tmp_path / "a.xlsx").read_bytes()}),
    ):
        np.testing.assert_allclose(load(Data(source=str(path))).packed, clean, atol=1e-5)


def test_what_is_wrong_with_a_compressed_table_is_named(tmp_path):
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-20])
    (tmp_path / "huge.csv.gz").write_bytes(gzip.compress(b"0,0\n" * 2_500_000) * 101)
    assert "cannot be unpacked" in refusal("data", tmp_path / "cut.csv.gz")
    assert "limit of 1 GB" in refusal("data", tmp_path / "huge.csv.gz")
    assert "several" in refusal("data", zipped(tmp_path / "a.zip", {"a.csv": "", "b.csv": ""}))
    assert "no table" in refusal("data", zipped(tmp_path / "b.zip", {"a.pdf": ""}))


def serials(days):
    return (days - pd.Timestamp("1899-12-30")).days


@pytest.mark.parametrize(
    ("name", "step", "written"),
    [
        ("Day", "D", serials),
        ("created_at", "3D", serials),
        ("a", "ME", serials),
        ("a", "W", serials),
        ("a", "B", serials),
        ("Year", "YS", lambda days: days.year),
        ("a", "MS", lambda days: days.strftime("%Y%m")),
        ("a", "W", lambda days: days.strftime("%Y%m%d")),
    ],
)
def test_dates_that_are_written_as_numbers(name, step, written, tmp_path):
    days = pd.date_range("2011-01-01", periods=90, freq=step)
    frame = pd.DataFrame({name: written(days), "v": np.arange(90) / 7})
    found = read(tmp_path / "a.csv", frame.to_csv(index=False))
    assert found.signature.task.name == "forecast"
    assert [row[0] for row in found.samples.preview] == list(days.strftime("%Y-%m-%d"))


def test_amounts_are_no_dates_and_a_doubt_is_told(tmp_path):
    rng = np.random.default_rng(0)
    amounts = {
        "cost per day": rng.integers(10_000, 90_000, 120),
        "value": rng.integers(190_000, 210_000, 120),
        "shipped": rng.integers(44_000, 45_000, 120),
    }
    pd.DataFrame(amounts).assign(y=PEOPLE.bought).to_csv(tmp_path / "a.csv", index=False)
    facts = convas("data", tmp_path / "a.csv")
    assert [each["type"] for each in facts["columns"][:3]] == ["number"] * 3
    [doubt] = [each["message"] for each in facts["findings"] if each["kind"] == "day_numbers"]
    assert doubt.startswith("shipped")
    told = convas("data", tmp_path / "a.csv", "--column", doubt.split('"')[1])
    assert told["columns"][2]["spread"].startswith("2020-06")


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        (["customer_id", "bought", "age", "income"], "bought"),
        (["kind", "income", "age", "year"], "kind"),
        (["sex", "age", "income"], "income"),
        (["kind", "income", "age"], "kind"),
        (["joined", "spent", "state"], "spent"),
        (["bought", "income", "spent"], "spent"),
        (["age", "price", "income", "year"], "price"),
    ],
)
def test_the_guessed_target(columns, target, tmp_path):
    frame = PEOPLE.assign(
        kind=PEOPLE.city, sex=PEOPLE.bought, year=2020 + PEOPLE.age % 3, price=PEOPLE.age * 1.5,
        spent=PEOPLE.age * 2.5, state="checked",
    )  # fmt: skip
    assert read(tmp_path / "a.csv", frame[columns].to_csv(index=False)).interface.target == target


def test_types_and_roles(people_file):
    columns = convas("data", people_file)["columns"]
    assert [(each["type"], each["used"]) for each in columns[:6]] == [
        ("id", False), ("date", True), ("number", True), ("number", True), ("category", True), ("text", False),
    ]  # fmt: skip
    assert columns[3]["missing"] == samples.people().income.isna().sum()


def test_names_may_end_in_colons(tmp_path):
    header = HEADER.replace(",", ":,") + ":"
    found = read(tmp_path / "a.csv", f"By:,Ann,On:,Monday,,,\n{header}\n{BODY}")
    np.testing.assert_allclose(found.packed, read(tmp_path / "b.csv", CLEAN).packed, atol=1e-5)


def test_a_stray_remark_is_no_target(tmp_path):
    rows = "".join(f"{i * 7 % 50},{i % 2},{'late,note' if i == 90 else ','}\n" for i in range(100))
    assert read(tmp_path / "a.csv", "x,y,,\n" + rows).samples.interface.target == "y"


def test_columns_without_a_header_are_numbered(tmp_path):
    assert tuple(read(tmp_path / "a.csv", BODY).interface.source_schema.columns) == tuple(
        f"column_{i}" for i in range(1, 8)
    )


def test_codes_keep_their_leading_zeros(tmp_path):
    text = "area,y\n" + "".join(f"{['007', '7', '070'][i % 3]},{i % 2}\n" for i in range(60))
    assert read(tmp_path / "a.csv", text).interface.ports[0].choices == ("007", "070", "7")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        (HEADER + "\n", "no rows"),
        ("a,b\n1,x\n2,x\n3,x\n", "one class"),
        (
            "when,a,y\n01/02/2024,1,0\n03/04/2024,2,1\n",
            "01/02/2024 could have its day or its month first",
        ),
        ("a;y\n1,234;0\n2,345;1\n", "decimals or thousands"),
        ("a;y\n1.234;0\n345;1\n", "point in 1.234"),
        (CLEAN + "1,2020-01-01,3,4,Oslo,a,b,yes\n", "more cells"),
        (bytes(range(256)) * 9, "no table"),
    ],
)
def test_what_cannot_be_read_is_named(content, words, tmp_path):
    (tmp_path / "a.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert words in refusal("data", tmp_path / "a.csv")


@pytest.mark.parametrize("layout", ["%b-%y", "%m/%Y", "%Y/%m", "%d/%m/%Y", "%m/%d/%y", "%Y-%m"])
def test_months_in_any_spelling_make_a_forecast(layout, tmp_path):
    months = pd.date_range("1964-01-01", periods=90, freq="MS")
    frame = pd.DataFrame({"month": months.strftime(layout), "note": "same", "v": np.arange(90) / 7})
    found = read(tmp_path / "a.csv", frame.to_csv(index=False))
    assert found.signature.task.name == "forecast"
    assert [row[0] for row in found.samples.preview] == list(months.strftime("%Y-%m-%d"))


@pytest.mark.parametrize(
    ("name", "written", "shown"),
    [
        ("a", "12.5-", "-12.5"),
        ("a", "10²", "10²"),
        ("a", "Q2 1990", "1990-04-01"),
        ("a", "5 Mar 55 7:30 PM", "1955-03-05 19:30:00"),
        ("a", "1990M02", "1990-02-01"),
        ("a", "2021-W01", "2021-01-04"),
        ("a", "March 4th 2021", "2021-03-04"),
        ("timestamp", "1700000000000", "2023-11-14 22:13:20"),
    ],
)
def test_a_cell_means_what_it_says(name, written, shown, tmp_path):
    text = f"{name},b,z\n" + "".join(f"{written},{i}.5,{i % 2}\n" for i in range(9))
    assert read(tmp_path / "a.csv", text).samples.preview[0][0] == shown


def test_a_minus_beside_a_plus_is_a_class(tmp_path):
    signs = PEOPLE.assign(bought=PEOPLE.bought.map({"yes": "+", "no": "-"}))
    assert read(tmp_path / "a.csv", signs.to_csv(index=False)).signature.classes == ("+", "-")


def test_one_column_with_decimal_commas_is_one_series(tmp_path):
    found = read(tmp_path / "a.csv", "sales\n" + "".join(f"{i},5\n" for i in range(50)))
    assert (found.signature.task.name, found.samples.targets[0]) == ("forecast", 30.5)


def test_a_closing_row_of_sums_needs_no_label(tmp_path):
    numbers = PEOPLE[["age", "income"]].dropna()
    text = numbers.to_csv(index=False) + f"{numbers.age.sum()},{numbers.income.sum():.2f}\n"
    assert len(read(tmp_path / "a.csv", text).samples) == len(numbers)


@pytest.mark.parametrize("above", ["", "Exported by,Ann,,\nOn,Monday,,\n\n"])
def test_the_header_of_a_table_without_numbers(above, tmp_path):
    rows = np.random.default_rng(0).choice(["spam", "ham"], (90, 4))
    text = above + "a,b,c,spam\n" + "".join(",".join(row) + "\n" for row in rows)
    assert tuple(read(tmp_path / "a.csv", text).interface.source_schema.columns) == (
        "a",
        "b",
        "c",
        "spam",
    )


def test_a_test_file_without_a_header_and_with_a_new_class(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    others = samples.people(119).to_csv(index=False, header=False)
    (tmp_path / "b.csv").write_text(others.replace(",yes", ",maybe"), encoding="utf-8")
    facts = convas("data", tmp_path / "a.csv", "--test", tmp_path / "b.csv")
    assert facts["parts"]["test"] == 119
    assert "unlearned_classes" in [each["kind"] for each in facts["findings"]]


def test_dated_rows_say_what_a_forecast_would_and_does_use(tmp_path):
    frame = pd.read_csv(samples.seasons(tmp_path / "a.csv")).assign(shop=["a", "b"] * 200)
    frame.to_csv(tmp_path / "a.csv", index=False)
    arguments = ("data", tmp_path / "a.csv", "--target", "sales")
    assert "in_time" in [each["kind"] for each in convas(*arguments)["findings"]]
    assert not convas(*arguments, "--task", "forecast")["columns"][2]["used"]


def test_a_label_is_no_step_of_a_series_and_flags_are_no_pixels(tmp_path):
    waves = convas("data", samples.waves(tmp_path / "waves.txt"), "--task", "anomaly")
    np.savetxt(tmp_path / "a.csv", np.random.default_rng(0).integers(0, 2, (50, 257)), "%d", ",")
    assert (waves["shape"], convas("data", tmp_path / "a.csv")["kind"]) == ([40, 1], "table")


def test_a_command_overrules_a_columns_type_and_role(people_file):
    facts = convas("data", people_file, "--column", "age=category", "--column", "city=unused")
    assert (facts["columns"][2]["type"], facts["columns"][4]["used"]) == ("category", False)
    assert "no column town" in refusal("data", people_file, "--column", "town=unused")
    assert "one of number, category" in refusal("data", people_file, "--column", "age=whole")


def test_a_test_file_does_not_change_a_columns_type(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    resaved = PEOPLE.assign(joined=serials(pd.DatetimeIndex(PEOPLE.joined)))
    resaved.to_csv(tmp_path / "b.csv", index=False)
    both = convas("data", tmp_path / "a.csv", "--test", tmp_path / "b.csv")
    assert both["columns"][1] == convas("data", tmp_path / "a.csv")["columns"][1]


def test_what_is_passed_over_is_told_with_its_cause(tmp_path):
    def findings(frame, *arguments):
        frame.to_csv(tmp_path / "a.csv", index=False)
        return str(convas("data", tmp_path / "a.csv", *arguments)["findings"])

    days = pd.read_csv(samples.seasons(tmp_path / "a.csv")).assign(rain=["1"] * 399 + ["<1"])
    assert "“<1”" in findings(days, "--task", "forecast", "--target", "sales")


def test_an_id_is_no_target_and_json_no_table(people_file, tmp_path):
    assert "every row" in refusal("data", people_file, "--target", "customer_id")
    PEOPLE.to_json(tmp_path / "a.json", indent=2)
    assert "as CSV" in refusal("data", tmp_path / "a.json")


def test_a_missing_target_or_file_is_named(people_file):
    assert "no column price" in refusal("data", people_file, "--target", "price")
    assert "no data at" in refusal("data", people_file.with_name("gone.csv"))


def test_preparation_is_fitted_on_training_rows_only(tmp_path):
    first = read(tmp_path / "a.csv", CLEAN, split=Split(repeats_together=False))
    changed = PEOPLE.copy()
    changed.loc[np.concatenate(first.sets[1:]), ["income", "city"]] = [1e3, "Unseen"]
    second = read(
        tmp_path / "b.csv", changed.to_csv(index=False), split=Split(repeats_together=False)
    )
    assert second.preparation.model == first.preparation.model


def test_a_marked_value_counts_as_missing(tmp_path):
    marked = read(
        tmp_path / "a.csv",
        PEOPLE.to_csv(index=False, na_rep="-999"),
        columns={"income": ColumnChoice(missing=("-999",))},
    )
    np.testing.assert_allclose(marked.packed, read(tmp_path / "b.csv", CLEAN).packed, atol=1e-5)


def test_rows_of_pixels_and_of_series_are_recognised(tmp_path):
    x, y = samples.starter(100)
    np.savetxt(tmp_path / "pixels.csv", np.column_stack([y, x.reshape(100, -1)]), "%d", ",")
    pixels, waves = (
        convas("data", tmp_path / "pixels.csv"),
        convas("data", samples.waves(tmp_path / "waves.txt")),
    )
    assert (pixels["shape"], len(pixels["classes"])) == ([28, 28, 1], 10)
    assert (waves["shape"], waves["classes"]) == ([40, 1], ["1", "2"])


@needs_shared
@pytest.mark.parametrize(
    ("name", "rows", "task"),
    [
        ("pima", 768, "classification"),
        ("winequality-white", 4898, "regression"),
        ("auto_imports", 201, "regression"),
        ("mammography", 11_183, "classification"),
        ("daily-min-temperatures", 3620, "forecast"),
    ],
)
def test_public_tables(name, rows, task):
    facts = convas("data", SHARED / "tables" / f"{name}.csv")
    assert (facts["samples"], facts["task"], facts["target"]) == (
        rows,
        task,
        facts["columns"][-1]["name"],
    )
