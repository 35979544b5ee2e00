"""Photos that are labelled by their names or by a table, or not at all."""

import shutil

import numpy as np
import pytest

from engine.kinds.images.named_classes import classes_in
from engine.project import file
from engine.project.data import Data
from engine.sources.reading import load
from tests.helpers import convas, plain_onnx, refusal
from tests.samples import shades

TONES = ["dark", "light"]
SMALL = ["--from-scratch", "--set", "training.epochs=1"]


def table(path, ids, header="id,tone", rest=""):
    """For the photos that `shades` makes, in their order."""
    rows = [f"{each},{TONES[index % 2]}{rest}" for index, each in enumerate(ids)]
    path.write_text("\n".join([header, *rows]), encoding="utf-8")
    return path


def numbered(pattern, stop=24, start=0):
    return [pattern.format(n=n, tone=TONES[n % 2]) for n in range(start, stop)]


def well_paired(source, **settings):
    """How many samples there are, once it is sure that each has its own photo's label."""
    loaded = load(Data(source=str(source), **settings))
    assert [*loaded.signature.classes] == TONES
    np.testing.assert_array_equal(loaded.packed.mean((1, 2, 3)) > 110, loaded.samples.targets)
    return len(loaded.samples)


def said(*arguments):
    return " ".join(each["message"] for each in convas("data", *arguments)["findings"])


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("cat.123.jpg", "cat"),
        ("Abyssinian_12.jpg", "Abyssinian"),
        ("great_pyrenees_7.jpg", "great_pyrenees"),
        ("rose (3).JPG", "rose"),
        ("rose copy 2.jpg", "rose"),
        ("rose.jpg", "rose"),
        ("12_cat.png", "cat"),
        ("train/cat12.png", "cat"),
        ("bee-0001.jpg", "bee"),
        ("blåbær_2024-05-01_3.jpg", "blåbær"),
        ("0a1b2c3d_cat.jpg", "cat"),
        ("class2_17.jpg", "class2"),
        ("7_0012.png", "7"),
        ("12.jpg", ""),
        ("IMG_0001.jpg", ""),
        ("IMG-20240101-WA0001.jpg", ""),
        ("DSC_0002.JPG", ""),
        ("P1010001.JPG", ""),
        ("20240101_123456.jpg", ""),
        ("Screenshot 2024-03-01 at 10.22.33.png", ""),
        ("WhatsApp Image 2024-03-01 at 10.22.33 (1).jpeg", ""),
        ("d41d8cd98f00b204e9800998ecf8427e.jpg", ""),
        ("f47ac10b-58cc-4372-a567-0e02b2c3d479.jpg", ""),
    ],
)
def test_the_class_in_a_name(name, label):
    assert classes_in([name, name]) == [label, label]


@pytest.mark.parametrize("pattern", ["{tone}.{n}.jpg", "{n}_{tone}.png", "all/{tone} ({n}).JPG"])
def test_names_label_a_folder_and_its_zip(pattern, tmp_path):
    folder = shades(tmp_path / "set", numbered(pattern))
    assert well_paired(folder) == well_paired(shutil.make_archive(folder, "zip", folder)) == 24
    assert "from the files' names" in said(folder)


def test_names_keep_the_sets_and_tell_what_they_leave_out(tmp_path):
    shades(tmp_path / "train", [*numbered("{tone}.{n}.jpg"), "IMG_1.jpg", "IMG_2.jpg", "me.jpg"])
    shades(tmp_path / "val", numbered("{tone}.{n}.jpg", 4))
    shades(tmp_path / "test1", numbered("{n}.jpg", 30))
    assert well_paired(tmp_path) == 28 and convas("data", tmp_path)["parts"]["validation"] == 4
    assert "Left out 33 images with no class in the name" in said(tmp_path)


def test_a_few_test_photos_are_named_as_the_training_photos_are(tmp_path):
    main = shades(tmp_path / "a", numbered("{tone}.{n}.jpg"))
    test = shades(tmp_path / "b", numbered("{tone}.{n}.jpg", 4))
    assert well_paired(main, test_source=str(test)) == 28


