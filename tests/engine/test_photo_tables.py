"""Ids that fit more than one photo, and labels as published sets have them."""

import shutil

import pytest

from engine.kinds.images.named_classes import classes_in
from tests.engine.test_photo_labels import SMALL, TONES, numbered, said, table, well_paired
from tests.helpers import convas, refusal
from tests.samples import shades

IDS = numbered("{n}")


def namesakes(folder):
    """The same names as `numbered` gives, each in the other tone."""
    return shades(folder, [*numbered("{n}.jpg", 24, 1), "0.jpg"])


def test_a_table_to_predict_or_score_never_gets_the_training_photos_by_chance(tmp_path):
    folder, project = tmp_path / "set", tmp_path / "p.convas"
    shades(folder / "train", numbered("{n}.jpg"))
    namesakes(folder / "test")
    table(folder / "train.csv", IDS)
    convas("new", project, "--data", folder, *SMALL)
    convas("train", project)
    unclear = table(folder / "solution.csv", IDS)
    for command in (["predict", project], ["evaluate", project, "--on"]):
        message = refusal(*command, unclear)
        assert "test/ and in train/" in message and "move it into that folder" in message

    named = table(folder / "test_solution.csv", IDS)
    assert "read from test/" in str(convas("evaluate", project, "--on", named)["notes"])
    for path, name, file in (
        (named, "0", "test/0.jpg"),
        (table(folder / "a.csv", numbered("test/{n}")), "test/0", "test/0.jpg"),
        (table(folder / "test" / "a.csv", IDS), "0", "0.jpg"),
    ):
        first = convas("predict", project, path, "--output", tmp_path / "out.csv")["predictions"][0]
        assert (first["id"], first["file"]) == (name, file)
        assert f",{file}," in (tmp_path / "out.csv").read_text(encoding="utf-8-sig")


def test_batches_of_the_same_ids_are_refused_unless_named_or_copies(tmp_path):
    namesakes(tmp_path / "batch1")
    shades(tmp_path / "batch12", numbered("{n}.jpg"))
    labels = table(tmp_path / "labels.csv", IDS)
    assert "batch1/ and in batch12/" in refusal("data", labels)
    named = table(tmp_path / "batch12_labels.csv", IDS)
    assert well_paired(named) == 24 and "read from batch12/" in said(named)
    chosen = f"data.labels=../{named.name}"
    assert "not those in batch1/" in refusal("data", tmp_path / "batch1", "--set", chosen)
    shutil.copytree(tmp_path / "batch12", tmp_path / "batch1", dirs_exist_ok=True)
    assert well_paired(labels) == 24


def test_an_ordinary_table_near_such_folders_is_not_refused(tmp_path):
    namesakes(tmp_path / "a"), namesakes(tmp_path / "b")
    rows = [f"{n},{n * 7 % 13},{n % 2}" for n in range(100)]
    (people := tmp_path / "people.csv").write_text("\n".join(["id,age,bought", *rows]))
    assert convas("data", people)["kind"] == "table"


@pytest.mark.parametrize("masks", ["masks", "labels", "annotations"])
def test_masks_are_neither_a_class_nor_the_photos(masks, tmp_path):
    shades(tmp_path / "images", numbered("{n}.jpg"))
    namesakes(tmp_path / masks)
    table(tmp_path / "labels.csv", IDS)
    assert well_paired(tmp_path) == 24


def test_an_id_that_fits_two_files_names_both(tmp_path):
    folder = shades(tmp_path / "set", numbered("{n:03}.bmp") + numbered("{n:03}.png"))
    table(tmp_path / "classes.csv", IDS)
    message = refusal("data", folder, "--set", "data.labels=../classes.csv")
    assert "set/000.bmp and set/000.png" in message
    assert well_paired(table(tmp_path / "classes.csv", numbered("{n}.bmp"))) == 24


def test_an_id_finds_the_number_in_a_name(tmp_path):
    shades(tmp_path / "all", numbered("Blood_{n:05}.jpg"))
    table(tmp_path / "labels.csv", IDS)
    assert well_paired(tmp_path) == 24
    table(tmp_path / "labels.csv", numbered("x{n}"))
    assert "matches the names" in refusal("data", tmp_path, "--set", "data.labels=labels.csv")


def test_one_hot_columns_are_one_target(tmp_path):
    folder, project = tmp_path / "set", tmp_path / "p.convas"
    shades(folder / "images", numbered("a{n}.jpg"))
    rows = [f"a{n},{int(n % 3 == 0)},{1 - n % 2},{n % 2}" for n in range(24)]
    (labels := folder / "train.csv").write_text("\n".join(["image_id,wet,dark,light", *rows]))
    assert well_paired(folder) == 24 and "dark, light mark one class" in said(folder)
    assert convas("data", folder, "--target", "dark")["classes"] != TONES
    convas("new", project, "--data", folder, *SMALL)
    convas("train", project)
    assert convas("evaluate", project, "--on", labels)["samples"] == 4  # those held out


def test_names_of_different_patterns_are_asked_about(tmp_path):
    shades(tmp_path, numbered("person{n}_{tone}_{n}.jpg") + numbered("IM-{n}-0001.jpg", 12))
    assert "data.labels=names" in refusal("data", tmp_path)
    found = str(convas("data", tmp_path, "--set", "data.labels=names")["classes"])
    assert all(each in found for each in ("IM", *TONES)) and "person" not in found


@pytest.mark.parametrize("pattern", ["subject{n:02}.{tone}.gif", "subject{n:02}_{tone}.gif"])
def test_the_word_that_varies_is_the_class(pattern, tmp_path):
    assert well_paired(shades(tmp_path, numbered(pattern)), labels="names") == 24


def test_a_later_word_does_not_replace_a_class():
    names = ["cat_1", "cat_2", "dog_1", "dog_2", "cat_3_a", "cat_4_a", "cat_5_b", "cat_6_b"]
    assert {*classes_in(f"{each}.jpg" for each in names)} == {"cat", "dog"}


def test_a_setting_that_was_given_is_not_advised(tmp_path):
    message = refusal("data", shades(tmp_path, numbered("a{n}.jpg")), "--set", "data.labels=names")
    assert "hold no word" in message and "data.labels" not in message


def test_images_without_an_extension_are_told_of(tmp_path):
    for path in [*shades(tmp_path, numbered("subject{n}.{tone}.gif")).iterdir()]:
        path.rename(path.with_suffix(""))
    (tmp_path / "README").write_text("Faces")
    assert "add .gif to the name" in refusal("data", tmp_path)


def test_a_photo_with_two_labels_is_told_of(tmp_path):
    shades(tmp_path, numbered("{n}.jpg"))
    labels = table(tmp_path / "labels.csv", [*IDS, "2", "0"])
    assert "1 photo more than one label, such as 0.jpg: dark and light" in said(labels)


def test_training_says_which_photos_it_leaves_out(tmp_path):
    folder, project = shades(tmp_path / "set", numbered("{tone}.{n}.jpg")), tmp_path / "p.convas"
    convas("new", project, "--data", folder, *SMALL)
    shades(folder, numbered("IMG_{n}.jpg", 3))
    assert "Left out 3 images" in convas("train", project)["remarks"][0]
