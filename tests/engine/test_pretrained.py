"""With generated weights in timm's format. `benchmarks/pretrained.py` checks the real ones against timm."""

import keras
import numpy as np
import pytest
import safetensors.numpy

from engine.layers import Dense, Pretrained
from engine.layers.pretrained import BACKBONES
from engine.project import edits
from engine.runs.events import Working
from engine.training import backbones
from tests import resnet, samples
from tests.helpers import convas, design, train


@pytest.mark.parametrize("name", BACKBONES)
def test_the_declared_size_equals_keras(name):
    model = getattr(backbones, name)((32, 32, 1), trainable=False)
    assert (model.output.shape[1], model.count_params()) == BACKBONES[name][:2]


def test_timms_weights_give_timms_features():
    state, model = resnet.random_state(), backbones.resnet18((40, 48, 3), trainable=False)
    backbones.load_timm_weights(model, state)
    images = np.random.default_rng(0).random((2, 40, 48, 3), np.float32)
    ours = keras.ops.convert_to_numpy(model(images))
    np.testing.assert_allclose(ours, resnet.features(state, images), rtol=1e-3, atol=1e-3)


def test_frozen_features_are_computed_once_and_the_whole_model_exports(tmp_path):
    tensors = resnet.random_state()
    safetensors.numpy.save_file(tensors, tmp_path / "model.safetensors")
    base, seen = Pretrained(model="resnet18", folder=str(tmp_path)), []
    document = design(
        samples.photos(tmp_path / "photos"),
        base,
        Dense(),
        data={"images": {"size": 32}},
        epochs=30,
        learning_rate=0.01,
    )
    first = train(document, project := tmp_path / "a.convas")
    assert convas("evaluate", project, "--part", "training")["metrics"]["accuracy"] == 1
    np.testing.assert_array_equal(
        first.weights.read()["pretrained_1/0"],
        tensors["conv1.weight"].transpose(2, 3, 1, 0),
    )

    (tmp_path / "model.safetensors").unlink()
    again = edits.set_training(document, start_from="1", epochs=1)
    train(again, project, lambda event, _: seen.append(event))
    assert not any(isinstance(each, Working) and each.doing.startswith("Looking") for each in seen)
    with pytest.raises(Exception, match="does not hold timm's ResNet-18"):
        train(document, project)
