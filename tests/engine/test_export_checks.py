"""What an export promises: a model for every sound network, and no form of it that is worse."""

import numpy as np
import onnx
import pandas as pd
import pytest
import safetensors.numpy
from keras import ops
from PIL import Image

from engine.export.assemble import assemble
from engine.export.proof import MismatchError, prove
from engine.export.usage import snippet
from engine.layers import Dense, Flatten, Pretrained
from engine.runs.runs import Runs
from engine.sources.reading import load
from engine.training.network import unpack
from engine.training.publish import publish, restore
from tests import resnet, samples
from tests.helpers import convas, design, on_tensorflow, plain_onnx, refusal, train


def trained(folder, source, *options, epochs=1):
    convas("new", project := folder / "p.convas", "--data", source, *options)
    convas("train", project, "--epochs", epochs)
    return project


def with_weights(run, **changes):
    """Publishes the run again, with those layers' kernels and biases changed."""
    weights = run.weights.read()
    for layer, change in changes.items():
        names = [f"{layer}/0", f"{layer}/1"]
        changed = change(*(weights[name].copy() for name in names))
        weights |= {name: np.float32(each) for name, each in zip(names, changed, strict=True)}
    run.weights.write(weights)
    publish(run, load(run.document().data))


@pytest.fixture
def patients(tmp_path):
    """Each has a label at random, so a network learns them by heart and is sure of its errors."""
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(80), 10)
    frame = pd.DataFrame(rng.normal(size=(80, 5))[patient] + rng.normal(0, 0.1, (800, 5)))
    frame = frame.round(2).add_prefix("f").assign(patient_id=patient)
    frame.assign(ill=rng.integers(0, 2, 80)[patient]).to_csv(tmp_path / "a.csv", index=False)
    data = {"target": "ill", "split": {"group": "patient_id", "validation": 0.3}}
    layers = Dense(units=64), Dense(units=64), Dense()
    document = design(tmp_path / "a.csv", *layers, data=data, epochs=40, learning_rate=0.01)
    return lambda **changes: train(
        document.changed(training=document.training.changed(**changes)), tmp_path / "p.convas"
    )


def test_an_overconfident_network_gets_its_model_and_its_poor_score(patients, tmp_path):
    run = patients()
    scores = convas("evaluate", tmp_path / "p.convas", "--part", "validation")["metrics"]
    assert run.model_file.exists() and scores["accuracy"] < 0.75
    # Exactly as Keras scored it, so the model is that network.
    assert scores["accuracy"] == pytest.approx(run.history().epochs[-1].val_accuracy)


@on_tensorflow
def test_a_wrong_conversion_is_caught_even_behind_saturated_answers(patients):
    from engine.training.conversion import to_onnx

    run = patients(epochs=1)
    with_weights(run, dense_3=lambda kernel, bias: (kernel, bias + 60))
    network, dataset = restore(run), load(run.document().data)
    weights = network.weights()
    network.set_weights(weights | {"dense_2/0": weights["dense_2/0"] * 1.02})
    wrong = to_onnx(network)
    network.set_weights(weights)

    def reference(packed):
        values = network.forward(
            [unpack(ops.convert_to_tensor(packed), dataset.preparation)], False
        )
        return {name: ops.convert_to_numpy(value) for name, value in values.items()}

    model, ending, _ = assemble(network.graph, wrong, dataset, True)
    with pytest.raises(MismatchError, match=r"Dense \(layer 2\)"):
        prove(model, ending, wrong, reference, network.graph, dataset)


@pytest.fixture
def dense_digits(digits_file, tmp_path):
    layers = Flatten(), Dense(units=64), Dense()
    data = {"split": {"validation": 0.3}}
    return train(design(digits_file, *layers, data=data, epochs=15), tmp_path / "p.convas")


def accuracy(path):
    x, y = samples.starter(2000)
    return (plain_onnx(path)[0].run(None, {"image": x[..., None]})[0].argmax(1) == y).mean()


def test_int8_spares_activations_that_cannot_bear_it(dense_digits, tmp_path):
    """One channel far above the rest, as in EfficientNet, leaves the others no steps."""
    units = np.arange(64) == 0
    with_weights(
        dense_digits,
        dense_1=lambda kernel, bias: (kernel, bias + 5000 * units),
        dense_2=lambda kernel, bias: (kernel * ~units[:, None], bias),
    )
    facts = convas("export", tmp_path / "p.convas", small := tmp_path / "a.onnx", "--int8")["facts"]
    assert accuracy(small) == pytest.approx(accuracy(dense_digits.model_file), abs=0.01)
    assert small.stat().st_size < 0.6 * dense_digits.model_file.stat().st_size
    assert facts["In 8 bits"] == "weights only" and "no faster" in facts["One answer"]
    assert facts["Scored on"] == "validation data"


