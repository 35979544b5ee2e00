"""Columns that name a patient, a shop or a person: no leak, and a score that says what it is about."""

import numpy as np
import pandas as pd
import pytest

from engine.data.decoding.columns import Column
from engine.data.decoding.names import words_of
from engine.project import file
from engine.project.data import Data
from engine.sources.codes import has_no_order
from engine.sources.reading import load
from tests import samples
from tests.helpers import convas, saved, trained_on

RNG = np.random.default_rng(0)
WHO = np.repeat(np.arange(1, 41), 20)
TRAITS = {f"f{i}": (RNG.normal(size=41)[WHO] + RNG.normal(0, 0.1, 800)).round(3) for i in range(5)}
ILL = RNG.integers(0, 2, 41)[WHO]
X = RNG.normal(size=800).round(2)
SALES = RNG.normal(0, 100, 41)[WHO] + RNG.normal(0, 5, 800)
EMAILS = np.array([f"someone{each}@example.org" for each in WHO])


def column(facts, name):
    return next(each for each in facts["columns"] if each["name"] == name)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", WHO),
        ("Subject#", WHO),
        ("who", WHO),
        ("recording", [f"r{each}" for each in WHO]),
        ("contact", EMAILS),
    ],
)
def test_a_subject_stays_in_one_set(name, values, tmp_path):
    dataset = load(Data(source=str(saved(tmp_path / "a.csv", **{name: values}, **TRAITS, ill=ILL))))
    training, validation, test = ({*WHO[rows]} for rows in dataset.sets)
    assert validation and test and not (training & (validation | test) or validation & test)
    assert [each.name for each in dataset.interface.ports] == [*TRAITS]


def test_random_labels_of_patients_are_not_predicted(tmp_path):
    project = trained_on(
        tmp_path, "--set", "data.split.test=0.4", patient_id=WHO, **TRAITS, ill=ILL
    )
    scored = convas("evaluate", project)
    assert scored["metrics"]["accuracy"] < 0.8
    assert "about new subjects: no patient_id" in str(scored["notes"])
    again = {name: values + 0.01 for name, values in TRAITS.items()}
    later = saved(tmp_path / "later.csv", patient_id=WHO, **again, ill=ILL)
    assert "mix known and new subjects" in str(convas("evaluate", project, "--on", later)["notes"])


def test_six_subjects_are_enough_for_three_sets(tmp_path):
    facts = convas("data", saved(tmp_path / "a.csv", speaker=WHO % 6, x=X, y=ILL))
    assert facts["group"] == "speaker" and min(facts["parts"].values()) > 100


@pytest.mark.parametrize(
    "overruled",
    [
        ("--set", "data.split.group=none"),
        ("--column", "patient=input"),
        ("--column", "patient=category"),
    ],
)
def test_the_grouping_can_be_overruled(overruled, tmp_path):
    path = saved(tmp_path / "a.csv", patient=WHO, x=X, ill=ILL)
    assert convas("data", path)["group"] == "patient"
    facts = convas("data", path, *overruled)
    assert facts["group"] is None and column(facts, "patient")["used"] == ("--column" in overruled)


def test_patients_who_come_back_are_grouped_from_then_on(tmp_path):
    project, path = (
        tmp_path / "p.convas",
        saved(tmp_path / "a.csv", patient_id=np.arange(800) * 3, x=X, ill=ILL),
    )
    convas("new", project, "--data", path)
    assert file.load(project).data.source_schema.group is None
    saved(path, patient_id=WHO, x=X, ill=ILL)
    assert load(file.load(project).data).interface.source_schema.group == "patient_id"


@pytest.mark.parametrize("name", ["store", "store_id"])
def test_a_shop_is_a_category_that_the_model_learns(name, tmp_path):
    scored = convas("evaluate", trained_on(tmp_path, **{name: WHO}, x=X, sales=SALES))
    assert scored["metrics"]["r2"] > 0.95 and "about known subjects" in str(scored["notes"])
    assert convas("data", tmp_path / "data.csv", "--column", f"{name}=group")["group"] == name


@pytest.mark.parametrize(
    ("name", "target", "kind"),
    [
        ("a", SALES + 100 * X, "category"),
        ("a", WHO**2 + 100 * X, "number"),
        ("a", np.sin(WHO / 3) + X / 2, "number"),
        ("a", X, "number"),
        ("zip code", X, "category"),
        ("years_at_company", X, "number"),
        ("cost per patient", X, "number"),
    ],
)
def test_whole_numbers_are_codes_by_their_name_or_their_lack_of_order(name, target, kind, tmp_path):
    facts = convas("data", saved(tmp_path / "a.csv", **{name: WHO}, x=X[::-1], y=target))
    assert (column(facts, name)["type"], facts["group"]) == (kind, None)


