import json
import zipfile

import h5py
import keras
import numpy as np
import pytest
from keras import layers

from engine.project import file
from engine.runs.runs import Runs
from tests import samples
from tests.helpers import convas, plain_onnx, refusal


def branched():
    image = keras.Input((28, 28, 1))
    x = layers.Conv2D(4, (3, 2), padding="same", kernel_regularizer="l2")(
        layers.Rescaling(1 / 255)(image)
    )
    y = layers.PReLU()(layers.BatchNormalization()(layers.SeparableConv2D(4, 3, padding="same")(x)))
    x = layers.LeakyReLU(0.1)(
        layers.Conv2DTranspose(2, 2)(layers.Concatenate()([layers.Add()([x, y]), y]))
    )
    x = layers.Flatten()(layers.AveragePooling2D(3)(layers.ZeroPadding2D((1, 2))(layers.ReLU()(x))))
    return keras.Model(
        image, layers.Dense(10, activation="softmax")(layers.Dropout(0.2)(layers.Dense(6)(x)))
    )


def recurrent():
    return keras.Sequential(
        [
            keras.Input((12, 3)),
            layers.Conv1D(4, 3, padding="causal", activation="swish"),
            layers.Bidirectional(layers.LSTM(3, return_sequences=True)),
            layers.Dense(4),
            layers.GRU(3),
            layers.Dense(1),
        ]
    )


def shaken(model):
    model.set_weights(
        [np.abs(each) + 0.1 if each.ndim == 1 else each for each in model.get_weights()]
    )
    return model


@pytest.mark.parametrize("suffix", ["keras", "h5"])
@pytest.mark.parametrize("make", [branched, recurrent])
def test_an_imported_model_predicts_as_the_original(make, suffix, tmp_path):
    model = shaken(make())
    model.save(tmp_path / f"m.{suffix}")
    assert (
        convas("import", tmp_path / f"m.{suffix}", tmp_path / "p.convas")["parameters"]
        == model.count_params()
    )
    convas("export", tmp_path / "p.convas", tmp_path / "m.onnx")
    x = (
        samples.starter(5)[0][..., None]
        if make is branched
        else np.random.default_rng(0).random((5, 12, 3), "float32")
    )
    ours = plain_onnx(tmp_path / "m.onnx")[0].run(
        None, {"image" if make is branched else "series": x}
    )[0]
    np.testing.assert_allclose(
        ours.ravel(), model.predict(x.astype("float32"), verbose=0).ravel(), atol=1e-4
    )


@pytest.mark.parametrize("shape", [(28, 28), (784,)])
@pytest.mark.parametrize("with_data", [False, True])
@pytest.mark.usefixtures("no_gradients")
def test_a_model_of_flat_digits_takes_images(shape, with_data, digits_file, tmp_path):
    model = keras.Sequential([keras.Input(shape), layers.Flatten(), layers.Dense(10, "softmax")])
    model.save(tmp_path / "m.keras")
    data = ["--data", digits_file] * with_data
    convas("import", tmp_path / "m.keras", tmp_path / "p.convas", *data)
    convas("export", tmp_path / "p.convas", tmp_path / "m.onnx")
    x = samples.starter(5)[0]
    ours = plain_onnx(tmp_path / "m.onnx")[0].run(None, {"image": x[..., None]})[0]
    np.testing.assert_allclose(ours, model(x.reshape(-1, *shape) / 255), atol=1e-4)


