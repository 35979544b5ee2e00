import json
import random
from functools import partial

import pytest

from engine.base.errors import InputError
from engine.export.code import IMPORTS, model_lines
from engine.layers import LAYERS, Activation, Conv2D, Dense, Dropout, Flatten, MaxPooling2D
from engine.project import edits, file, wiring
from engine.project.checks import checked, problems
from engine.project.document import Document, Wire
from engine.project.graph import trace
from engine.project.paths import differences, with_settings
from engine.project.schema import INPUT
from engine.project.signature import Signature
from engine.project.templates import descriptions, template
from engine.training.network import Network
from tests.edits import random_edit
from tests.helpers import signature_of

BINARY = signature_of((8,), classes=("no", "yes"))
NUMBER = signature_of((8,), "regression", classes=())


def stack(*layers, signature=Signature(), **training):  # noqa: B008
    return edits.set_training(edits.append(Document(signature=signature), *layers), **training)


def kinds(document):
    return [step.layer.kind for step in trace(document).path]


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("classic-cnn", 50_186),
        ("deep-cnn", 1_676_266),
        ("dense-baseline", 101_770),
        ("small-table", 221),
    ],
)
def test_templates_have_their_published_size(name, parameters):
    assert checked(template(name)).parameters == parameters


@pytest.mark.parametrize("name", descriptions())
def test_templates_have_no_problems(name):
    assert problems(trace(template(name))) == []


def test_insert_move_and_remove_keep_a_stack_whole():
    document = stack(Conv2D(), Flatten(), Dense())
    document = edits.insert(document, Wire("conv2d_1", "flatten_1"), edits.stack(MaxPooling2D()))
    assert kinds(document) == ["Conv2D", "MaxPooling2D", "Flatten", "Dense"]
    document = edits.move(document, "maxpooling2d_1", Wire(INPUT, "conv2d_1"))
    assert kinds(document) == ["MaxPooling2D", "Conv2D", "Flatten", "Dense"]
    assert kinds(edits.remove(document, ["maxpooling2d_1", "conv2d_1"])) == ["Flatten", "Dense"]


def test_only_the_last_dense_takes_its_size_from_the_data():
    hidden, last = trace(stack(Dense(), Dense(), signature=BINARY)).path
    assert (hidden.shape, hidden.activation, last.shape, last.activation) == (
        (128,),
        "relu",
        (1,),
        "sigmoid",
    )
    assert trace(stack(Dense(), signature=BINARY)).loss == "binary_crossentropy"
    assert trace(stack(Dense(), signature=NUMBER)).loss == "mse"


def test_a_wire_merges_or_is_refused_in_words():
    document = stack(Conv2D(), Conv2D(), Conv2D(filters=8), MaxPooling2D(), Flatten(), Dense())
    assert "Add" in kinds(wiring.connect(document, "conv2d_1", "conv2d_3"))
    assert "Concatenate" in kinds(wiring.connect(document, "conv2d_1", "maxpooling2d_1"))
    with pytest.raises(InputError, match="loop"):
        wiring.connect(document, "conv2d_3", "conv2d_1")
    with pytest.raises(InputError, match="14 × 14 × 8 and 28 × 28 × 32 cannot be merged"):
        wiring.connect(document, "conv2d_1", "flatten_1")


