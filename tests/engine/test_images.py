import gzip
import json
import os
import shutil
import struct

import numpy as np
import pytest
from PIL import Image

from engine.base.errors import InputError
from engine.data import cache, dataset
from engine.data.decoding.images import decode_image, is_image
from engine.kinds.images.augment import augment
from engine.kinds.images.preparation import prepare_images
from engine.onnx_tools.runner import run, session
from engine.onnx_tools.tensor_names import PACKED
from engine.project.data import Data
from engine.project.training import Augmentation
from engine.sources.reading import load
from tests import samples
from tests.helpers import SHARED, convas, needs_shared, refusal


def prepared(image, shape, fit):
    return run(session(prepare_images(shape, fit, True).model), {"image": image[None]})[PACKED][
        0
    ].astype(int)


def idx(array):
    return gzip.compress(
        struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()
    )


def test_the_starter_is_split_evenly_by_class():
    starter = load(Data(source="mnist-5k"))
    assert [starter.class_counts(rows).tolist() for rows in starter.sets] == [
        [400] * 10,
        [50] * 10,
        [50] * 10,
    ]


@pytest.mark.parametrize("layout", ["floats", "flat", "channels first", "one-hot"])
def test_arrays_in_any_usual_layout_read_alike(layout, tmp_path):
    x, y = samples.starter(100)
    arrays = {
        "floats": {"images": x / 255, "labels": y},
        "flat": {"X": x.reshape(100, -1), "y": y},
        "channels first": {"x_train": x[:, None], "y_train": y[:, None]},
        "one-hot": {"x": x, "y": np.eye(10)[y]},
    }
    np.savez(tmp_path / "b.npz", **arrays[layout])
    usual, other = (
        load(Data(source=str(p)))
        for p in (samples.digits(tmp_path / "a.npz", 100), tmp_path / "b.npz")
    )
    assert other.signature == usual.signature
    np.testing.assert_array_equal(other.packed, usual.packed)


def test_a_pickle_in_an_npz_is_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.array([{}, {}], object), y=[0, 1])
    assert "more than plain arrays" in refusal("data", tmp_path / "a.npz")


def test_an_idx_file_that_claims_too_much_is_refused_unread(tmp_path):
    (tmp_path / "images.idx3-ubyte").write_bytes(struct.pack(">HBB3I", 0, 8, 3, 2**31, 999, 999))
    (tmp_path / "labels.idx1-ubyte").write_bytes(b"")
    assert "above the limit" in refusal("data", tmp_path / "images.idx3-ubyte")


def test_folders_zips_and_lists_read_alike(tmp_path):
    folder = samples.photos(tmp_path / "photos", 8)
    (folder / "blå" / "._0.png").write_bytes(b"macOS leaves these")
    listed = [
        f"{path.relative_to(tmp_path)},{path.parent.name}"
        for path in sorted(folder.glob("*/[0-9]*"))
    ]
    (tmp_path / "list.csv").write_text("\n".join(["file,label", *listed]), encoding="utf-8")
    sources = [
        folder,
        shutil.make_archive(tmp_path / "photos", "zip", tmp_path, "photos"),
        tmp_path / "list.csv",
    ]
    first, *others = (load(Data(source=str(each))) for each in sources)
    assert first.signature.classes == ("blå", "rød")
    for other in others:
        assert other.signature == first.signature
        np.testing.assert_array_equal(other.packed, first.packed)


@pytest.mark.parametrize(
    ("folders", "classes", "tested"),
    [
        ("seg_train/seg_train/a seg_train/seg_train/b seg_test/seg_test/a", "a b", 3),
        ("train/a train/b test/unknown", "a b", 0),
        ("train/a/images train/b/images evaluation/a/images", "a b", 3),
        ("a/train a/test b/train b/test", "a b", 6),
        ("bus train", "bus train", 0),
        (". data/a data/b", "a b", 0),
    ],
)
def test_parts_and_classes_in_any_usual_layout(folders, classes, tested, tmp_path):
    rng = np.random.default_rng(0)
    for folder in folders.split():
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for index in range(3):
            image = Image.fromarray(rng.integers(0, 255, (8, 8), np.uint8))
            image.save(tmp_path / folder / f"{index}.png")
    facts = convas("data", tmp_path, "--set", "data.split.test=0")
    assert (facts["classes"], facts["parts"]["test"]) == (classes.split(), tested)


def test_test_images_without_classes_are_refused(tmp_path):
    folder = samples.photos(tmp_path / "photos", 3)
    assert "have no classes" in refusal("data", folder, "--test", folder / "rød")