def test_a_keras_2_file_scores_and_trains_on(digit_project, digits_file, tmp_path):
    """Laid out as Keras 2 wrote it: no input layer, and weights named with their device."""
    weights = Runs.of(digit_project).with_model().weights.read()
    convolution = {
        "kernel_size": [3, 3],
        "strides": [1, 1],
        "padding": "same",
        "activation": "relu",
        "groups": 1,
    }
    pool = {
        "pool_size": [2, 2],
        "strides": [2, 2],
        "padding": "valid",
        "data_format": "channels_last",
    }
    described = [
        (
            "Conv2D",
            "conv2d_1",
            convolution
            | {"filters": 16, "kernel_size": [5, 5], "batch_input_shape": [None, 28, 28, 1]},
        ),
        ("MaxPooling2D", "a", pool),
        ("Conv2D", "conv2d_2", convolution | {"filters": 64}),
        ("MaxPooling2D", "b", pool),
        ("Flatten", "c", {}),
        ("Dense", "dense_1", {"units": 10, "activation": "softmax"}),
    ]
    with h5py.File(tmp_path / "old.h5", "w") as old:
        listed = [
            {"class_name": kind, "config": config | {"name": name}}
            for kind, name, config in described
        ]
        old.attrs["model_config"] = json.dumps(
            {"class_name": "Sequential", "config": {"layers": listed}}
        )
        for name in ("conv2d_1", "conv2d_2", "dense_1"):
            group = old.create_group(f"model_weights/{name}")
            group.attrs["weight_names"] = names = [
                f"{name}/kernel:0".encode(),
                f"{name}/bias:0".encode(),
            ]
            for index, each in enumerate(names):
                group[each] = weights[f"{name}/{index}"]
    convas("import", tmp_path / "old.h5", project := tmp_path / "old.convas", "--data", digits_file)
    assert convas("evaluate", project)["metrics"]["accuracy"] > 0.8
    assert file.load(project).training.start_from == "0001"
    assert convas("train", project, "--epochs", 1)["epochs"][0]["accuracy"] > 0.85


def test_code_in_a_file_never_runs(tmp_path):
    marker = tmp_path / "ran"
    keras.Sequential([keras.Input((2,)), layers.Dense(2)]).save(tmp_path / "m.keras")
    with (
        zipfile.ZipFile(tmp_path / "m.keras") as honest,
        zipfile.ZipFile(tmp_path / "bad.keras", "w") as bad,
    ):
        config = json.loads(honest.read("config.json"))
        config["config"]["layers"][1] |= {
            "module": "os",
            "class_name": "mkdir",
            "config": {"name": "x", "path": str(marker)},
        }
        bad.writestr("config.json", json.dumps(config))
        bad.writestr("model.weights.h5", honest.read("model.weights.h5"))
    assert "lacks: mkdir" in refusal("import", tmp_path / "bad.keras", tmp_path / "p.convas")
    assert not marker.exists() and not (tmp_path / "p.convas").exists()


@pytest.mark.parametrize(
    ("layer", "words"),
    [
        (lambda: layers.Cropping2D(1), "Cropping2D"),
        (lambda: layers.Conv2D(2, 3, groups=2), "groups"),
        (lambda: layers.ReLU(4), "max_value"),
        (lambda: layers.Normalization(axis=1), "axis"),
        (lambda: keras.Sequential([layers.Lambda(lambda x: x)]), "lacks: Lambda"),
    ],
)
def test_what_we_lack_is_named(layer, words, tmp_path):
    keras.Sequential([keras.Input((8, 8, 2)), layer()]).save(tmp_path / "m.keras")
    assert words in refusal("import", tmp_path / "m.keras", tmp_path / "p.convas")


@pytest.mark.parametrize("header", [True, False])
def test_a_model_without_data_is_scored_on_a_labelled_table(tmp_path, header):
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, activation="sigmoid")])
    model.set_weights([np.float32([[1], [0]]), np.float32([0])])
    model.save(tmp_path / "a.keras")
    convas("import", tmp_path / "a.keras", tmp_path / "a")
    table = samples.readings(0, 50)[["x", "y"]]
    table.assign(label=1 * (table.x > 0)).to_csv(tmp_path / "a.csv", index=False, header=header)
    scored = convas("evaluate", tmp_path / "a", "--on", tmp_path / "a.csv")
    assert (scored["samples"], scored["metrics"]["accuracy"]) == (50, 1)