@pytest.mark.parametrize(
    "names",
    [
        numbered("IMG_{n:04}.jpg", 12) + numbered("DSC_{n:04}.jpg", 12),
        numbered("holiday/beach_{n}.jpg"),
        numbered("train_{n}.jpg", 12) + numbered("test_{n}.jpg", 12),
        numbered("patient1_{n}.jpg", 12) + numbered("patient2_{n}.jpg", 12),
        [f"{np.random.default_rng(n).bytes(4).hex()}.png" for n in range(200)],
    ],
    ids=["cameras", "one name", "sets", "patients", "hashes"],
)
def test_photos_without_labels_are_refused_with_the_choices(names, tmp_path):
    folder = shades(tmp_path / "set", names)
    message = refusal("new", tmp_path / "p", "--data", folder)
    assert all(each in message for each in ("folder", "CSV", "--task denoising", "--task anomaly"))
    for task in ("denoising", "anomaly"):
        facts = convas("data", folder, "--task", task)
        assert (facts["task"], facts["samples"], facts["classes"]) == (task, len(names), [])


def test_arrays_without_labels_are_refused_too(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.zeros((9, 8, 8, 3), np.uint8))
    assert "--task denoising" in refusal("data", tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        ("a{n:03}.jpg", "a{n:03}"),
        ("a{n:03}.jpg", "a{n:03}.jpg"),
        ("a{n:03}.JPG", "A{n:03}.jpeg"),
        ("{n:04}.png", "{n:04}"),
        ("{n:04}.png", "{n}"),
        ("{n}.png", "{n}.png"),
        ("train/v1.{n}.png", "v1.{n}"),
        ("x/{n}.png", "x\\{n}"),
    ],
)
@pytest.mark.parametrize("name", ["labels.csv", "train.csv"])
def test_a_competition_is_read_from_its_folder_or_its_table(files, ids, name, tmp_path):
    shades(tmp_path / "train", numbered(files))
    shades(tmp_path / "test", numbered(files, 25, 1))  # the same names, in the other tone
    table(tmp_path / "sample_submission.csv", numbered(ids, 25, 1))
    labels = table(tmp_path / name, numbered(ids))
    assert [*map(well_paired, (tmp_path, labels, tmp_path / "train"))] == [24] * 3
    assert "have no classes" in refusal("data", tmp_path / "test")


def test_rows_without_a_photo_and_photos_without_a_row_are_told_of(tmp_path):
    shades(tmp_path / "train", numbered("a{n}.png", 10) + numbered("a{n}.jpg", 26, 10))
    shades(tmp_path / "test", numbered("a{n}.png", 8, 1))
    (tmp_path / "train" / "a3.png").unlink()
    table(tmp_path / "labels.csv", numbered("a{n}"))
    assert well_paired(tmp_path) == 23
    findings = said(tmp_path)
    assert "come from labels.csv" in findings and "1 missing photo: train/a3.png" in findings
    assert "Left out 2 images with no row in labels.csv, such as a24.jpg" in findings


def test_folders_that_are_only_parts_can_be_overruled(tmp_path):
    shades(tmp_path / "part_1", numbered("x{n}.jpg", 12))
    shades(tmp_path / "part_2", numbered("x{n}.jpg", 24, 12))
    labels = table(tmp_path / "meta.csv", numbered("x{n}"), "image_id,label,a,b,c", ",1,2,3")
    assert "--set data.labels=meta.csv" in said(tmp_path)
    assert well_paired(tmp_path, labels="meta.csv") == well_paired(labels) == 24
    assert "folders, names, meta.csv" in refusal("data", tmp_path, "--set", "data.labels=no.csv")


def test_a_table_is_not_taken_for_the_labels_of_photos_that_happen_to_lie_near(tmp_path):
    folder = shades(tmp_path / "scans", numbered("{n}.jpg"))
    rows = [f"{n},{n * 7 % 13},{n % 2}" for n in range(100)]
    (people := tmp_path / "people.csv").write_text("\n".join(["id,age,bought", *rows]))
    assert convas("data", people)["kind"] == "table"
    assert "have no classes" in refusal("data", folder)
    people.write_text("\n".join(["id,age,bought", *rows[:24]]))
    assert convas("data", people, "--set", "data.table.rows=records")["kind"] == "table"


