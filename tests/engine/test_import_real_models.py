"""Keras files as people have them: nested, with their own scaling, and compiled in many ways."""

import h5py
import keras
import numpy as np
import pytest
from keras import layers
from PIL import Image, ImageOps

from engine.kinds.images.preparation import prepare_images
from engine.onnx_tools.runner import run
from engine.onnx_tools.tensor_names import PACKED
from engine.project import file
from engine.runs.runs import Runs
from tests.helpers import convas, plain_onnx, refusal
from tests.keras_models import mobile_base, pictures, randomised, teachable_machine

pytestmark = pytest.mark.usefixtures("no_gradients")
both_formats = pytest.mark.parametrize("suffix", ["keras", "h5"])


@pytest.fixture
def project(tmp_path):
    return tmp_path / "p.convas"


def imported(model, project, suffix="keras"):
    model.save(path := project.with_suffix(f".{suffix}"))
    return convas("import", path, project)


def exported_answers(project, x):
    convas("export", project, path := project.with_suffix(".onnx"))
    session = plain_onnx(path)[0]
    return session.run(None, {session.get_inputs()[0].name: x})[0]


def assert_answers(project, x, expected):
    np.testing.assert_allclose(exported_answers(project, x), expected, atol=1e-4)


def classifier(*front, shape=(16, 16, 3)):
    return keras.Sequential(
        [keras.Input(shape), *front, layers.Flatten(), layers.Dense(3, "softmax")]
    )


def test_a_teachable_machine_export_answers_as_it_does_there(project, tmp_path):
    model, x = teachable_machine(tmp_path), pictures()
    remarks = convas("import", tmp_path / "keras_model.h5", project)["remarks"]
    assert "labels.txt" in remarks[0] and "-1 to 1, as Teachable Machine" in remarks[1]
    expected = model.predict(x / 127.5 - 1, verbose=0)
    assert_answers(project, x, expected)

    Image.fromarray(np.pad(x[0], ((0, 0), (5, 5), (0, 0)))).save(tmp_path / "wide.png")
    (answer,) = convas("predict", project, tmp_path / "wide.png")["predictions"]
    assert answer["label"] == ["rock", "paper plane", "scissors"][expected[0].argmax()]
    assert answer["confidence"] == pytest.approx(expected[0].max(), abs=1e-3)


def test_nested_weights_go_by_order_whatever_they_are_called(project, tmp_path):
    model, x = teachable_machine(tmp_path), pictures()
    with h5py.File(tmp_path / "keras_model.h5", "r+") as stored:
        for group in stored["model_weights"].values():
            names = [*group.attrs.pop("weight_names")]
            others = [f"variable_{len(names) - place}:0" for place in range(len(names))]
            for name, other in zip(names, others, strict=True):
                group.move(name, other)
            group.attrs.update(weight_names0=others[:2], weight_names1=others[2:])
    convas("import", tmp_path / "keras_model.h5", project)
    assert_answers(project, x, model(x / 127.5 - 1))


@both_formats
@pytest.mark.parametrize("frozen", ["first layers", "all", "all, then the last unfrozen"])
def test_a_frozen_base_gets_its_weights(frozen, suffix, project):
    base, x = mobile_base(), pictures()
    base.trainable = frozen == "first layers"
    for place, layer in enumerate(base.layers):
        layer.trainable = place > 4 and frozen != "all"
    image = keras.Input((16, 16, 3))
    features = base(keras.Sequential([layers.RandomFlip()])(image))
    features = layers.BatchNormalization(name="norm")(layers.GlobalAveragePooling2D()(features))
    model = randomised(keras.Model(image, layers.Dense(3, "softmax")(features)))
    imported(model, project, suffix)
    assert_answers(project, x, model.predict(x / 255, verbose=0))


def adapted(x, **settings):
    layer = layers.Normalization(**settings)
    layer.adapt(x)
    return layer


@both_formats
@pytest.mark.parametrize(
    "make",
    [
        adapted,
        lambda x: adapted(x, axis=None),
        lambda x: layers.Normalization(mean=[1, 20, 300], variance=[4, 50, 600]),
        lambda x: keras.Sequential([adapted(x), layers.Dense(2), layers.PReLU()]),
    ],
)
def test_normalization_keeps_its_statistics(make, suffix, project):
    x = np.random.default_rng(0).normal([1, 20, 300], [2, 7, 0], (20, 3)).astype("float32")
    model = keras.Sequential([keras.Input((3,)), make(x), layers.Dense(1)])
    imported(model, project, suffix)
    convas("export", project, path := project.with_suffix(".onnx"))
    feed = {f"column_{n + 1}": column for n, column in enumerate(x.T)}
    np.testing.assert_allclose(plain_onnx(path)[0].run(None, feed)[0], model(x)[:, 0], atol=1e-4)


