"""What goes with an exported file: a few lines that run it, and a model card."""

import re

from engine.data.interface import Interface
from engine.kinds import kind_of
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
ON_AVERAGE = (
    "The interval covers its share of samples on average. For one kind of sample it may cover less."
)


def snippet(interface: Interface, file_name: str) -> str:
    imports, lines = kind_of(interface).snippet(interface)
    lines = [
        f"model = onnxruntime.InferenceSession({file_name!r})",
        *lines,
        *interface.task.snippet(),
    ]
    standard = ["import json", ""] if any("json.loads" in each for each in lines) else []
    return "\n".join(
        [*standard, "import numpy as np", "import onnxruntime", *imports, "", *lines, ""]
    )


def ports(interface: Interface) -> Grid:
    """The ONNX file's inputs and outputs. Each has the batch as its first axis."""
    return [
        ("", "Name", "For each sample of a batch"),
        ("In", *kind_of(interface).port(interface)),
        *(("Out", *each) for each in interface.task.ports().items()),
    ]


def model_card(run: Run, outdated: str = "") -> str:
    """Markdown."""
    interface, record, document = run.interface.read(), run.record(), run.document()
    source = document.data.source
    lines = [f"# {_text(run.title)}", ""]
    lines.append(
        f"A network for {interface.task.name}, with {record.parameters:,} parameters, "
        f"made with Convas on {record.created:%Y-%m-%d}."
    )
    lines += [f"It predicts {_text(interface.target)}."] if interface.target else []
    lines += [_text(outdated)] if outdated else []
    origin = CREDITS.get(source) or re.split(r"[/\\]", source)[-1] or "not known"
    lines += ["", "## Data", "", f"{_text(origin)}: {document.signature.samples:,} samples."]
    lines += [f"Classes: {_text(', '.join(interface.labels))}."] if interface.labels else []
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
        for each in interface.ports
    ]
    lines += [f"- The network sees {show_shape(interface.shape)} values."]
    lines += ["", "## Outputs", ""]
    lines += [f"- `{name}`: {meaning}" for name, meaning in interface.task.ports().items()]
    lines += ["", "## Limits", "", "- The scores hold only for data like the training data."]
    lines += [f"- {_text(each)}" for each in record.remarks]
    lines += [f"- {ON_AVERAGE}"] if interface.task.has_interval else []
    lines += ["- It has not been scored on test data."] if not run.evaluation("test").exists else []
    lines += (
        [
            "- When `familiar` is false, the sample is unlike the training data: do not trust the label."
        ]
        if interface.task.classifies
        else []
    )
    return "\n".join([*lines, ""])


def _text(words: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#|!&])", r"\\\1", " ".join(words.split()))