@pytest.mark.parametrize(
    ("document", "severity", "words"),
    [
        (stack(), "error", "needs one value for each of 10 classes"),
        (
            stack(Conv2D(), Dense()),
            "error",
            "Dense (layer 2) needs a flat input but gets 28 × 28 × 32",
        ),
        (stack(Flatten(), Conv2D(), Dense()), "error", "needs an image"),
        (stack(Flatten(), Dense(units=7)), "error", "ends in 7"),
        (stack(*[MaxPooling2D()] * 5, Flatten(), Dense()), "error", "pool its input away"),
        (
            stack(Conv2D(filters=512), Flatten(), Dense(units=4096), Dense()),
            "error",
            "will not fit in memory",
        ),
        (stack(Dense(activation="softmax"), signature=BINARY), "error", "softmax on one unit"),
        (
            stack(Flatten(), Dense(activation="softmax"), Dense()),
            "advice",
            "softmax before the end",
        ),
        (stack(Flatten(), Dense(), Dropout()), "advice", "silences the answer"),
        (
            stack(Flatten(), Dense(activation="linear"), Dropout(), Dense()),
            "advice",
            "has no activation",
        ),
        (stack(Flatten(), Dense(), loss="mse"), "advice", "does not suit this output"),
        (stack(Dense(), Activation(), signature=NUMBER), "advice", "does not suit this task"),
        (
            stack(Conv2D(filters=128), Flatten(), Dense(units=128), Dense()),
            "advice",
            "slow and likely overfit",
        ),
        (
            stack(
                *[Conv2D(filters=2048, kernel_size=1)] * 4,
                LAYERS["GlobalMaxPooling2D"](),
                Dense(),
                batch_size=65_536,
            ),
            "advice",
            "will not fit",
        ),
        (
            edits.branch(stack(Flatten(), Dense()), INPUT, edits.stack(Conv2D())),
            "advice",
            "leads nowhere",
        ),
    ],
)
def test_a_problem_is_named_and_its_fix_cures_it(document, severity, words):
    problem = next(each for each in problems(trace(document)) if words in each.message)
    assert problem.severity == severity
    if severity == "advice":
        checked(document)
    assert not any(words in each.message for each in problems(trace(problem.fix.apply(document))))


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_save_whole_and_build_in_keras(seed, tmp_path):
    rng, document, built = random.Random(seed), template("residual" if seed % 2 else "digits"), 0
    for turn in range(60):
        try:
            document = random_edit(rng, document)(document)
        except InputError:
            continue
        file.save(document, tmp_path / "a.convas")
        assert file.load(tmp_path / "a.convas") == document
        for _ in range(30 * (turn % 6 == 0)):
            errors = [each for each in problems(trace(document)) if each.severity == "error"]
            if not errors and (graph := trace(document)).parameters < 3_000_000:
                network, written = Network(graph), {}
                for step in graph.path:
                    assert tuple(network.layers[step.id][-1].output.shape[1:]) == step.shape
                exec("\n".join([IMPORTS, *(line.text for line in model_lines(graph))]), written)
                assert (
                    network.model.count_params()
                    == written["model"].count_params()
                    == graph.parameters
                )
                built += 1
            if not errors:
                break
            document = errors[0].fix.apply(document)
    assert built


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda content: json.dumps(content)[:200], "is damaged"),
        (lambda content: "[]", "is no Convas project"),
        (lambda content: json.dumps(content | {"version": 3, "novelty": 1}), "newer Convas"),
        (lambda content: json.dumps(content | {"output": "nowhere"}), "nowhere is no layer"),
        (
            lambda content: json.dumps(content).replace("Flatten", "Lambda"),
            "no layer called Lambda",
        ),
        (
            lambda content: json.dumps(content | {"nodes": content["nodes"][::-1]}),
            "layers before it",
        ),
    ],
)
def test_a_bad_file_is_named_and_left_alone(change, words, tmp_path):
    (path := tmp_path / "bad.convas").write_text(
        text := change(json.loads(template("digits").model_dump_json()))
    )
    with pytest.raises(InputError, match=words):
        file.load(path)
    assert path.read_text() == text


def test_data_beside_a_project_moves_with_it(tmp_path):
    (tmp_path / "old").mkdir()
    file.save(
        edits.set_data(Document(), source=str(tmp_path / "old" / "mnist")),
        tmp_path / "old" / "a.convas",
    )
    (tmp_path / "old").rename(tmp_path / "new")
    assert file.load(tmp_path / "new" / "a.convas").data.source == str(tmp_path / "new" / "mnist")


def test_settings_by_name():
    change = partial(with_settings, before := template("digits"))
    after = change({"dropout_1.rate": 0.1, "data.split.test": 0.2, "conv2d_2.enabled": False})
    assert differences(before, after) == {
        "dropout_1.rate": (0.25, 0.1),
        "data.split.test": (0.1, 0.2),
        "conv2d_2.enabled": (True, False),
    }
    with pytest.raises(InputError, match="less than 1"):
        change({"dropout_1.rate": 2})