@both_formats
def test_prelu_shares_its_slopes(suffix, project):
    slopes = layers.PReLU("random_normal", shared_axes=[1, 2])
    model, x = classifier(layers.Conv2D(4, 3), slopes), pictures()
    assert imported(model, project, suffix)["parameters"] == model.count_params()
    assert_answers(project, x, model(x / 255))


def test_a_gate_for_each_channel_multiplies_the_whole_image(project):
    image, x = keras.Input((16, 16, 3)), pictures()
    gate = layers.Reshape((1, 1, 3))(layers.GlobalAveragePooling2D()(image))
    model = keras.Model(image, classifier()(layers.Multiply()([gate, image])))
    imported(model, project)
    assert_answers(project, x, model(x / 255))


@both_formats
@pytest.mark.parametrize(
    ("units", "activation", "loss", "task"),
    [
        (1, None, lambda: keras.losses.BinaryCrossentropy(from_logits=True), "classification"),
        (4, None, lambda: keras.losses.SparseCategoricalCrossentropy(True), "classification"),
        (3, "softmax", lambda: "mse", "classification"),
        (1, "sigmoid", lambda: ["mae"], "regression"),
        (1, "sigmoid", lambda: keras.losses.mean_squared_error, "regression"),
        (4, None, lambda: "mse", "anomaly"),
    ],
)
def test_the_stored_loss_decides_the_task(units, activation, loss, task, suffix, project):
    model = keras.Sequential([keras.Input((4,)), layers.Dense(units, activation)])
    model.compile(loss=loss())
    assert imported(model, project, suffix)["task"] == task


def test_logits_become_probabilities(project):
    model, x = (
        keras.Sequential([keras.Input((16, 16, 3)), layers.Flatten(), layers.Dense(1)]),
        pictures(),
    )
    model.compile(loss=keras.losses.BinaryCrossentropy(from_logits=True))
    imported(model, project)
    positive = keras.ops.sigmoid(model(x / 255))
    assert_answers(project, x, np.hstack([1 - positive, positive]))


@both_formats
def test_a_regression_of_two_numbers_is_refused_as_what_it_is(suffix, project):
    model = keras.Sequential([keras.Input((5,)), layers.Dense(2)])
    assert "stores no known loss" in imported(model, project, suffix)["remarks"][0]
    model.compile(loss="mse")
    model.save(path := project.with_suffix(f".{suffix}"))
    assert "a regression of 2 numbers" in refusal("import", path, project, "--force")


@pytest.mark.parametrize(
    ("make", "white"),
    [
        (lambda x: keras.Sequential([layers.RandomFlip(), layers.Rescaling(1 / 127.5, -1)]), 255),
        (lambda x: layers.Rescaling([0.004, 0.005, 0.006], [0, -1, 1]), 255),
        (lambda x: layers.Rescaling(2, -1), 1),
        (lambda x: adapted(x.astype("float32")), 255),
        (lambda x: adapted(x / 255), 1),
    ],
)
def test_a_models_own_rescaling_tells_its_range(make, white, project):
    model = classifier(make(x := pictures()))
    assert f"from 0 to {white}, which" in imported(model, project)["remarks"][0]
    assert_answers(project, x, model.predict(x / 255 * white, verbose=0))


def test_preprocess_input_inside_a_model_is_rescaling(project):
    image, x = keras.Input((16, 16, 3)), pictures()
    model = keras.Model(
        image, classifier()(keras.applications.mobilenet_v2.preprocess_input(image))
    )
    imported(model, project)
    assert_answers(project, x, model(x.astype("float32")))


def test_the_range_can_be_given_and_changed(project, tmp_path):
    model, x = teachable_machine(tmp_path), pictures()
    convas("import", tmp_path / "keras_model.h5", project, "--pixels", -0.5, 0.5)
    assert_answers(project, x, model(x / 255 - 0.5))
    convas("set", project, "input_scaling.offset=0")
    assert_answers(project, x, model(x / 255))
    Image.fromarray(x[0]).save(tmp_path / "a.png")
    predicted = convas("predict", project, tmp_path / "a.png")
    assert (predicted["run"], predicted["outdated"]) == ("0002", "")
    convas("set", project, "training.epochs=3")
    assert len(Runs.of(project).all()) == 2


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ("\ufeffaño\r\n2 euros\r\nc\r\n\r\n", ("año", "2 euros", "c")),
        ("0 a\n1 b\n", ("0", "1", "2")),
        ("0 a\n1 b\n2 a\n", ("0", "1", "2")),
    ],
)
def test_a_labels_file_counts_only_if_it_fits(labels, classes, project, tmp_path):
    teachable_machine(tmp_path, labels)
    assert "labels.txt" in convas("import", tmp_path / "keras_model.h5", project)["remarks"][0]
    assert file.load(project).signature.classes == classes


