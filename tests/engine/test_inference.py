import gzip
import json

import numpy as np
import onnx
import pytest
from PIL import Image

from engine.inference.inside import OpenModel, explain
from engine.inference.model import BUILT_IN, Model
from engine.kinds.images import writing
from engine.layers import LAYERS, Conv2D, Dense, Flatten, MaxPooling2D
from engine.onnx_tools.builder import Builder, chain
from engine.onnx_tools.tensor_names import FEATURES, LAST_LAYER
from engine.project.checks import checked
from engine.runs.runs import Runs
from engine.training.publish import restore
from tests import samples
from tests.helpers import convas, design, refusal, train

DIGITS = Model(BUILT_IN)


def moved(strokes, scale, right, down=0):
    return [[(x * scale + right, y * scale + down) for x, y in stroke] for stroke in strokes]


def read(strokes):
    return writing.joined(writing.read(DIGITS, strokes))


@pytest.mark.parametrize(
    ("strokes", "label"),
    [(samples.SEVEN, "7"), (samples.CROSSED_SEVEN, "7"), (samples.TWO, "2"), (samples.ZERO, "0")],
)
def test_size_and_place_do_not_matter(strokes, label):
    for scale, right in ((1, 0), (0.01, 5), (300, -1000)):
        answer = read(moved(strokes, scale, right, right))
        assert (answer["label"], answer["familiar"]) == (label, True)


def test_a_whole_number_with_a_digit_of_two_strokes():
    digits = [samples.TWO, samples.ZERO, samples.TWO, samples.CROSSED_SEVEN]
    assert (
        read(
            [
                stroke
                for index, digit in enumerate(digits)
                for stroke in moved(digit, 1, 8.5 * index)
            ]
        )["label"]
        == "2027"
    )


@pytest.mark.parametrize(
    "strokes",
    [[], [[(3, 3)]], [np.random.default_rng(0).random((15, 2)).tolist()]],
    ids=["nothing", "a dot", "a scribble"],
)
def test_what_is_no_digit_is_not_familiar(strokes):
    assert not read(strokes)["familiar"]


def test_strokes_and_image_files_keep_their_order(tmp_path):
    lines = [json.dumps({"strokes": each}) for each in (samples.TWO, samples.SEVEN)]
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress("\n\n".join(lines).encode()))
    x, y = samples.starter(1)
    Image.fromarray(255 - x[0]).resize((200, 200)).save(tmp_path / "dark.png")
    (tmp_path / "broken.png").write_text("no image")
    answers = convas(
        "predict", "digits", *(tmp_path / name for name in ("dark.png", "broken.png", "a.jsonl.gz"))
    )["predictions"]
    assert [each["label"] for each in answers] == [str(y[0]), None, "2", "7"]
    assert "broken.png cannot be read" in answers[1]["error"]
    assert BUILT_IN.stat().st_size < 2_000_000


@pytest.mark.parametrize(
    ("layout", "white", "logits"),
    [([1, 1, 28, 28], 255, True), (["n", 784], 1, False), ([4, 28, 28, 1], 1, True)],
)
def test_an_outside_model_in_any_layout(layout, white, logits, digit_project, tmp_path):
    before, after = Builder("before"), Builder("after")
    image = before.Reshape(before.input("x", np.float32, layout), [-1, 28, 28, 1])
    before.output(FEATURES, before.Div(image, float(white)), np.float32, ["n", 28, 28, 1])
    after.output("y", after.Log(LAST_LAYER) if logits else LAST_LAYER, np.float32, [layout[0], 10])
    network = onnx.load(Runs.of(digit_project).with_model().network_file)
    onnx.save(chain([before.model(), network, after.model()], ["y"]), tmp_path / "outside.onnx")
    feed = {"image": samples.starter(30)[0][..., None]}
    outside, own = (
        Model(each).run(feed)["probabilities"]
        for each in (tmp_path / "outside.onnx", Runs.of(digit_project).with_model().model_file)
    )
    assert (outside.argmax(1) == own.argmax(1)).all() and np.allclose(outside.sum(1), 1, atol=1e-4)


def test_arrays_are_predicted_as_images_or_as_rows_of_pixels(tmp_path):
    x, y = samples.starter(20)
    for images in (x, x.reshape(20, -1) / 255):
        np.savez(tmp_path / "a.npz", x=images)
        found = convas("predict", "digits", tmp_path / "a.npz")["predictions"]
        assert np.mean([int(each["label"]) for each in found] == y) > 0.9


def test_rows_without_a_header_keep_their_places(table_project, tmp_path):
    row, path = samples.people(1).assign(age=np.nan), tmp_path / "row.csv"

    def written(frame, header=False):
        frame.to_csv(path, index=False, header=header)
        return "predict", table_project, path

    named = convas(*written(row, True))
    assert convas(*written(row)) == convas(*written(row.drop(columns="bought"))) == named
    assert "by position" in refusal(*written(row.assign(one=1, two=2)))


def test_predictions_never_replace_another_kind_of_file(table_project, people_file):
    (notes := table_project.with_name("notes.docx")).write_text("mine")
    assert "end in .csv" in refusal("predict", table_project, people_file, "-o", notes)


def test_an_unsuitable_onnx_file_is_named(tmp_path):
    g = Builder("other")
    g.output("y", g.Relu(g.input("x", np.float32, ["n", 5])), np.float32, ["n", 5])
    onnx.save(g.model(), tmp_path / "other.onnx")
    (tmp_path / "junk.onnx").write_text("junk")
    assert "no digit classifier" in refusal("predict", tmp_path / "other.onnx", tmp_path)
    assert "damaged" in refusal("predict", tmp_path / "junk.onnx", tmp_path)


def test_the_explainers_numbers_equal_keras(digits_file, tmp_path, no_gradients):
    layers = [
        Conv2D(filters=3, kernel_size=(4, 3), strides=2, activation="linear"),
        MaxPooling2D(pool_size=3, strides=2, padding="same"),
        Conv2D(filters=2, dilation_rate=2, padding="valid", activation="linear"),
        LAYERS["AveragePooling2D"](padding="same"),
    ]
    run = train(design(digits_file, *layers, Flatten(), Dense(), epochs=1), tmp_path / "a.convas")
    maps = OpenModel(run.folder).maps(samples.starter(1)[0][0, ..., None])
    by_keras = restore(run).forward([maps["input"][None]], training=False)
    for step in checked(run.document()).path[:4]:
        ours = [
            explain(step, maps[step.inputs[0]], run.weights.read(), place).total
            for place in np.ndindex(step.shape)
        ]
        np.testing.assert_allclose(ours, np.ravel(by_keras[step.id]), atol=1e-5)


def test_the_heat_map_lies_on_the_ink(digit_project):
    opened = OpenModel(Runs.of(digit_project).with_model().folder)
    seen = opened.maps(samples.starter(1)[0][0, ..., None])["input"]
    heat = opened.heat(seen)
    assert heat[seen[..., 0] > 0.5].mean() > 2 * heat[seen[..., 0] == 0].mean()