def test_held_out_targets_do_not_decide_that_numbers_are_codes(tmp_path):
    kind = (X > 0).astype(int)
    source = str(saved(tmp_path / "a.csv", a=WHO, x=X, y=kind))
    settings = Data(source=source, target="y", task="regression", split={"test": 0.85})
    held_out = np.ones(800, bool)
    held_out[load(settings).sets.training] = False
    # The same targets in each set, so the same split; but held-out ones now follow the code.
    codes = np.where(held_out, np.argsort(np.argsort(SALES[:800:20]))[WHO % 20 + 20 * kind], WHO)
    saved(tmp_path / "a.csv", a=codes, x=X, y=kind)
    assert has_no_order(*(Column("", "number", v.astype(float), {}) for v in (codes, kind)))
    assert load(settings).interface.source_schema.columns["a"] == "number"


def test_many_codes_show_by_a_small_effect(tmp_path):
    rng = np.random.default_rng(0)
    film, minutes = rng.integers(0, 300, (2, 30_000))
    liked = rng.normal(0, 0.3, 300)[film] + minutes / 300 + rng.normal(size=30_000)
    facts = convas("data", saved(tmp_path / "a.csv", a=film, b=minutes, y=liked.round(3)))
    assert [column(facts, name)["type"] for name in "ab"] == ["category", "number"]


@pytest.mark.parametrize(("numbers", "kind"), [(WHO, "category"), (WHO * 25, "number")])
def test_numbers_that_another_column_spells_out_are_codes(numbers, kind, tmp_path):
    names = [f"kind {each}" for each in WHO]
    facts = convas("data", saved(tmp_path / "a.csv", st=numbers, spelled=names, y=X))
    assert column(facts, "st")["type"] == kind


def test_towns_that_repeat_are_categories(tmp_path):
    towns = [f"New Town {each}" for each in np.arange(800) % 500]
    assert column(convas("data", saved(tmp_path / "a.csv", city=towns, y=X)), "city")["type"] == (
        "category"
    )


def test_a_persons_id_is_not_the_guessed_target(tmp_path):
    columns = {"Price Per Unit": X, "Quantity": WHO, "Survey ResponseID": [*"abcd"] * 200}
    assert convas("data", saved(tmp_path / "a.csv", **columns))["target"] == "Price Per Unit"


def test_check_names_a_group_column_that_is_gone(tmp_path):
    data, project = saved(tmp_path / "a.csv", ward=WHO, **TRAITS, y=X), tmp_path / "p.convas"
    convas("new", project, "--data", data, "--column", "ward=group")
    assert not convas("check", project)["problems"]
    saved(data, **TRAITS, y=X)
    [problem] = convas("check", project)["problems"]
    assert problem["severity"] == "error" and "no column ward" in problem["message"]


def test_no_export_holds_personal_details_that_are_no_input(tmp_path):
    remarks = np.where(np.arange(800) % 50, RNG.choice(list("abcdefgh"), 800), "call 555-867-5309")
    project = trained_on(
        tmp_path,
        contact=EMAILS,
        mobile=4_915_112_340_000 + WHO,
        surname=[f"Nakamura{chr(97 + each % 26)}" for each in WHO],
        remark=remarks,
        x=X,
        diagnosis=np.where(X > 0, "yes", "no"),
    )
    said = []
    for name in ("m.onnx", "m.py", "m.html", "m.ipynb"):
        said.append(str(convas("export", project, tmp_path / name)))
    written = b"".join(each.read_bytes() for each in tmp_path.glob("m.*")) + "".join(said).encode()
    for secret in (b"example.org", b"49151123", b"Nakamura", b"867-5309"):
        assert secret not in written
    assert b"remark" in written
    chosen = load(Data(source=str(tmp_path / "data.csv"), columns={"contact": {"used": True}}))
    assert EMAILS[0] in chosen.interface.ports[0].choices


def test_nothing_of_the_held_out_rows_describes_an_input(tmp_path):
    path = saved(tmp_path / "a.csv", x=X, y=SALES)
    test = saved(tmp_path / "test.csv", x=X[:50] + 1000, y=SALES[:50])
    [port] = load(Data(source=str(path), test_source=str(test))).interface.ports
    assert port.reach[1] < 20


@pytest.mark.parametrize("last", [{"customer_no": WHO}, {"email": EMAILS}])
def test_an_identifier_is_not_guessed_to_be_the_target(last, tmp_path):
    frame = pd.DataFrame({"x": X, "sales": SALES, **last})
    assert convas("data", saved(tmp_path / "a.csv", **frame))["target"] == "sales"


@pytest.mark.parametrize(
    "numbers",
    [
        [f"07123 {456_000 + 7 * each}" for each in WHO],
        1_715_550_083 + 37 * WHO,
        np.resize([4111111111111111, 378282246310005, 30569309025904, 6011111111111117,
                   5555555555554444, 4012888888881881, 3530111333300000,
                   371449635398431, 38520000023237, 5105105105105100], 800),
    ],
)  # fmt: skip
def test_phone_and_card_numbers_are_no_input_under_any_name(numbers, tmp_path):
    assert not column(convas("data", saved(tmp_path / "a.csv", n=numbers, x=X, y=SALES)), "n")[
        "used"
    ]