def test_the_guess_stands_when_the_folder_changes(tmp_path):
    folder, project = shades(tmp_path / "set", numbered("{tone}.{n}.jpg")), tmp_path / "p.convas"
    convas("new", project, "--data", folder, *SMALL)
    convas("train", project)
    shades(folder, numbered("{tone}.{n}.jpg", 30, 24) + numbered("IMG_{n}.jpg", 20))
    assert "have no classes" in refusal("data", folder)
    convas("train", project, "--set", "training.start_from=1")
    assert convas("evaluate", project, "--run", 1)["run"] == "0001"
    assert convas("evaluate", project, "--on", shades(tmp_path / "b", numbered("{tone}/{n}.png")))
    convas("export", project, tmp_path / "m.onnx")
    assert plain_onnx(tmp_path / "m.onnx")[1]["labels"] == TONES
    convas("set", project, "data.split.seed=1")
    assert file.load(project).signature.samples == 30


def test_a_choice_that_is_taken_back_is_not_kept_as_a_guess(tmp_path):
    folder = shades(tmp_path / "set", numbered("a/{tone}{n}.jpg") + numbered("b/{tone}{n}.jpg"))
    convas("new", project := tmp_path / "p.convas", "--data", folder, *SMALL)
    for way, classes in (("names", TONES), ("none", ["a", "b"])):
        convas("set", project, f"data.labels={way}")
        assert [*file.load(project).signature.classes] == classes


def test_a_folder_and_its_table_on_the_second_day(tmp_path):
    folder, project = tmp_path / "set", tmp_path / "p.convas"
    shades(folder / "train", numbered("{n:03}.jpg"))
    shades(folder / "test", numbered("{n:03}.jpg", 5, 1))
    labels = table(folder / "labels.csv", numbered("{n:03}"))
    convas("new", project, "--data", folder, *SMALL)
    convas("train", project)
    assert "moved on" not in str(convas("evaluate", project))
    assert "labels.csv is" in refusal("export", project, labels)
    labels.write_text(labels.read_text().replace("000,dark", "000,light"))
    assert "the data has changed" in str(convas("export", project, tmp_path / "m.onnx"))

    shades(folder / "train", numbered("{n:03}.jpg", 30, 24))
    table(labels, numbered("{n:03}", 30))
    table(folder / "train_old.csv", numbered("{n:03}", 26))
    convas("train", project, "--set", "training.start_from=1")
    other = shades(tmp_path / "other", numbered("{tone}/{n}.png", 6))
    assert convas("evaluate", project, "--on", other)["samples"] == 6
    convas("set", project, "data.split.seed=1")
    assert file.load(project).signature.samples == 30

    asked = table(folder / "sample_submission.csv", numbered("{n:03}", 5, 1))
    by_id, direct = (convas("predict", project, each) for each in (asked, folder / "test"))
    assert [each["confidence"] for each in by_id["predictions"]] == pytest.approx(
        [each["confidence"] for each in direct["predictions"]], abs=1e-5
    )


def test_predictions_beside_photos_are_not_their_labels(tmp_path):
    folder = shades(tmp_path / "set", numbered("IMG_{n}.jpg"))
    convas("predict", "digits", folder, "--output", tmp_path / "labels.csv")
    assert "have no classes" in refusal("data", folder)


def test_a_separate_test_table_names_its_own_photos(tmp_path):
    for part, names in (("train", numbered("{n}.png")), ("test", numbered("{n}.png", 7, 1))):
        shades(tmp_path / part, names)
        table(tmp_path / f"{part}.csv", [name.removesuffix(".png") for name in names])
    for test in ("test.csv", "test"):
        assert well_paired(tmp_path, test_source=str(tmp_path / test)) == 30
