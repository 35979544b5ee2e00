"""What goes with an exported file: a few lines that run it, and a model card."""

import re

from engine.data.decoding.cells import typed_number
from engine.data.decoding.images import SMALLEST_DRAFT
from engine.data.interface import Interface, ModelInput
from engine.layers import show_shape
from engine.results.stored import stored_evaluations
from engine.results.tables import Grid, evaluation_table, notes_on, shown
from engine.results.verdict import Verdict
from engine.runs.run import Run

CREDITS = {
    "mnist-5k": "MNIST, by LeCun, Cortes and Burges (CC BY-SA 3.0)",
    "mnist": "MNIST, by LeCun, Cortes and Burges (CC BY-SA 3.0)",
    "fashion-mnist": "Fashion-MNIST, by Zalando Research (MIT)",
    "cifar10": "CIFAR-10, by Krizhevsky, Nair and Hinton",
}
# It has to give the pixels that decode_image gives.
READ_IMAGE = """\
image = Image.open("image.png")
image.draft(None, ({side}, {side}))  # decodes a large JPEG smaller
image = ImageOps.exif_transpose(image)
if image.mode.startswith(("I", "F")):  # more than 8 bits
    values = np.asarray(image, "float32")
    white = 65535 if image.mode != "F" else 1 if values.max() <= 1 else 255
    image = Image.fromarray(np.rint(values * (255 / white)).clip(0, 255).astype("uint8"))
image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
inputs = {{"image": np.asarray(image.convert("RGB"))[None]}}"""


def snippet(interface: Interface, file_name: str) -> str:
    imports = ["import numpy as np", "import onnxruntime"]
    lines = [f"model = onnxruntime.InferenceSession({file_name!r})"]
    if interface.kind == "images":
        imports.append("from PIL import Image, ImageOps")
        lines.append(READ_IMAGE.format(side=max(4 * max(interface.shape), SMALLEST_DRAFT)))
    elif interface.kind == "series":
        if interface.task == "forecast" and len(interface.value_columns) > 1:
            lines.append(f"# The columns, in this order: {list(interface.value_columns)!r}")
        lines.append(
            f'series = np.zeros({interface.shape}, "float32")  # your values, oldest first'
        )
        lines.append('inputs = {"series": series[None]}')
    else:
        lines += [
            "inputs = {",
            *(
                f"    {each.input!r}: {_value(each)}," + "  # 5 stands for 5%" * each.percent
                for each in interface.inputs
            ),
            "}",
        ]
    if interface.task == "classification":
        imports.insert(0, "import json\n")
        lines.append('probabilities, familiar = model.run(["probabilities", "familiar"], inputs)')
        lines.append('labels = json.loads(model.get_modelmeta().custom_metadata_map["labels"])')
        best = "probabilities[0].argmax()"
        if interface.threshold not in (None, 0.5):
            positive = interface.positive
            best = f"{positive} if probabilities[0, {positive}] >= {interface.threshold} else {1 - positive}"
        lines += [f"best = {best}", "print(labels[best], probabilities[0, best], familiar[0])"]
    elif interface.task == "anomaly":
        lines.append('score, anomalous = model.run(["score", "anomalous"], inputs)')
        lines.append("print(score[0], anomalous[0])")
    else:
        lines.append('print(model.run(["prediction"], inputs)[0][0])')
    return "\n".join([*imports, "", *lines, ""])


def ports(interface: Interface) -> Grid:
    """The ONNX file's inputs and outputs. Each has the batch as its first axis."""
    rows = {
        "images": [("In", "image", "Bytes: height × width × 1 or 3, at any size")],
        "series": [("In", "series", f"Floats: {show_shape(interface.shape)}, in your own units")],
        "table": [("In", "one for each column", "As in the table. NaN or empty text is missing")],
    }[interface.kind]
    rows += {
        "classification": [
            ("Out", "probabilities", f"One for each of {len(interface.labels):,} labels"),
            ("Out", "familiar", "False for what is unlike the training data"),
        ],
        "anomaly": [
            ("Out", "score", "Higher for what is less usual"),
            ("Out", "anomalous", "True above the threshold"),
        ],
    }.get(interface.task, [("Out", "prediction", "In your own units")])
    return [("", "Name", "For each sample of a batch"), *rows]


def model_card(run: Run, outdated: str = "") -> str:
    """Markdown."""
    interface, record, document = run.interface.read(), run.record(), run.document()
    source = document.data.source
    lines = [f"# {_text(run.title)}", ""]
    lines.append(
        f"A network for {interface.task}, with {record.parameters:,} parameters, "
        f"made with Convas on {record.created:%Y-%m-%d}."
    )
    lines += [f"It predicts {_text(interface.target)}."] if interface.target else []
    lines += [_text(outdated)] if outdated else []
    origin = CREDITS.get(source) or re.split(r"[/\\]", source)[-1] or "not known"
    lines += ["", "## Data", "", f"{_text(origin)}: {document.signature.samples:,} samples."]
    lines += [f"Classes: {_text(', '.join(interface.labels))}."] * bool(interface.labels)
    lines += ["", "## Scores", ""]
    held_out = [each for each in stored_evaluations(run) if each.part != "training"]
    if held_out:
        titles, *rows, counts = evaluation_table(held_out, [run])
        for column, title in enumerate(titles[1:], 1):
            scores = ", ".join(
                f"{row[0]} {shown(row[column])}" for row in rows if row[column] is not None
            )
            lines.append(f"- {_text(str(title))}, {counts[column]:,} samples: {scores}")
        verdict = Verdict(None, held_out[-1])
        lines += ["", _text(" ".join([verdict.text, *notes_on(held_out)]))]

    lines += ["", "## Inputs", ""]
    lines += [
        f"- {_text(each.input)}: {each.type}, {each.dtype.replace('object', 'string')}"
        for each in interface.inputs
    ]
    lines += [f"- The network sees {show_shape(interface.shape)} values."]
    lines += ["", "## Limits", "", "- The scores hold only for data like the training data."]
    lines += ["- It has not been scored on test data."] * (not run.evaluation("test").exists)
    lines += [
        "- When `familiar` is false, the sample is unlike the training data: do not trust the label."
    ] * (interface.task == "classification")
    return "\n".join([*lines, ""])


def _value(column: ModelInput) -> str:
    if column.type == "category":
        return f"np.array([{column.example!r}], object)"
    if column.type == "date":
        moment = f'np.array([{column.example or "NaT"!r}], "datetime64[s]")'
        return f'({moment} - np.datetime64(0, "s")) / np.timedelta64(1, "D")'
    number = f"{typed_number(column.example):.15g}" if column.example else "np.nan"
    return f'np.array([{number}], "{column.dtype}")'


def _text(words: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#|!&])", r"\\\1", " ".join(words.split()))