@pytest.mark.parametrize("data_comes", ["with the import", "later"])
def test_classes_are_matched_with_folders_by_name(data_comes, project, tmp_path):
    """The folders sort as blue, green, red, which is not the order of the model's outputs."""
    model = keras.Sequential(
        [keras.Input((16, 16, 3)), layers.GlobalAveragePooling2D(), layers.Dense(3, "softmax")]
    )
    model.set_weights([20 * np.eye(3), np.zeros(3)])
    model.save(tmp_path / "m.keras")
    (tmp_path / "labels.txt").write_text("0 Red\n1 Green\n2 Blue\n", "utf-8")
    for number, image in enumerate(pictures(60)):
        (folder := tmp_path / "photos" / ["red", "green", "blue"][number % 3]).mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(image * np.eye(3, dtype="uint8")[number % 3]).save(folder / f"{number}.png")
    if data_comes == "later":
        convas("import", tmp_path / "m.keras", project)
        convas("set", project, f"data.source={tmp_path / 'photos'}")
    else:
        convas("import", tmp_path / "m.keras", project, "--data", tmp_path / "photos")
    assert convas("evaluate", project, "--on", tmp_path / "photos")["metrics"]["accuracy"] == 1
    assert convas("train", project, "--epochs", 1)["epochs"][0]["accuracy"] == 1


def test_a_teachable_machine_model_resizes_nearly_as_its_script_does(project, tmp_path):
    teachable_machine(tmp_path)
    assert "Lanczos" in convas("import", tmp_path / "keras_model.h5", project)["remarks"][-1]
    photo = 255 * np.random.default_rng(0).integers(0, 2, (30, 40, 3), np.uint8).repeat(4, 0)
    photo = photo.repeat(4, 1)
    stock = np.asarray(ImageOps.fit(Image.fromarray(photo), (48, 48), Image.Resampling.LANCZOS))

    def distance(fit):
        packer = prepare_images((48, 48, 3), fit, True).packer()
        return np.abs(run(packer, {"image": photo[None]})[PACKED][0] - stock.astype(int)).mean()

    assert distance(file.load(project).data.images.fit) < distance("crop") / 3


@pytest.mark.parametrize(("side", "crops"), [(16, False), (None, False), (40, True)])
def test_an_opening_resizing_becomes_the_size_of_the_images(side, crops, project):
    resizing = layers.Resizing(16, 16, crop_to_aspect_ratio=crops)
    opening = keras.Sequential([resizing, layers.Rescaling(1 / 255)])
    model = classifier(opening, layers.RandomFlip(), shape=(side, side, 3))
    assert "Resizing layer" in str(imported(model, project)["remarks"])
    assert file.load(project).data.images.fit == ("crop" if crops else "stretch")
    x = np.random.default_rng(0).integers(0, 256, (3, 16, 16, 3), np.uint8)
    assert_answers(project, x, model.layers[-1](np.float32(x).reshape(3, -1) / 255))


def test_a_resizing_further_in_is_named(project):
    classifier(layers.Conv2D(2, 3), layers.Resizing(8, 8)).save(path := project.with_suffix(".h5"))
    assert "lacks: Resizing" in refusal("import", path, project)


@both_formats
def test_the_blocks_of_mobilenet_v3(suffix, project):
    image = keras.Input((16, 16, 3))
    x = layers.Activation("hard_silu")(layers.Conv2D(4, 3)(image))
    gate = layers.Conv2D(4, 1, activation="hard_sigmoid")(
        layers.GlobalAveragePooling2D(keepdims=True)(x)
    )
    model = keras.Model(image, classifier(shape=(14, 14, 4))(layers.Multiply()([x, gate])))
    imported(model, project, suffix)
    x = np.random.default_rng(0).integers(0, 256, (3, 16, 16, 3), np.uint8)
    assert_answers(project, x, model.predict(x / 255, verbose=0))


def test_the_other_hard_sigmoid_of_keras_2_is_refused(project):
    classifier(layers.Activation("hard_sigmoid")).save(path := project.with_suffix(".h5"))
    with h5py.File(path, "r+") as stored:
        stored.attrs["keras_version"] = "2.15.0"
    assert "Keras 2's hard_sigmoid" in refusal("import", path, project)


def test_a_table_model_without_data_takes_columns_by_position(project, tmp_path):
    model = keras.Sequential([keras.Input((2,)), layers.Dense(1)])
    model.set_weights([np.float32([[1], [10]]), np.float32([0])])
    imported(model, project)
    for text in ("size,age\n1,2\n", "column_2,column_1\n2,1\n"):
        (rows := tmp_path / "rows.csv").write_text(text)
        (answer,) = convas("predict", project, rows)["predictions"]
        assert [*answer.values()] == [pytest.approx(21)]
    assert "imported without data" in refusal("predict", project, rows, "--explain")
    rows.write_text(
        "\n".join(
            ["size,age,load,price", *(f"{n % 7},{n % 5},{n % 3},{n * n / 7}" for n in range(40))]
        )
    )
    assert "takes 2 columns in the order" in refusal("predict", project, rows)
    message = refusal("import", project.with_suffix(".keras"), tmp_path / "b", "--data", rows)
    assert "target is price, and its inputs are size, age, load" in message
    assert "classes" not in message
