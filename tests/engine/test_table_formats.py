"""Parquet, ARFF, encodings, and the tables of reports."""

import arro3.core
import arro3.io
import numpy as np
import pandas as pd
import pytest

from engine.project.data import Data
from engine.sources.reading import load
from tests import samples
from tests.helpers import convas, refusal, saved

PEOPLE = samples.people(120)


def packed(path):
    return load(Data(source=str(path))).packed


def names(path, *arguments):
    return [each["name"] for each in convas("data", path, *arguments)["columns"]]


def test_parquet_reads_as_the_csv_file(tmp_path):
    def array(values):
        is_text = values.dtype.kind not in "if"
        kind = arro3.core.DataType.string() if is_text else arro3.core.DataType.float64()
        return arro3.core.Array([None if each != each else each for each in values.tolist()], kind)

    columns = {name: array(values) for name, values in PEOPLE.items()}
    columns["__index_level_0__"] = array(PEOPLE.age)
    arro3.io.write_parquet(arro3.core.Table.from_pydict(columns), tmp_path / "a.parquet")
    np.testing.assert_allclose(
        packed(tmp_path / "a.parquet"), packed(saved(tmp_path / "a.csv", **PEOPLE))
    )
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "a.parquet").read_bytes()[:-30])
    assert "cannot be read as Parquet" in refusal("data", tmp_path / "cut.parquet")


@pytest.mark.parametrize("sparse", [False, True])
def test_arff_is_read_by_its_declarations(sparse, tmp_path):
    head = "% by one, two, three\n@RELATION t\n@attribute\t'a b' numeric\n@attribute code {0,1,2}\n"
    head += "@attribute seen date 'yyyy-MM-dd'\n@attribute c {u,v}\n@data\n% no row\n"
    rows = [
        (i / 7 if i else "?", i % 3, f"2024-01-{i % 28 + 1:02}", "uv"[i % 2]) for i in range(60)
    ]
    layout = "{{0 {},1 {},2 {},3 {}}}\n" if sparse else "{},{},{},{}\n"
    (tmp_path / "a.arff").write_text(head + "".join(layout.format(*row) for row in rows))
    facts = convas("data", tmp_path / "a.arff")
    read = [(each["name"], each["type"], each["missing"]) for each in facts["columns"]]
    assert read == [
        ("a b", "number", 1),
        ("code", "category", 0),
        ("seen", "date", 0),
        ("c", "category", 0),
    ]
    (tmp_path / "a.arff").write_text(head + "1,7,2024-01-01,u\n")
    assert "cannot be read as ARFF" in refusal("data", tmp_path / "a.arff")


@pytest.mark.parametrize("name", ["Año", "m²", "Größe", "°C", "£", "préférence", "São", "µg/m³"])
def test_a_western_windows_file_comes_out_right(name, tmp_path):
    (tmp_path / "a.csv").write_bytes(
        PEOPLE.rename(columns={"age": name}).to_csv(index=False).encode("cp1252")
    )
    assert name in names(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("name", "page", "alphabet"),
    [
        ("возраст", "cp1251", "cyrillic"),
        ("データの年齢", "cp932", "japanese"),
        ("płeć", "cp1250", "central_european"),
    ],
)
def test_another_alphabet_is_noticed_and_can_be_set(name, page, alphabet, tmp_path):
    text = PEOPLE[["age", "bought"]].rename(columns={"age": name}).to_csv(index=False)
    (tmp_path / "a.csv").write_bytes(text.encode(page))
    assert "looks garbled" in str(convas("data", tmp_path / "a.csv")["findings"])
    for encoding in (page, "utf-8", "utf-16"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        assert name in names(tmp_path / "a.csv", "--set", f"data.table.encoding={alphabet}")


def test_messages_that_spill_into_unnamed_columns_are_read(tmp_path):
    rows = [f"{'ab'[i % 2]},plain words number {i},,," for i in range(400)]
    rows[300] = 'a,Hello there, dear friend, how are you," all well"'
    (tmp_path / "a.csv").write_text("kind,note,,,\n" + "\n".join(rows))
    facts = convas("data", tmp_path / "a.csv")
    assert (facts["samples"], facts["target"]) == (400, "kind")


def test_remarks_in_the_margin_are_no_input(tmp_path):
    rows = (f"{i / 7},{i % 2},{'late,note' if i == 290 else ','}\n" for i in range(300))
    (tmp_path / "a.csv").write_text("x,y,,\n" + "".join(rows))
    roles = [each["role"] for each in convas("data", tmp_path / "a.csv")["columns"]]
    assert roles == ["input", "target", "left out", "left out"]


def test_subtotals_are_no_samples_but_a_shop_called_total_is(tmp_path):
    sales = np.random.default_rng(0).integers(10, 99, (8, 5))

    def samples_with(last):
        rows = np.column_stack([sales, last]).ravel()
        path = saved(
            tmp_path / "a.csv", kind=[*"abcde", "North Total"] * 8, staff=rows // 9, sales=rows
        )
        return convas("data", path)["samples"]

    assert (samples_with(sales.sum(axis=1)), samples_with(sales[:, 0])) == (40, 48)


def test_a_short_table_is_found_above_long_footnotes(tmp_path):
    rows = "".join(f"{2001 + i};{7 * i};{i * i}\n" for i in range(19))
    notes = "".join(f" Note {i}: some words, and more\n" for i in range(15))
    (tmp_path / "a.csv").write_text(f"Cases\nyear;Jan;Feb\n{rows}Total;1197;2109\n{notes}")
    facts = convas("data", tmp_path / "a.csv")
    assert (facts["samples"], facts["target"]) == (19, "Feb")


def test_the_sheet_with_the_target_is_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": [*"abcd"]}).to_excel(book, sheet_name="Cover", index=False)
        PEOPLE.to_excel(book, sheet_name="People", index=False)
    assert names(tmp_path / "a.xlsx", "--target", "bought") == [*PEOPLE]


def test_a_column_named_by_a_dash_does_not_group_the_split(tmp_path):
    path = saved(tmp_path / "a.csv", **PEOPLE.rename(columns={"city": "-"}))
    assert load(Data(source=str(path))).samples.groups is None


def test_days_that_arff_declares_as_categories_are_dates(tmp_path):
    days = [str(19_900_701 + each) for each in range(30)]
    head = f"@relation r\n@attribute timestamp {{{','.join(days)}}}\n@attribute y numeric\n@data\n"
    (tmp_path / "a.arff").write_text(head + "".join(f"{d},{n}.5\n" for n, d in enumerate(days)))
    assert convas("data", tmp_path / "a.arff")["columns"][0]["type"] == "date"


def test_arff_may_have_stray_commas_but_no_further_cell(tmp_path):
    path = tmp_path / "a.arff"
    text = "@relation r\n@attribute x numeric\n@attribute y {a,'b,c'}\n@data\n"
    text += "1,a,\n2,,a\n3,'b,c',\n,a,\n4,'b,c'\n"
    path.write_text(text)
    assert [each["missing"] for each in convas("data", path)["columns"]] == [1, 0]
    path.write_text(text + "5,6,a\n")
    assert "line 10 has 3 cells, but the table has 2" in refusal("data", path)


def test_detecting_the_encoding_is_advised_only_until_it_is_chosen(tmp_path):
    path = saved(tmp_path / "a.csv", where=["Berguvsv\x84gen", "Lane"] * 20, y=[*"aabb"] * 10)
    assert "encoding=detect" in str(convas("data", path)["findings"])
    said = str(convas("data", path, "--set", "data.table.encoding=detect")["findings"])
    assert "garbled" in said and "encoding=detect" not in said
