"""Cells mean what they say: units, times, codes, missing-value codes and spread-out dates."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from engine.data.decoding.column_formats import guess_format, missing_codes
from engine.data.decoding.column_types import guess_type
from engine.data.decoding.columns import read_column, show
from engine.project import file
from engine.project.data import Data
from engine.project.schema import TableReading
from engine.sources.reading import load
from tests.helpers import convas, refusal, saved, trained_on

RNG = np.random.default_rng(0)
X = RNG.normal(size=300).round(2)


def guessed(texts, name="a"):
    series = pd.Series(texts, name=name, dtype=object)
    kind = guess_type(series)
    return read_column(series, kind, TableReading(decimal="point"), guess_format(series, kind))


def columns(path, *arguments):
    return {each["name"]: each for each in convas("data", path, *arguments)["columns"]}


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["102 km", "1,200 KM", "7km", "500 m", "15"], [102, 1200, 7, 0.5, 15]),
        (["134 000 km", "1 234 567.5 km", "12'500 km"], [134_000, 1_234_567.5, 12_500]),
        (["23,4 kmpl", "7 kmpl"], [23.4, 7]),
        (["1h 17m", "2h 5m", "19h", "5m"], [77, 125, 1140, 5]),
        (["5'11\"", "6'0\"", "6 ft 1 in"], [71, 72, 73]),
        (["512GB", "256 GB", "1TB"], [512, 256, 1024]),
        (["$1.2M", "$500K", "$900"], [1.2e6, 5e5, 900]),
        (["₹ 5 Lakh", "1.2 Cr", "45 Lac"], [5e5, 1.2e7, 4.5e6]),
        (["Rs. 2,92,667", "Rs. 950"], [292_667, 950]),
        (["€ 5.50", "€ -"], [5.5, 0]),
        (["R$ 12", "R$ 7"], [12, 7]),
        (["-3.5 °C", "20°C"], [-3.5, 20]),
        (["5.6 L/100km", "7 l/100km"], [5.6, 7]),
        (["12 m", "130 m"], [12, 130]),
        (["59:30", "1:02:30", "45:00"], [59.5, 62.5, 45]),
    ],
)
def test_a_number_is_read_in_its_columns_unit(texts, values):
    assert guessed(texts).values == pytest.approx(values)


@pytest.mark.parametrize(
    "texts",
    [
        ["non-stop", "1 stop", "2 stops"],
        ["1st", "2nd", "3rd"],
        ["2 BHK", "4 Bedroom", "1 RK"],
        [*"1241" * 20, "1B", "2A", "2C"],
        ["12 Main St", "4 High Rd"],
    ],
)
def test_what_only_begins_with_a_number_is_a_category(texts):
    assert guessed(texts).type == "category"


def test_a_time_of_day_is_not_a_duration():
    times = guessed(["22:22", "7:30 PM", "12:15 am", "9h30", "06:00:36"])
    assert (times.type, times.values) == (
        "time",
        pytest.approx([22 + 22 / 60, 19.5, 0.25, 9.5, 6.01]),
    )
    assert guessed(["3:30", "4:15"], "lap time").type == "number"
    digits = guessed([f"{hour:02}{hour + 30}" for hour in range(24)], "DepTime")
    assert show(digits, digits.values[13]) == "13:43"


def test_a_model_takes_units_and_times_as_they_were_written(tmp_path):
    km, minutes = RNG.integers(10, 150, 300), RNG.integers(30, 600, 300)
    project = trained_on(
        tmp_path,
        driven=[f"{each} km" for each in km],
        took=[f"{each // 60}h {each % 60}m" for each in minutes],
        left=[f"{each % 24:02}:{each % 60:02}" for each in km],
        price=200 - km + minutes / 10,
    )
    new = saved(
        tmp_path / "new.csv",
        driven=["100 km", "100000 m", "100", "100 kg"],
        took=["2h 0m", "120 min", "2:00", "2h"],
        left=["16:40", "4:40 PM", "16:40:00", "16:40"],
    )
    *alike, strange = convas("predict", project, new)["predictions"]
    assert len({each["value"] for each in alike}) == 1 and abs(alike[0]["value"] - 112) < 15
    assert "“100 kg”, which is no number of km" in strange["error"]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([-999, 12.5, 14, 17], ("-999",)),
        ([-200, -200, *range(600, 2000, 50)], ("-200",)),
        ([-9999, 9999, 1, 2, 3], ("-9999", "9999")),
        ([2**31 - 1, 1e9, 5, 80_000], ("2147483647",)),
        ([65_535, 1, 2, 3], ("65535",)),
        ([65_535, 40_000, 2, 3], ()),
        ([99, 99, 1, 2, 3, 4, 5], ("99",)),
        ([99, 99, *range(18, 90)], ()),
        ([999, 999, 19, 49, 99, 199], ()),
        ([-999, -700, -300, 0, 800], ()),
        ([-100, -100, -50, 0, 50, 100], ()),
    ],
)
def test_a_missing_value_code_lies_far_from_the_values(values, codes):
    assert missing_codes(np.array(values, float)) == codes


def test_minus_999_is_missing_until_the_user_keeps_it(tmp_path):
    level = np.where(np.arange(300) % 10, 15 + X, -999)
    project = trained_on(tmp_path, x=level, y=30 + 2 * X)
    data = tmp_path / "data.csv"
    assert columns(data)["x"]["missing"] == 30
    assert columns(data, "--column", "x=keep:-999")["x"]["missing"] == 0
    new = saved(tmp_path / "new.csv", x=["-999", "NA"], other=[1, 2])
    coded, blank = convas("predict", project, new)["predictions"]
    assert coded["value"] == blank["value"] and coded["note"] == blank["note"]
    convas("set", project, "--column", "x=keep:-999")
    assert not file.load(project).data.source_schema.format_of("x").missing
    convas("set", project, "--column", "x=auto")
    assert file.load(project).data.source_schema.format_of("x").missing == ("-999",)


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        (["NA", "EU", "APAC"], 3),
        (["--", "-", "0", "+", "++"], 5),
        (["250.1", "250.10", "V45"], 3),
        (["hid", "hId", "hed", "hEd"], 4),
        (["yes", "Yes", "NO", "no"], 2),
        (["yes", "no", "NA"], 2),
        (["YES", "NO", "NA"], 2),
        (["1", "1.0", "2"], 2),
    ],
)
def test_classes_are_those_that_the_cells_spell(written, classes, tmp_path):
    path = saved(tmp_path / "a.csv", x=X, kind=np.resize(written, 300))
    assert len(convas("data", path)["classes"]) == classes


def test_the_user_says_which_cells_are_classes(tmp_path):
    path = saved(tmp_path / "a.csv", x=X, kind=np.resize(["0", "1", "NA"], 300))
    assert convas("data", path, "--column", "kind=keep:NA")["classes"] == ["0", "1", "NA"]
    saved(path, x=X, kind=np.resize(["EU", "US", "NA"], 300))
    assert convas("data", path, "--column", "kind=missing:NA")["classes"] == ["EU", "US"]
    saved(path, x=X, kind=np.resize(["3.1", "3.10", "3.2"], 300))
    assert len(convas("data", path, "--task", "classification")["classes"]) == 3


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("date_of_birth", 1925, 1995),
        ("DOB", 1960, 2020),
        ("sold", 1998, 2005),
        ("due", 2020, 2055),
        ("day", 1950, 1955),
    ],
)
def test_years_of_two_digits_keep_their_century(name, first, last):
    days = pd.date_range(f"{first}-01-31", f"{last}-12-31", periods=300)
    column = guessed(days.strftime("%m/%d/%y"), name)
    assert [show(column, column.values[each])[:4] for each in (0, -1)] == [str(first), str(last)]


def test_nobody_is_born_in_the_future():
    column = guessed([f"01/31/{year:02}" for year in range(100)], "born")
    assert show(column, column.values.max())[:4] == str(date.today().year)


@pytest.mark.parametrize("alone", [False, True])
def test_times_are_those_on_the_local_clock(alone, tmp_path):
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(0, 24 * 60, 1000), "h")
    more = {} if alone else {"x": np.arange(1000) % 7}
    opened = np.where((when.hour >= 9) & (when.hour < 18), "yes", "no")
    project = trained_on(
        tmp_path, time=when.strftime("%Y-%m-%dT%H:%M:%S+09:00"), **more, open=opened
    )
    times = ["2024-02-05 12:00:00", "2024-02-05 03:00:00", *["2024-02-05T03:00:00Z"] * (not alone)]
    new = saved(tmp_path / "new.csv", time=times, **dict.fromkeys(more, 0))
    answers = [each["label"] for each in convas("predict", project, new)["predictions"]]
    assert answers == ["yes", "no", "yes"][: len(times)]


HOURS = pd.date_range("2023-12-28", periods=300, freq="h")


@pytest.mark.parametrize(
    "parts",
    [
        {"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour},
        {
            "Año": HOURS.year,
            "Mes": HOURS.strftime("%B"),
            "Día": HOURS.day,
            "Hora": HOURS.strftime("%H:%M"),
        },
        {"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H.%M.%S")},
    ],
)
def test_a_date_in_parts_is_the_date_in_one_column(parts, tmp_path):
    whole, spread = (
        load(Data(source=str(saved(tmp_path / "a.csv", **each, level=X)), task="regression"))
        for each in ({"when": HOURS}, parts)
    )
    np.testing.assert_allclose(spread.packed, whole.packed, atol=1e-5)


def test_a_date_in_parts_is_predicted_from_its_parts_and_can_be_undone(tmp_path):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(0, 900, 300), "D")
    project = trained_on(tmp_path, year=days.year, month=days.month, day=days.day, x=X, y=X * 2)
    new = saved(tmp_path / "new.csv", x=[0, 0], year=[2021, 2021], month=["May", "2"], day=[3, 30])
    answered, impossible = convas("predict", project, new)["predictions"]
    assert abs(answered["value"]) < 0.5 and "2021, 2, 30" in impossible["error"]
    apart = columns(tmp_path / "data.csv", "--column", "date=unused")
    assert [name for name, each in apart.items() if each["used"]] == ["year", "month", "day", "x"]


def test_the_last_row_to_predict_and_an_empty_one_get_their_answers(tmp_path):
    project = trained_on(
        tmp_path, quality=RNG.choice(["Good", "Poor", "Average"], 300), x=X, price=3 * X
    )
    (tmp_path / "new.csv").write_text("quality,x\nGood,1\nNA,NA\nAverage,2\n")
    _, empty, last = convas("predict", project, tmp_path / "new.csv")["predictions"]
    assert "Every input is missing" in empty["note"] and last["value"] > 4


def test_a_wrong_choice_for_a_column_is_refused(tmp_path):
    path = saved(tmp_path / "a.csv", x=X, y=X)
    assert "last_year" in refusal("data", path, "--column", "x=last_year:soon")


def test_a_row_to_predict_that_cannot_be_trusted_says_why(tmp_path):
    paid, member = [f"Rs. {each}" for each in range(100, 400)], np.arange(300) % 2
    project = trained_on(tmp_path, paid=paid, member=member, y=X)
    rows = ["₹200,TRUE", "INR 200,true", "$200,TRUE", "-,FALSE", "200,1,0,TRUE", "200,FALSE"]
    (tmp_path / "new.csv").write_text("\n".join(["paid,member", *rows]), "utf-8")
    first, alike, dollars, dash, overlong, last = convas("predict", project, tmp_path / "new.csv")[
        "predictions"
    ]
    assert first["value"] == alike["value"] != last["value"]
    assert "no number of ₹" in dollars["error"] and "never was in training" in dash["note"]
    assert "more cells than the header" in overlong["error"]


def test_a_time_is_not_added_to_a_date_that_has_it_already(tmp_path):
    project = trained_on(
        tmp_path,
        "--task",
        "regression",
        Date=HOURS.date,
        Time=HOURS.strftime("%H:%M"),
        y=HOURS.hour + X,
    )
    new = saved(
        tmp_path / "new.csv",
        Date=["2024-01-05", "2024-01-05 13:08:00", "2024-01-05"],
        Time=["13:08", "13:08", "13.08"],
    )
    plain, twice, unclear = convas("predict", project, new)["predictions"]
    assert plain["value"] == twice["value"] and "13.08" in unclear["error"]


def test_a_chosen_type_that_fits_no_cell_is_told(tmp_path):
    path = saved(tmp_path / "a.csv", height=np.resize(["6-2", "5-11"], 300), x=X, y=X[::-1])
    assert "“6-2”" in str(convas("data", path, "--column", "height=number")["findings"])


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        ([*(f"{n}M" for n in range(30)), *["Varies"] * 9], [29e6, *[np.nan] * 9]),
        ([f"{n},000+" for n in range(1, 30)], [28_000, 29_000]),
        ([*(f"{n}.5" for n in range(30)), *["<0.1", "1.6 Turbo"] * 4], [0.1, 1.6]),
    ],
)
def test_remarks_that_recur_among_numbers_are_passed_over(texts, values):
    column = guessed(texts)
    assert not column.unreadable
    assert column.values[-len(values) :] == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize("text", ["2 Acres", "ask@example.org"])
def test_a_unit_or_a_personal_detail_is_no_remark(text):
    assert len(guessed([*map(str, range(900, 960)), *[text] * 3]).unreadable) == 3


def test_a_model_takes_the_remarks_that_training_met_and_no_others(tmp_path):
    volume = [f"{2 + each / 4:.1f}{'' if n % 12 else ' Turbo'}" for n, each in enumerate(X)]
    project = trained_on(tmp_path, volume=volume, x=X[::-1], y=X)
    new = saved(tmp_path / "new.csv", volume=["1.6", "1.6 turbo", "1.6"], x=["1", "1", "1 Turbo"])
    bare, remarked, mistaken = convas("predict", project, new)["predictions"]
    assert bare["value"] == remarked["value"] and "no number" in mistaken["error"]


@pytest.mark.parametrize(
    ("others", "kept"),
    [(["EMEA", "APAC", "Japan"], True), (["Europe", "North America"], False), (["A", "B"], False)],
)
def test_na_is_the_region_that_the_others_lack(others, kept):
    assert guessed([*others, "NA"]).missing[-1] != kept


def test_absurd_values_are_named_with_their_row(tmp_path):
    days = (np.datetime64("2015-01-01") + np.arange(300) % 60).astype(str)
    days[4], rating = "1905-07-12", np.where(np.arange(300) == 12, 6e8, 3 + X / 2)
    path = saved(tmp_path / "a.csv", day=days, skewed=np.exp(1.5 * X[::-1]), rating=rating)
    first, second = (
        f["message"] for f in convas("data", path)["findings"] if f["kind"] == "absurd"
    )
    assert "rating holds 600000000 in row 13" in first and "day holds 1905-07-12 in row 5" in second
