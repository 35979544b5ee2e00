import keras
import numpy as np

from engine.export.code import IMPORTS, model_lines
from engine.layers import Concatenate, Dense, Flatten
from engine.onnx_tools.runner import run, session
from engine.onnx_tools.tensor_names import LAST_LAYER, features_of
from engine.project import file
from engine.project.checks import checked
from engine.project.document import Document, Node
from engine.project.layout import arrange
from engine.project.signature import Input, Signature
from engine.training.network import Network
from tests.helpers import on_tensorflow

INPUTS = {
    "photo": Input(kind="images", shape=(4, 4, 3), pixels=True),
    "row": Input(kind="table", shape=(5,)),
}
DOCUMENT = Document(
    signature=Signature(inputs=INPUTS),
    nodes=(
        Node(id="flat", layer=Flatten(), inputs=("photo",)),
        Node(id="both", layer=Concatenate(), inputs=("flat", "row")),
        Node(id="head", layer=Dense(), inputs=("both",)),
    ),
    output="head",
)


def test_a_document_with_two_inputs_is_stored_and_laid_out(tmp_path):
    file.save(DOCUMENT, tmp_path / "a.convas")
    assert file.load(tmp_path / "a.convas") == DOCUMENT
    assert len({*arrange(DOCUMENT).values()}) == 6


@on_tensorflow
def test_its_network_its_code_and_its_onnx_agree():
    from engine.training.conversion import to_onnx

    graph, names = checked(DOCUMENT), {}
    network = Network(graph)
    exec("\n".join([IMPORTS, *(line.text for line in model_lines(graph))]), names)
    names["model"].set_weights(network.model.get_weights())
    rng = np.random.default_rng(0)
    given = [rng.random((3, *each.shape), np.float32) for each in INPUTS.values()]
    expected = keras.ops.convert_to_numpy(names["model"](given))
    converted = run(session(to_onnx(network)), dict(zip(features_of(INPUTS), given, strict=True)))
    np.testing.assert_allclose(converted[LAST_LAYER], expected, atol=1e-5)
