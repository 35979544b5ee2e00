"""Putting Convas's preparation in front of somebody else's digit classifier."""

from __future__ import annotations

import numpy as np
import onnxruntime

from engine.base.errors import InputError
from engine.base.lazy import onnx
from engine.data.decoding.strokes import render
from engine.data.interface import Interface
from engine.kinds.images.preparation import prepare_images
from engine.kinds.images.samples import IMAGE_PORT
from engine.onnx_tools.builder import OPSET, Builder, chain
from engine.onnx_tools.runner import run, session
from engine.onnx_tools.tensor_names import FEATURES
from engine.project.schema import INPUT, InputSchema, Schema
from engine.tasks.base import DIGITS

_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(uint8)": np.uint8}
_PROBES = {
    "1": [[(0, 0), (0, 10)]],
    "7": [[(0, 0), (7, 0), (2, 10)]],
    "0": [[(3 * np.sin(turn), 5 * np.cos(turn)) for turn in np.linspace(0, 2 * np.pi, 20)]],
    "4": [[(2, 0), (0, 6), (8, 6)], [(6, 0), (6, 11)]],
}
_INK = {"0 to 1": (1, 0), "0 to 255": (255, 0), "standardised": (1 / 0.3081, -0.1307 / 0.3081)}


def adapt(content: bytes, runner: onnxruntime.InferenceSession, name: str) -> onnx.ModelProto:
    """A model for one image at a time, whatever the layout, batch and output of the original."""
    inputs = runner.get_inputs()
    layout = inputs[0].shape if len(inputs) == 1 and inputs[0].type in _TYPES else []
    layout = [size if isinstance(size, int) else 1 for size in layout]
    shape = _image_shape(layout[1:])
    if shape is None:
        takes = ", ".join(f"{each.type} {each.shape}" for each in inputs[:3])
        raise InputError(f"{name} is no digit classifier: it takes {takes}, not one square image.")
    try:
        network = onnx.load_from_string(content)
        if max(each.version for each in network.opset_import if not each.domain) < OPSET:
            network = onnx.version_converter.convert_version(network, OPSET)
        network = onnx.compose.add_prefix(network, "network/")
        answers = runner.run(None, {inputs[0].name: np.zeros(layout, _TYPES[inputs[0].type])})
    except Exception as error:  # onnx and onnxruntime share no base class for errors
        raise InputError(f"{name} cannot be run on a digit ({error}).") from error
    tens = [
        i
        for i, each in enumerate(answers)
        if np.size(each) == 10 * layout[0] and isinstance(each, np.ndarray)
    ]
    if not tens:
        raise InputError(f"{name} is no digit classifier: none of its outputs has ten values.")
    first = answers[tens[0]].ravel()[:10]
    are_probabilities = first.min() >= 0 and abs(first.sum() - 1) < 1e-3
    output = f"network/{runner.get_outputs()[tens[0]].name}"

    def around(gain: float, lift: float) -> onnx.ModelProto:
        g, after = Builder("adapt"), Builder("answer")
        ink = g.Add(g.Mul(g.input(FEATURES, np.float32, [1, *shape]), float(gain)), float(lift))
        ink = g.Transpose(ink, perm=[0, 3, 1, 2]) if layout[1:] == [3, *shape[:2]] else ink
        batch = g.cast(g.Expand(g.Reshape(ink, [1, *layout[1:]]), layout), _TYPES[inputs[0].type])
        g.output(f"network/{inputs[0].name}", batch, _TYPES[inputs[0].type], layout)
        values = after.cast(after.Slice(after.Reshape(output, [-1, 10]), [0], [1]))
        probabilities = values if are_probabilities else after.Softmax(values)
        after.output("probabilities", probabilities, np.float32, [1, 10])
        after.output(
            "familiar",
            after.Greater(after.ReduceMax(probabilities, [1], keepdims=0), 0.5),
            bool,
            [1],
        )
        parts = [prepare_images(shape, "ink", True).model, g.model(), network, after.model()]
        return chain(parts, ["probabilities", "familiar"])

    # The file does not say what range its pixels had, so the range that reads plain digits wins.
    model = max((around(*scale) for scale in _INK.values()), key=_digits_read)
    images = InputSchema(kind="images", shape=shape, fit="ink")
    schema = Schema(task_name="classification", inputs={INPUT: images})
    interface = Interface.of(schema, shape, [IMAGE_PORT], pixels=True, drawn=True)
    interface = interface.changed(labels=DIGITS, one_at_a_time=True)
    onnx.helper.set_model_props(model, interface.metadata())
    return model


def _image_shape(sizes: list[int]) -> tuple[int, int, int] | None:
    values = int(np.prod(sizes))
    channels = 3 if 3 in sizes else 1
    side = round((values / channels) ** 0.5)
    return (side, side, channels) if 8 <= side <= 512 and side * side * channels == values else None


def _digits_read(model: onnx.ModelProto) -> int:
    runner = session(model, threads=1)
    answers = {
        digit: run(runner, {"image": render(lines)[None]}) for digit, lines in _PROBES.items()
    }
    return sum(each["probabilities"][0, int(digit)] > 0.7 for digit, each in answers.items())
