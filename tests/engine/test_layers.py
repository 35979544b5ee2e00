"""Every declaration, with generated settings, against real Keras and its ONNX export."""

import random
import types
import typing

import numpy as np
import pytest
from pydantic import ValidationError

from engine.layers import LAYERS, Activation, Conv2D, Dense, Flatten, Pretrained
from engine.layers.fields import ActivationName
from engine.project import edits
from engine.project.checks import checked
from engine.project.document import Document, Node
from engine.project.graph import trace
from engine.project.schema import INPUT
from engine.sources.reading import load
from engine.system.devices import CPU
from engine.training.network import Network
from engine.training.strategy import choose_strategy
from tests.helpers import on_pytorch, signature_of, train
from tests.steps import first_steps

SHAPES = [(9, 8, 3), (11, 2), (6,)]
DECLARED = [kind for kind in LAYERS.values() if kind is not Pretrained]


def values(annotation, rng):
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return values(arguments[0], rng)
    if origin is typing.Literal:
        return rng.choice(arguments)
    if origin in (typing.Union, types.UnionType):
        return values(rng.choice(arguments), rng)
    if origin is tuple:
        return (
            (-1, rng.choice([1, 2, 3]))
            if ... in arguments
            else (rng.randint(1, 3), rng.randint(1, 3))
        )
    return {
        bool: rng.random() < 0.5,
        int: rng.randint(1, 4),
        float: rng.choice([0.01, 0.3]),
        type(None): None,
    }[annotation]


def generated(kind, seed):
    """A network around one such layer, with settings and an input that the canvas accepts."""
    rng = random.Random(f"{kind.__name__}{seed}")
    while True:
        settings = {
            n: values(f.annotation, rng) for n, f in kind.model_fields.items() if rng.random() < 0.7
        }
        try:
            layer = kind(**settings)
        except ValidationError:
            continue
        nodes = [
            Node(id="tested", layer=layer, inputs=(INPUT, "other") if kind.merges else (INPUT,))
        ]
        nodes = [Node(id="other", layer=Activation(activation="tanh"))] * kind.merges + nodes
        document = Document(
            nodes=nodes, output="tested", signature=signature_of(rng.choice(SHAPES))
        )
        document = edits.append(document, Flatten(), Dense(units=3), Dense())
        if not trace(document).misfits:
            return document


def with_data(document, folder):
    rng, shape = np.random.default_rng(0), document.signature.shape
    x = (
        rng.integers(0, 256, (40, *shape), np.uint8)
        if len(shape) == 3
        else rng.normal(size=(40, *shape))
    )
    np.savez(folder / "data.npz", x=x, y=np.arange(40) % 3)
    return edits.set_data(document, source=str(folder / "data.npz"))


def train_and_export(document, folder):
    """A run has a model only after it has agreed with Keras."""
    document, shape = with_data(document, folder), document.signature.shape
    run = train(edits.set_training(document, epochs=1, batch_size=16), folder / "layer.convas")
    assert run.record().status == "finished"
    assert run.document().signature.shape == shape
    assert run.model_file.exists()


@pytest.mark.parametrize("kind", DECLARED, ids=lambda kind: kind.__name__)
def test_shape_and_parameters_equal_keras(kind):
    for seed in range(12):
        graph = trace(generated(kind, seed))
        layers, step = Network(graph).layers["tested"], graph.steps["tested"]
        assert tuple(layers[-1].output.shape[1:]) == step.shape, step.layer
        assert sum(layer.count_params() for layer in layers) == step.parameters, step.layer


@pytest.mark.parametrize("kind", DECLARED, ids=lambda kind: kind.__name__)
def test_trains_and_exports(kind, tmp_path):
    train_and_export(generated(kind, 0), tmp_path)


@on_pytorch
@pytest.mark.parametrize("kind", DECLARED, ids=lambda kind: kind.__name__)
def test_the_chosen_strategy_trains_as_plain_steps_do(kind, tmp_path):
    document = edits.set_training(with_data(generated(kind, 1), tmp_path), batch_size=8)
    dataset = load(document.data)
    graph = checked(document.changed(signature=dataset.signature))
    chosen = choose_strategy(graph, CPU)
    sums = [first_steps(graph, dataset, s, 3)[1] for s in (chosen, chosen.changed(compiled=False))]
    np.testing.assert_allclose(*sums, rtol=1e-5)


def test_every_activation_trains_and_exports(tmp_path):
    layers = [Conv2D(filters=3, activation=name) for name in typing.get_args(ActivationName)]
    train_and_export(
        edits.append(Document(signature=signature_of(SHAPES[0])), *layers, Flatten(), Dense()),
        tmp_path,
    )


@pytest.mark.parametrize("kind", LAYERS.values(), ids=lambda kind: kind.__name__)
def test_has_help_for_itself_and_every_field(kind):
    assert kind.help().endswith(".")
    assert all(field.description for field in kind.model_fields.values())