def test_customers_of_one_row_each_are_known_when_they_come_back(tmp_path):
    ids = 7 * np.arange(800)
    project = trained_on(tmp_path, customer_id=ids, **TRAITS, left=ILL)
    assert "subjects" not in str(convas("evaluate", project)["notes"])
    later = saved(
        tmp_path / "later.csv",
        customer_id=ids,
        **{n: v[::-1] + 1 for n, v in TRAITS.items()},
        left=ILL,
    )
    assert "mix known and new subjects" in str(convas("evaluate", project, "--on", later)["notes"])


def test_a_class_that_blank_cells_give_away_is_named_in_the_model_card(tmp_path):
    kind = np.resize(["shop", "market", "depot"], 800)
    project = trained_on(tmp_path, x=X, opened=np.where(kind == "shop", np.nan, SALES), kind=kind)
    convas("export", project, tmp_path / "card.md")
    assert "which rows are of the class shop" in (tmp_path / "card.md").read_text("utf-8")


@pytest.mark.parametrize("each", [3, 8])
def test_photos_of_one_subject_stay_together_and_known_ones_are_told(each, tmp_path):
    files = [*samples.photos(tmp_path / "photos", 40).rglob("*.*")]
    table = pd.DataFrame({"file": files, "lesion_id": np.arange(80) // each, "label": [*"ab"] * 40})
    earlier, project = (
        saved(tmp_path / "a.csv", **table[np.arange(80) % each > 0]),
        tmp_path / "p.convas",
    )
    assert convas("data", earlier)["group"] == "lesion_id"
    convas("new", project, "--data", earlier, "--from-scratch", "--set", "training.epochs=1")
    convas("train", project)
    scored = convas("evaluate", project, "--on", saved(tmp_path / "b.csv", **table))
    assert "mix known and new subjects" in str(scored["notes"])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("CONTACTLASTNAME", "contact last name"),
        ("addressline1", "address line"),
        ("SPOUSEFIRSTNAME", "spouse first name"),
        ("ADMISSIONDATE", "admission date"),
        ("CUSTOMERID", "customer id"),
        ("LESIONID", "lesion id"),
        *((each.upper(), each) for each in ("invalid", "thyroid", "candidate", "smartphone")),
    ],
)
def test_words_that_run_together_are_parted(name, words):
    assert words_of(name) == words.split()


def test_names_and_addresses_in_capitals_are_no_inputs(tmp_path):
    personal = {
        "CONTACTLASTNAME": [f"Nakamura{each}" for each in WHO],
        "ADDRESS_LINE_1": [f"Long Lane {each}" for each in WHO],
        "ADDRESSLINE2": [f"Suite {each}" if each < 7 else "" for each in WHO],
    }
    facts = convas("data", saved(tmp_path / "a.csv", **personal, x=X, y=SALES))
    assert [each["name"] for each in facts["columns"] if each["used"]] == ["x"]
    assert facts["group"] == "ADDRESS_LINE_1"


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("policy_number", 100_003 + 7 * np.arange(800), "id"),
        ("ORDERNUMBER", WHO, "id"),
        ("job #", 23_000 + 3 * (np.arange(800) % 400), "id"),
        ("team", WHO % 12, "category"),
        ("visit_number", WHO, "number"),
        ("Reynolds number", 5000 * WHO, "number"),
    ],
)
def test_what_numbers_something_is_no_amount(name, values, kind, tmp_path):
    facts = convas("data", saved(tmp_path / "a.csv", **{name: values}, x=X[::-1], y=X))
    assert column(facts, name)["type"] == kind


APPS = np.concatenate([np.arange(650), np.arange(150)])


@pytest.mark.parametrize(
    ("pattern", "rows", "group"),
    [
        ("My app {}", APPS, "text"),
        ("My app {}", np.arange(800), None),
        ("Somebody wrote all these words about it, and many more: {}", APPS, None),
    ],
)
def test_a_name_groups_the_split_if_its_rows_are_near_copies(pattern, rows, group, tmp_path):
    rng = np.random.default_rng(1)
    inputs = {f"f{i}": (rng.normal(size=800)[rows] + X / 50).round(3) for i in range(4)}
    texts = [*map(pattern.format, APPS)]
    assert (
        convas("data", saved(tmp_path / "a.csv", text=texts, **inputs, y=X[APPS]))["group"] == group
    )


def test_subjects_are_known_whatever_their_punctuation_and_told_in_one_sentence(tmp_path):
    def table(mark):
        others = {"store": [f"S{mark}{each}" for each in np.arange(800) % 7], "MONTH_ID": WHO % 12}
        return {"patient": [f"P2{mark}{each:03}" for each in WHO], **others}

    project = trained_on(tmp_path, **table("_"), x=X, ill=ILL)
    later = saved(tmp_path / "later.csv", **table("-"), x=X + 0.001, ill=ILL)
    [said] = (n for n in convas("evaluate", project, "--on", later)["notes"] if "subjects" in n)
    assert "mix known and new" in said and "store" in said and "MONTH_ID" not in said
