"""What cannot learn is refused before training, and what learns badly gets advice."""

import pytest

from engine.base.errors import InputError
from engine.layers import LAYERS, Activation, Concatenate, Conv2D, Dense, Flatten
from engine.project import edits
from engine.project.checks import checked, problems
from engine.project.document import Document, Node
from engine.project.graph import trace
from engine.project.schema import INPUT
from engine.project.signature import Signature
from engine.project.templates import template
from tests.helpers import signature_of


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"learning_rate": 0.1}, "far too high for Adam"),
        ({"learning_rate": 1e-6}, "far too low for Adam"),
        ({"learning_rate": 1e-6, "start_from": "0001"}, None),
        ({"learning_rate": 0.1, "optimizer": "sgd"}, None),
        ({"learning_rate": 1, "optimizer": "sgd"}, "far too high for SGD"),
        ({"learning_rate": 1, "optimizer": "sgd", "momentum": 0}, None),
        ({"learning_rate": 1e-4, "optimizer": "sgd"}, "far too low for SGD"),
        ({"learning_rate": 1e-4}, None),
    ],
)
def test_advice_on_the_rate_depends_on_the_optimiser(settings, words):
    document = edits.set_training(template("dense-baseline"), **settings)
    found = problems(checked(document))
    assert [words in each.message for each in found] == ([True] if words else [])
    assert not any(problems(trace(each.fix.apply(document))) for each in found)


BINARY = signature_of((8,), classes=("no", "yes"))
NUMBERS = signature_of((8,), "regression", classes=())
ROWS = signature_of((8,), "anomaly", classes=())
GREY = signature_of((28, 28, 1), "denoising", classes=())


def stack(signature, *layers, loss="auto"):
    return edits.set_training(edits.append(Document(signature=signature), *layers), loss=loss)


@pytest.mark.parametrize(
    "document",
    [
        stack(BINARY, Dense(), loss="categorical_crossentropy"),
        stack(NUMBERS, Dense(), loss="categorical_crossentropy"),
        stack(NUMBERS, Dense(), loss="binary_crossentropy"),
        stack(ROWS, Dense(), loss="categorical_crossentropy"),
        stack(ROWS, Dense(), loss="binary_crossentropy"),
        stack(GREY, Conv2D(filters=1, activation="sigmoid"), loss="categorical_crossentropy"),
        stack(GREY, Conv2D(filters=1, activation="softmax")),
        stack(BINARY, Dense(activation="softmax")),
        stack(NUMBERS, Dense(), Activation(activation="softmax")),
        stack(BINARY, Dense(units=1, activation="softmax"), Dense()),
        stack(NUMBERS, Dense(), LAYERS["LayerNormalization"]()),
    ],
)
def test_what_cannot_learn_is_one_error_whose_fix_cures_it(document):
    with pytest.raises(InputError):
        checked(document)
    [error] = problems(checked(document, to_train=False))
    assert problems(trace(error.fix.apply(document))) == []


@pytest.mark.parametrize(
    "document",
    [
        stack(BINARY, Dense(), loss="mse"),
        stack(BINARY, Dense(units=2), loss="binary_crossentropy"),
        stack(Signature(), Flatten(), Dense(activation="sigmoid"), loss="categorical_crossentropy"),
        edits.set_data(stack(NUMBERS, Dense(), loss="binary_crossentropy"), scale=False),
        Document(
            signature=BINARY,
            output="last",
            nodes=(
                Node(id="constant", layer=Dense(units=1, activation="softmax")),
                Node(id="both", layer=Concatenate(), inputs=("constant", INPUT)),
                Node(id="last", layer=Dense(), inputs=("both",)),
            ),
        ),
    ],
)
def test_what_merely_learns_badly_stays_advice(document):
    assert {each.severity for each in problems(checked(document))} == {"advice"}