def test_a_list_with_further_columns_is_trained_and_predicted_on(tmp_path):
    files = sorted(samples.photos(tmp_path / "photos", 3).glob("*/*"))
    rows = [f"{each.relative_to(tmp_path)},{each.parent.name},1,2,web" for each in files]
    (path := tmp_path / "list.csv").write_text("\n".join(["file,label,w,h,from", *rows]), "utf-8")
    assert convas("data", path)["kind"] == "images"
    listed, direct = (convas("predict", "digits", *each) for each in ([path], files))
    assert [each["confidence"] for each in listed["predictions"]] == pytest.approx(
        [each["confidence"] for each in direct["predictions"]], abs=1e-5
    )


def test_images_with_fractions_as_labels_are_for_regression(tmp_path):
    np.savez(tmp_path / "a.npz", x=samples.starter(20)[0], y=np.arange(20) / 3)
    assert convas("data", tmp_path / "a.npz")["task"] == "regression"


def test_part_folders_are_kept_and_a_bad_file_is_listed(tmp_path):
    for part, each in (("Train", 10), ("val", 3), ("test_set", 2)):
        samples.photos(tmp_path / part, each, seed=each)
    (tmp_path / "Train" / "rød" / "broken.jpg").write_bytes(b"no image")
    facts = convas("data", tmp_path)
    assert facts["parts"] == {"training": 20, "validation": 6, "test": 4}
    assert "Train/rød/broken.jpg" in facts["findings"][0]["message"]


def test_copies_of_training_photos_in_a_test_folder_are_not_scored(tmp_path):
    samples.photos(tmp_path / "train", 10)
    samples.photos(tmp_path / "test", 3, seed=1)
    shutil.copy(tmp_path / "train" / "rød" / "1.png", tmp_path / "test" / "rød" / "copy.png")
    facts = convas("data", tmp_path, "--set", "data.split.validation=0")
    assert facts["parts"]["test"] == 6
    assert "copies" in [each["kind"] for each in facts["findings"]]


def test_the_cache_notices_a_changed_file_and_keeps_to_its_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("CONVAS_HOME", str(tmp_path / "home"))
    data = Data(source=str(samples.photos(tmp_path / "photos", 4)))
    before, steps = load(data), []
    load(data, lambda *step: steps.append(step))
    assert not steps and before.packed[1].max() > 0
    Image.new("RGB", (50, 50)).save(tmp_path / "photos" / "blå" / "1.png")
    after = load(data)
    assert after.packed[1].max() == 0
    os.utime(before.samples.inputs.file, (0, 0))
    cache.trim(after.samples.inputs.file, limit=after.packed.nbytes)
    assert {each.name.split(".")[0] for each in after.samples.inputs.file.parent.iterdir()} == {
        after.samples.inputs.file.stem
    }


def test_a_set_beyond_the_budget_stays_on_disk(digits_file, monkeypatch):
    resident = load(Data(source=str(digits_file))).packed
    monkeypatch.setattr(dataset, "MEMORY_BUDGET", 1000)
    large = load(Data(source=str(digits_file)))
    assert large.on_disk
    np.testing.assert_array_equal(large.take(np.array([5, 2])), resident[[5, 2]])


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("RGB", "bmp"),
        ("RGB", "ppm"),
        ("RGB", "webp"),
        ("RGB", "avif"),
        ("P", "gif"),
        ("RGBA", "png"),
        ("CMYK", "jpg"),
        ("CMYK", "tiff"),
    ],
)
def test_formats_and_modes_decode_to_the_same_colour(mode, suffix, tmp_path):
    Image.new("RGB", (30, 20), (204, 51, 102)).convert(mode).save(path := tmp_path / f"a.{suffix}")
    assert np.abs(decode_image(path, 64) - np.array([204, 51, 102])).max() <= 3


@pytest.mark.parametrize(
    "content",
    [
        b"P5 2 1 255 \x00\x33",
        b"P5 2 1 1000 \x00\x00\x00\xc8",
        b"P2\n# a remark\n2 1\n15\n0 3\n",
    ],
)
def test_a_pgm_is_scaled_by_the_white_that_it_names(content, tmp_path):
    (path := tmp_path / "a.PGM").write_bytes(content)
    assert is_image(path.name)
    assert decode_image(path, 64).tolist() == [[[0], [51]]]


def test_sixteen_bits_transparency_and_rotation(tmp_path):
    Image.fromarray(np.full((4, 4), 32_896, np.uint16)).save(tmp_path / "deep.png")
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "turned.jpg", exif=exif)
    assert decode_image(tmp_path / "deep.png", 64).max() == 128
    assert decode_image(tmp_path / "clear.png", 64).min() == 255
    assert decode_image(tmp_path / "turned.jpg", 64).shape == (40, 20, 3)


