"""A table's schema is guessed once, stored, and then followed."""

import numpy as np
import pandas as pd
import pytest

from engine.project import file
from tests import samples
from tests.helpers import convas, refusal, saved


@pytest.fixture
def project(tmp_path):
    table = samples.people(200)
    table.assign(code=[f"K{n}" for n in table.index]).to_csv(tmp_path / "jan.csv", index=False)
    convas("new", tmp_path / "a.convas", "--data", tmp_path / "jan.csv", "--target", "age")
    return tmp_path / "a.convas"


def schema_after(project, table, *settings):
    table.to_csv(project.with_name("feb.csv"), index=False)
    convas("set", project, f"data.source={project.with_name('feb.csv')}", *settings)
    return file.load(project).data.source_schema


def small_month():
    """By itself, its code would be a category, and its ages classes."""
    table = samples.people(16)
    return table.assign(code=[f"K{n}" for n in table.index], age=table.index % 3, extra=0.5)


def test_guesses_stand_for_a_later_file_and_only_new_columns_are_guessed(project):
    before, after = file.load(project).data.source_schema, schema_after(project, small_month())
    assert after.columns == before.columns | {"extra": "number"}
    assert (after.task_name, after.main.columns) == ("regression", (*before.main.columns, "extra"))


def test_they_can_be_made_again(project):
    again = schema_after(project, small_month(), "data.source_schema=none")
    assert (again.columns["code"], again.task_name) == ("category", "classification")


def test_a_choice_overrules_a_guess_and_leaves_nothing_behind(project):
    convas("set", project, 'data.columns={"income": {"type": "text"}}')
    assert "income" not in file.load(project).data.source_schema.main.columns
    convas("set", project, "data.columns={}")
    assert file.load(project).data.source_schema.columns["income"] == "number"


def test_a_settled_date_order_settles_a_later_file(tmp_path):
    table = samples.people(100)
    days = [f"{n % 28 + 1:02}/03/2024" for n in table.index]
    table.assign(joined=days).to_csv(tmp_path / "jan.csv", index=False)
    convas("new", tmp_path / "a.convas", "--data", tmp_path / "jan.csv", "--target", "bought")
    later = schema_after(tmp_path / "a.convas", table.assign(joined="01/04/2024"))
    assert later.reading.dates == "day_first"
    assert "day or its month" in refusal("data", tmp_path / "feb.csv")


def test_an_unrelated_table_inherits_no_guess(project):
    table = samples.readings(0, 50).rename(columns={"x": "code"})
    assert schema_after(project, table, "data.target=y").columns["code"] == "number"


def test_a_column_that_was_cleaned_is_guessed_again(tmp_path):
    table = samples.readings(0, 100)
    dirty = table.assign(
        x=[f"{each} or so" for each in table.x], y=np.where(table.y > 0, "hi", "lo")
    )
    dirty.assign(size=table.index % 2).to_csv(tmp_path / "jan.csv", index=False)
    convas("new", tmp_path / "a.convas", "--data", tmp_path / "jan.csv", "--target", "size")
    later = schema_after(tmp_path / "a.convas", table.assign(size=table.index * 7))
    assert (later.columns["x"], later.columns["y"]) == ("number", "number")
    assert later.task_name == "regression"


def test_respelled_headers_are_no_change_of_the_target(project):
    schema_after(project, samples.people(200).rename(columns=str.upper))
    convas("train", project, "--epochs", 1)
    assert not convas("evaluate", project)["outdated"]


def customers():
    rng, who = np.random.default_rng(0), np.arange(300) % 30
    return pd.DataFrame(
        {
            "customer": [f"Firm {each}" for each in who],
            "phone": [f"26.47.{each:04}" for each in who],
            "x": rng.normal(size=300).round(2),
            "colour": rng.choice(["red", "blue"], 300),
            **{name: rng.normal(size=300).round(2) for name in "abcdy"},
        }
    )


@pytest.mark.parametrize("chosen", [(), ("--column", "customer=group")])
def test_a_renamed_column_keeps_its_type_and_role_and_is_named(chosen, tmp_path):
    data, project = saved(tmp_path / "jan.csv", **customers()), tmp_path / "a.convas"
    convas("new", project, "--data", data, "--column", "x=unused", *chosen)
    later = customers().rename(columns={"customer": "firm", "phone": "t", "x": "z"})
    saved(data, **later.drop(columns="b"), more=1.5)
    [problem] = convas("check", project)["problems"]
    said = "customer became firm, phone became t and x became z, with the same type and role."
    assert f"{said} b is gone. more is new." in problem["message"]
    assert problem["message"] in convas("train", project, "--epochs", 1)["remarks"]
    for settings in ((), ("data.split.seed=1",)):  # the second time, the new names are stored
        schema = schema_after(project, later, *settings)
        assert (schema.group, schema.main.columns) == ("firm", ("colour", *"abcd"))


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("surname", [f"Nakamura{n % 30}" for n in range(300)], "id"),
        ("size", [1.5, 2] * 150, "number"),
    ],
)
def test_another_sort_of_column_in_the_same_place_is_new(name, values, kind, tmp_path):
    project = tmp_path / "a.convas"
    convas("new", project, "--data", saved(tmp_path / "jan.csv", **customers()))
    later = customers().assign(colour=values).rename(columns={"colour": name})
    assert schema_after(project, later).columns[name] == kind
