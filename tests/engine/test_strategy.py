"""What is chosen for each device, and that the choice can run there."""

import keras
import numpy as np
import pytest
from keras import ops

from engine.layers import LSTM, Conv2D, Dense, Dropout, Flatten, Reshape
from engine.layers.regularise import SpatialDropout2D
from engine.project import edits
from engine.project.checks import checked
from engine.project.templates import template
from engine.sources.reading import load
from engine.system.devices import CPU, Device
from engine.training.network import Network
from engine.training.passes import rewritten
from engine.training.strategy import Strategy, choose_strategy
from tests.helpers import design, on_tensorflow
from tests.steps import first_steps

GPU = Device(id="gpu:0", name="A card", bfloat16=True)


def ready(document, source):
    document = edits.set_data(document, source=str(source))
    dataset = load(document.data)
    return checked(document.changed(signature=dataset.signature)), dataset


def test_bfloat16_is_kept_for_large_convolutions_on_hardware_that_has_it():
    def chosen(name, device):
        return "bfloat16" in choose_strategy(checked(template(name)), device).passes

    able = CPU.changed(bfloat16=True)
    assert chosen("classic-cnn", able) and not chosen("classic-cnn", CPU)
    assert not any(chosen(name, able) for name in ("digits", "dense-baseline", "sequence"))


def test_a_run_that_moves_to_another_device_gets_that_device_s_strategy():
    graph = checked(template("classic-cnn"))
    on_gpu = choose_strategy(graph, GPU).changed(passes=())
    assert choose_strategy(graph, GPU, on_gpu) == on_gpu
    assert choose_strategy(graph, CPU, on_gpu) == choose_strategy(graph, CPU)


@pytest.mark.parametrize("name", ["classic-cnn", "residual"])
def test_bfloat16_steps_follow_float32_and_keep_float32_weights(name, digits_file):
    graph, dataset = ready(edits.set_training(template(name), batch_size=8), digits_file)
    graph = checked(edits.remove(graph.document, {"dropout_1"} & graph.steps.keys()))
    plain = Strategy(compiled=False, passes=("pool_first", "fuse_batch_norm"))
    reduced = plain.changed(passes=(*plain.passes, "bfloat16"))
    (_, exact), (steps, rough) = (first_steps(graph, dataset, s, 4) for s in (plain, reduced))
    assert rough[0] != exact[0] and rough[0] == pytest.approx(exact[0], rel=0.02)
    assert {each.dtype for each in steps.network.weights().values()} == {np.dtype("float32")}


@pytest.mark.parametrize("layer", [Dropout(rate=0.3), SpatialDropout2D(rate=0.3)])
def test_hashed_dropout_silences_its_share_independently(layer, digits_file):
    graph, _ = ready(
        design(digits_file, Conv2D(filters=64, strides=10), layer, Flatten(), Dense()), digits_file
    )
    keras.utils.set_random_seed(0)
    drop, ones = (
        rewritten(Network(graph), ("hash_dropout",))[graph.path[1].id],
        ops.ones((200, 3, 3, 64)),
    )
    first, second = (ops.convert_to_numpy(drop([ones], True)) for _ in range(2))
    assert np.unique(first) == pytest.approx([0, 1 / 0.7])
    assert (first == 0).mean() == pytest.approx(0.3, abs=0.015)
    for other in (second, np.roll(first, 1, 0), np.roll(first, 1, 3), np.roll(second, 1, 3)):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.03
    assert (first[:, 0, 0] == first[:, 2, 1]).all() == isinstance(layer, SpatialDropout2D)
    assert drop([ones], False) is ones


@on_tensorflow
def test_recurrent_layers_call_cudnn_only_where_it_can_run(digits_file):
    document = design(digits_file, Reshape(target_shape=(28, 28)), LSTM(), Dense())
    graph, _ = ready(document, digits_file)
    for device, compiled, use_cudnn in ((GPU, False, "auto"), (CPU, True, False)):
        strategy = choose_strategy(graph, device)
        layer = Network(graph, strategy.cudnn).layers["lstm_1"][0]
        assert (strategy.compiled, layer.use_cudnn) == (compiled, use_cudnn)


@on_tensorflow
@pytest.mark.parametrize("name", ["deep-cnn", "residual", "denoiser"])
def test_xla_compiles_the_step_that_a_gpu_would_get(name, digits_file):
    graph, dataset = ready(edits.set_training(template(name), batch_size=2), digits_file)
    strategy = choose_strategy(graph, GPU)
    strategy = strategy.changed(passes=(*strategy.passes, "bfloat16"))
    steps, sums = first_steps(graph, dataset, strategy, 1)
    assert strategy.compiled and np.isfinite(sums).all() and sums[2] == 2
    # TensorFlow keeps int32 variables on the host, where a compiled GPU step cannot reach them.
    assert "int32" not in {each.dtype for each in steps.state}