def test_int8_is_not_written_if_every_form_loses_too_much(dense_digits, tmp_path):
    """A huge weight on a corner that is always black rounds all the others to nothing."""
    corner = np.arange(784)[:, None] == 0
    with_weights(dense_digits, dense_1=lambda kernel, bias: (kernel + 1000 * corner, bias))
    assert accuracy(dense_digits.model_file) > 0.7
    error = refusal("export", tmp_path / "p.convas", tmp_path / "a.onnx", "--int8")
    assert "nothing was written" in error and "Accuracy from" in error
    assert not (tmp_path / "a.onnx").exists()


def run_snippet(project, capsys, *replacements):
    """What the Export page's lines print, with the user's own values put in."""
    run = Runs.of(project).with_model()
    code = snippet(run.interface.read(), str(run.model_file))
    for old, new in replacements:
        assert old in code
        code = code.replace(old, new)
    capsys.readouterr()
    exec(code, {})
    return capsys.readouterr().out.split()


def assert_same(printed, prediction):
    label, confidence, familiar = printed
    assert (label, familiar) == (prediction["label"], str(prediction["familiar"]))
    assert float(confidence) == pytest.approx(prediction["confidence"], abs=1e-5)


def odd_images(folder):
    folder.mkdir()
    digit = np.kron(samples.starter(1)[0][0], np.ones((2, 3), np.uint8))
    colour = Image.fromarray(np.dstack([digit, digit // 2, 200 - digit // 2]))
    black, turned = np.zeros_like(digit), Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(np.dstack([black] * 3 + [digit])).save(folder / "transparent.png")
    Image.fromarray(np.dstack([black, digit])).save(folder / "grey-transparent.png")
    Image.fromarray(digit).save(folder / "grey.png")
    Image.fromarray(digit > 127).save(folder / "1-bit.png")
    Image.fromarray(digit.astype(np.uint16) * 200 + 3000).save(folder / "16-bit.png")
    Image.fromarray(digit.astype(np.float32) / 255).save(folder / "float.tif")
    colour.quantize(16).save(folder / "palette.png")
    colour.quantize(16).save(folder / "palette-transparent.gif", transparency=0)
    colour.convert("CMYK").save(folder / "cmyk.jpg")
    colour.save(folder / "turned.jpg", exif=turned)
    colour.resize((1700, 1100)).save(folder / "large-turned.jpg", exif=turned)
    return folder


@pytest.mark.parametrize("kind", ["digits", "photos"])
def test_the_snippet_reads_images_as_predict_does(kind, digit_project, tmp_path, capsys):
    project = digit_project
    if kind == "photos":
        photos = samples.photos(tmp_path / "photos")
        project = trained(tmp_path, photos, "--from-scratch", "--set", "data.images.size=16")
    predictions = convas("predict", project, folder := odd_images(tmp_path / "odd"))["predictions"]
    assert len(predictions) == 11
    for each in predictions:
        own = ('"image.png"', repr(str(folder / each["file"])))
        assert_same(run_snippet(project, capsys, own), each)


def test_the_snippet_answers_its_example_row_as_predict_does(tmp_path, capsys):
    frame = samples.people(200).drop(columns=["customer_id", "remark"])
    rng = np.random.default_rng(1)
    frame["share"] = [f"{each}%" for each in rng.integers(1, 99, 200)]
    frame["frequency"] = (1e10 + rng.normal(0, 1, 200)).round(2)  # it needs twelve digits
    frame.to_csv(tmp_path / "a.csv", index=False)
    project = trained(tmp_path, tmp_path / "a.csv", "--target", "bought", epochs=3)
    inputs = Runs.of(project).with_model().interface.read().ports
    assert len(inputs) == 6
    row = pd.DataFrame({each.name: [each.example] for each in inputs})
    row.to_csv(tmp_path / "row.csv", index=False)
    for threshold in (0.5, 0.001, 0.999):
        convas("evaluate", project, "--threshold", threshold)
        [prediction] = convas("predict", project, tmp_path / "row.csv")["predictions"]
        assert_same(run_snippet(project, capsys), prediction)


def test_the_snippet_forecasts_as_predict_does_from_the_columns_that_it_names(tmp_path, capsys):
    frame = pd.read_csv(samples.seasons(path := tmp_path / "a.csv", 200))
    frame.insert(1, "visits", np.random.default_rng(0).normal(500, 50, 200).round(1))
    frame.to_csv(path, index=False)
    project = trained(tmp_path, path, "--target", "sales", "--task", "forecast")
    interface = Runs.of(project).with_model().interface.read()
    assert "['sales', 'visits']" in snippet(interface, "a.onnx")
    window = frame[["sales", "visits"]].to_numpy()[-interface.shape[0] :].tolist()
    [value] = run_snippet(project, capsys, (f"np.zeros({interface.shape}", f"np.array({window}"))
    assert float(value) == pytest.approx(
        convas("predict", project, path)["predictions"][-1]["value"]
    )


def test_the_snippet_gives_an_anomalys_score_and_verdict(people_file, tmp_path, capsys):
    pd.read_csv(people_file)[["age", "income", "city"]].to_csv(tmp_path / "a.csv", index=False)
    project = trained(tmp_path, tmp_path / "a.csv", "--task", "anomaly")
    inputs = Runs.of(project).with_model().interface.read().ports
    row = pd.DataFrame({each.name: [each.example] for each in inputs})
    row.to_csv(tmp_path / "row.csv", index=False)
    [prediction] = convas("predict", project, tmp_path / "row.csv")["predictions"]
    score, anomalous = run_snippet(project, capsys)
    assert float(score) == pytest.approx(prediction["value"])
    assert anomalous == str(prediction["anomalous"])


def flagged(path, images):
    return 1 - plain_onnx(path)[0].run(["familiar"], {"image": np.uint8(images)})[0].mean()


def test_a_digit_model_tells_cloth_from_ink(dense_digits):
    digits = samples.starter(1100)[0][600:, ..., None]
    weave = np.random.default_rng(0).uniform(0.3, 1, digits.shape)
    assert flagged(dense_digits.model_file, digits) <= 0.05
    assert flagged(dense_digits.model_file, (digits > 127) * 255) <= 0.1
    shirts = np.zeros_like(digits)
    shirts[:, 3:25, 8:20] = shirts[:, 3:10, 3:25] = 200
    assert flagged(dense_digits.model_file, shirts * weave) >= 0.9


def stripes(rng, count, upright):
    waves = np.sin(
        np.arange(32) * rng.uniform(0.6, 0.8, (count, 1)) + rng.uniform(0, 6, (count, 1))
    )
    waves = waves[:, None, :, None] if upright else waves[:, :, None, None]
    return np.uint8(128 + 90 * waves + rng.uniform(-20, 20, (count, 32, 32, 3)))


def test_a_pretrained_model_flags_other_subjects_and_holds_no_photo(tmp_path):
    """With generated weights. `benchmarks/photo_exports.py` measures the real ones."""
    safetensors.numpy.save_file(resnet.random_state(), tmp_path / "model.safetensors")
    rng = np.random.default_rng(0)
    photos, new = (np.concatenate([stripes(rng, n, way) for way in (0, 1)]) for n in (60, 100))
    np.savez(tmp_path / "a.npz", x=photos, y=np.repeat([0, 1], 60))
    layers = Pretrained(model="resnet18", folder=str(tmp_path)), Dense()
    data = {"images": {"size": 32, "fit": "crop"}}
    run = train(design(tmp_path / "a.npz", *layers, data=data, epochs=1), tmp_path / "p.convas")
    assert flagged(run.model_file, new) <= 0.05
    assert flagged(run.model_file, rng.integers(0, 256, (20, 32, 32, 3))) >= 0.9
    assert flagged(run.model_file, rng.integers(0, 256, (20, 1, 1, 3)).repeat(32, 1)) >= 0.9

    kept = [
        each for each in onnx.load(run.model_file).graph.initializer
        if not each.name.startswith("keras/") and np.prod(each.dims) > 100
    ]  # fmt: skip
    [(features, centres)] = [each.dims for each in kept]
    assert features == 512 and centres <= len(photos) / 3


def test_no_mix_of_centres_gives_one_photos_features():
    """Not even for an outlier, a photo with copies, or a class of one."""
    from engine.export import prototypes

    features = np.random.default_rng(0).normal(size=(40, 512)).astype(np.float32)
    features[1:] += 1
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    training = {prototypes.VIEW: np.concatenate([features, features[[5, 5, 5]]])}
    graph = prototypes.ood_score(training, np.array([0] * 20 + [1] * 19 + [2, 0, 0, 0])).graph
    centres = onnx.numpy_helper.to_array(graph.initializer[0]).astype(float)
    shares = np.linalg.lstsq(features.T, centres, rcond=None)[0]
    within = np.abs(shares) > 0.01
    assert within.sum(0).min() >= 3 and within.sum(1).max() == 1