def test_an_enormous_image_is_refused_unread(tmp_path):
    header = struct.pack(
        "<2sIHHIIiiHHIIiiII", b"BM", 0, 0, 0, 54, 40, 30_000, 30_000, 1, 24, 0, 0, 0, 0, 0, 0
    )
    (tmp_path / "huge.bmp").write_bytes(header)
    with pytest.raises(InputError, match="250 megapixels"):
        decode_image(tmp_path / "huge.bmp", 64)


@needs_shared
def test_public_odd_images():
    upright = [
        prepared(decode_image(path, 32), (32, 32, 1), "stretch")
        for path in (SHARED / "images/odd/exif").glob("*.jpg")
    ]
    assert len(upright) == 8 and max(np.abs(each - upright[0]).mean() for each in upright) < 5
    assert "unreadable" not in [
        each["kind"] for each in convas("data", SHARED / "images/odd")["findings"]
    ]


@pytest.mark.parametrize("fit", ["crop", "pad", "stretch"])
def test_resizing_agrees_with_pillow(fit):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (60, 120, 3), np.uint8))
    expected = np.zeros((20, 20, 3))
    if fit == "pad":
        expected[5:15] = image.resize((20, 10), Image.Resampling.BILINEAR)
    else:
        expected[:] = (image.crop((30, 0, 90, 60)) if fit == "crop" else image).resize(
            (20, 20), Image.Resampling.BILINEAR
        )
    assert np.abs(prepared(np.asarray(image), (20, 20, 3), fit) - expected).max() <= 1


def test_size_place_and_colour_of_ink_do_not_matter():
    rng = np.random.default_rng(0)
    for digit in samples.starter(10)[0]:
        factor, page = rng.integers(2, 6), np.zeros((260, 300))
        top, left = rng.integers(0, 100, 2)
        page[top : top + 28 * factor, left : left + 28 * factor] = np.kron(
            digit, np.ones((factor, factor))
        )
        on_paper = np.repeat((200 - 0.6 * page)[..., None], 3, axis=2).astype(np.uint8)
        assert (
            np.abs(
                prepared(on_paper, (28, 28, 1), "ink")
                - prepared(digit[..., None], (28, 28, 1), "ink")
            ).mean()
            < 6
        )


def test_augmentation_does_what_is_asked_and_no_more():
    images, rng = samples.starter(40)[0][..., None], np.random.default_rng(0)
    np.testing.assert_array_equal(augment(images, Augmentation(), rng), images)
    flipped = augment(images, Augmentation(flip=True), rng)
    mirrored, same = ((flipped == other).all((1, 2, 3)) for other in (images[:, :, ::-1], images))
    assert (mirrored | same).all() and 10 < mirrored.sum() < 30


@pytest.mark.parametrize("layout", ["{}", "{}/a"])
def test_held_out_folders_alone_are_no_classes(layout, tmp_path):
    for part in ("val", "test"):
        samples.photos(tmp_path / layout.format(part), 2)
    assert "none to train on" in refusal("data", tmp_path)


def test_classes_that_each_hold_one_part_keep_their_names(tmp_path):
    for folder in samples.photos(tmp_path / "all", 3).iterdir():
        (tmp_path / "set" / folder.name).mkdir(parents=True)
        folder.rename(tmp_path / "set" / folder.name / "test")
    assert convas("data", tmp_path / "set")["classes"] == ["blå", "rød"]


def test_three_axes_of_floats_are_images_or_series_by_their_look(tmp_path):
    x, y = samples.starter(60)
    channels = np.random.default_rng(0).random((60, 1, 12)) * np.linspace(0, 1, 30)[:, None]
    for values, settings, kind in (
        (x[:, :, 4:24] / 255, (), "images"),
        (channels, (), "series"),
        (x / 255, ("--set", "data.table.rows=series"), "series"),
    ):
        np.savez(tmp_path / "a.npz", x=values, y=y)
        assert convas("data", tmp_path / "a.npz", *settings)["kind"] == kind


def test_raw_files_are_told_of_and_thumbnails_passed_over(tmp_path):
    folder = samples.photos(tmp_path / "set", 3)
    (folder / "rød" / "7.CR2").write_bytes(b"II*")
    samples.photos(folder / "blå" / "@eaDir", 1)
    facts = convas("data", folder)
    assert facts["samples"] == 6 and "7.CR2" in str(facts["findings"])


def test_drawings_without_a_label_are_counted(tmp_path):
    drawings = [(7, samples.SEVEN), (2, samples.TWO), (None, samples.ZERO)]
    lines = [json.dumps({"label": label, "strokes": strokes}) for label, strokes in drawings]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    assert "1 image without a label" in str(convas("data", tmp_path / "a.jsonl")["findings"])


def test_answers_for_several_folders_can_be_told_apart(tmp_path):
    found = convas("predict", "digits", *samples.photos(tmp_path, 2).iterdir())["predictions"]
    assert len({each["file"] for each in found}) == 4
